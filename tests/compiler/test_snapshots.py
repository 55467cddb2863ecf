import pytest

from graphfarm.api.problems import ManifestError
from graphfarm.compiler.snapshots import Library


def snapshot(name_length):
    nodes = [{"name": f"n{at}".ljust(name_length, "x"), "sql": {"query": "SELECT 1"}} for at in range(2000)]
    library = Library({"job": {"nodes": nodes}})
    return library.snapshot(library.compile("job", {}))


def test_a_graph_whose_status_could_not_be_stored_is_refused():
    assert snapshot(80)
    with pytest.raises(ManifestError, match="too large to store"):
        snapshot(100)
