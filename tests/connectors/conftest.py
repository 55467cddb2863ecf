import shutil
from contextlib import ExitStack

import pytest

from tests.connectors.buckets import remote
from tests.servers.postgres import postgres
from tests.servers.s3 import starting_s3_server

__all__ = ["postgres", "remote", "s3"]

_WHEN_READY = pytest.StashKey()


def pytest_collection_finish(session):
    """The S3 server warms up while other tests run."""
    if shutil.which("weed") and any("s3" in item.fixturenames for item in session.items):
        session.config.add_cleanup((stack := ExitStack()).close)
        session.stash[_WHEN_READY] = stack.enter_context(starting_s3_server())


@pytest.fixture(scope="session")
def s3(request):
    if not shutil.which("weed"):
        pytest.skip("these tests need an S3 server: put `weed`, from conda-forge's seaweedfs, on PATH")
    with ExitStack() as stack:  # a test that asks for it only while it runs has not been counted
        yield (request.session.stash.get(_WHEN_READY, None) or stack.enter_context(starting_s3_server()))()
