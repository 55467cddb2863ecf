from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar

from graphfarm_nodes.base import SqlNode
from graphfarm_nodes.datatypes import cast, common_type
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Query, Relation, quote
from graphfarm_nodes.splitting import Split


class Union(SqlNode):
    """Gives the rows of each input in turn, matching columns by name. A column that an input lacks is null there.

    Numbers of different types widen. A column that is text in one input and a number or date in another becomes text.
    """

    inputs: ClassVar = (1, None)
    example: ClassVar = """
        - name: result
          from: [orders, payments]
          union: {}
    """

    def needs(self, wanted: Demand) -> Demand:
        return wanted

    def split(self) -> Split:
        raise NodeError("union only passes rows on, one input after the other; set it on the nodes around it")

    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        datatypes = defaultdict(set)
        for relation in inputs:
            for name, datatype in relation.columns.items():
                datatypes[name.lower()].add(datatype)
        common = {name: common_type(found) for name, found in datatypes.items()}

        def select(relation: Relation) -> str:
            items = (f"{cast(quote(name), common[name.lower()])} AS {quote(name)}" for name in relation.columns)
            return f"SELECT {', '.join(items)} FROM {relation.table}"

        return Query({"out": _concatenate([select(relation) for relation in inputs])}, in_turn=len(inputs) > 1)


def _concatenate(selects: Sequence[str]) -> str:
    """Halves the list, because DuckDB limits how deeply a query nests."""
    if len(selects) == 1:
        return selects[0]
    middle = len(selects) // 2
    return f"({_concatenate(selects[:middle])}) UNION ALL BY NAME ({_concatenate(selects[middle:])})"
