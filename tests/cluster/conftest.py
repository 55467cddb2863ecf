import pytest

from tests.cluster.harness import RELEASE, open_cluster
from tests.conftest import generate_tpch
from tests.waiting import eventually


@pytest.fixture(scope="session")
def cluster():
    with open_cluster() as opened:
        yield opened


@pytest.fixture
def testcluster(cluster):
    if not cluster.is_testcluster:
        pytest.skip("only the test cluster's servers and images can be controlled")
    return cluster


@pytest.fixture
def space(cluster):
    """Every test also proves that no drone and no scratch file is left."""
    with cluster.space() as opened:
        yield opened
        print(opened.kubectl("get", "graphs,graphruns,pods", "-o", "wide"))  # pytest shows these after a failure
        print(cluster.kubectl("logs", "-n", RELEASE, "deployment/graphfarm", "--all-pods", "--tail=20", check=False))
        eventually(lambda: not opened.litter(), timeout=45)


@pytest.fixture(scope="session")
def tpch_1(tmp_path_factory):
    return generate_tpch(tmp_path_factory.mktemp("tpch-1"), 1)
