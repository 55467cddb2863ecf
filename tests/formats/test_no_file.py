"""What other nodes make of a `read` with `allowEmpty`."""

import pytest

from graphfarm_nodes.demand import EVERYTHING, Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Relation
from graphfarm_nodes.types.diff import Diff
from graphfarm_nodes.types.join import Join
from graphfarm_nodes.types.lookup import Lookup
from graphfarm_nodes.types.xref import Xref

FULL = Join(keys=["id"], type="full")
PAID = Relation("paid", "(SELECT 1 AS id, 5 AS amount)", {"id": "INTEGER", "amount": "INTEGER"})


@pytest.mark.parametrize("node", [FULL, Join(keys=["id"]), Xref(keys=["id"]), Lookup(keys=["id"]), Diff(keys=["id"])])
def test_no_column_is_made_up_before_a_pairing(folder, node):
    with pytest.raises(NodeError, match="list them under types"):
        folder.read("none.csv", node.needs(Demand.of(["amount"])), allowEmpty=True)


@pytest.mark.parametrize(("types", "amount"), [({"id": "INT"}, 5), ({"id": "INT", "amount": "INT"}, None)])
def test_only_a_declared_column_takes_a_name(folder, types, amount):
    empty = folder.read("none.csv", FULL.needs(Demand.of(["id", "amount"])), allowEmpty=True, types=types)
    joined = FULL.query([Relation("empty", f"({empty.select})", empty.types), PAID], ["out"]).ports["out"]
    assert folder.workspace.db.execute(f"SELECT id, amount FROM ({joined})").fetchall() == [(1, amount)]


def test_a_file_shows_that_types_is_incomplete(folder):
    settings = {"allowEmpty": True, "types": {"id": "INT"}}
    with pytest.raises(NodeError, match=r"add amount$"):
        folder.csv("id,amount\n1,2\n", FULL.needs(EVERYTHING), **settings)
    for demand in FULL.needs(Demand.of([])), Xref(keys=["id"]).needs(EVERYTHING):
        assert folder.csv("id,amount\n1,2\n", demand, **settings).column("id") == [1]
