"""The resources as pydantic models: the one source of the CRDs, of validation and of the reference."""

GROUP = "graphfarm.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"
