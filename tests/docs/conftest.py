from tests.connectors.conftest import postgres, s3

__all__ = ["postgres", "s3"]
