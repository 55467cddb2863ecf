"""PostgreSQL, through ADBC. Only the tasks that use a database import it."""
