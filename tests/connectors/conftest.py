import shutil

import pytest

from tests.servers.postgres import postgres
from tests.servers.s3 import s3_server

__all__ = ["postgres", "s3"]


@pytest.fixture(scope="session")
def s3():
    if not shutil.which("weed"):
        pytest.skip("these tests need an S3 server: put `weed`, from conda-forge's seaweedfs, on PATH")
    with s3_server() as server:
        yield server
