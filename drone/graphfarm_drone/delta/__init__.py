"""Delta Lake tables: `merge`, and reading them. `places` alone does not import deltalake."""
