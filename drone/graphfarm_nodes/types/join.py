from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from graphfarm_nodes import anatomy, syntax
from graphfarm_nodes.demand import OUTER, Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.pairing import KEYS_HELP, BroadcastingNode, Pairing
from graphfarm_nodes.query import Query, Relation, quote_all
from graphfarm_nodes.settings import Clause
from graphfarm_nodes.splitting import Keys, Shares, Split


class Join(BroadcastingNode):
    """Pairs the rows of two inputs, in no particular order.

    A key that has the same name on both sides comes out once. Any other column of the second input whose name is
    taken gets the suffix `_right`. A text key against a number key is an error. If both inputs are large and come
    from other stages, list the smaller one second: that one is held in memory, or on disk past the drone's limit.
    """

    ignores_order: ClassVar = True
    example: ClassVar = """
        - name: result
          from: [orders, payments]
          join: {keys: [id], where: amount <> amount_right}
    """

    keys: list[str] = Field([], description=KEYS_HELP)
    type: Literal["inner", "left", "right", "full", "semi", "anti", "cross"] = Field(
        "inner", description="`semi` and `anti` give the rows of the first input that have a partner, or have none."
    )
    where: Annotated[str | None, Clause.CONDITION] = Field(
        None, description="A further condition for two rows to be a pair, written with the names of the result."
    )

    @model_validator(mode="after")
    def _says_how_to_pair(self) -> Self:
        if self.type == "cross" and self.keys:
            raise ValueError("a cross join takes no keys")
        if self.type != "cross" and "${" not in self.type and not self.keys and not self.where:
            raise ValueError("a join needs keys or where; to pair every row with every other, set type: cross")
        return self

    def needs(self, wanted: Demand) -> Demand:
        if self.type in ("right", "full"):
            wanted |= OUTER
        return super().needs(wanted | syntax.needs(Clause.CONDITION, [self.where] if self.where else []))

    def split(self) -> Split:
        anatomy.require_row_by_row(Clause.CONDITION, [self.where] if self.where else [])
        shares_suffice = self.type not in ("right", "full")
        if self.keys and not self.broadcast:
            return Keys(self.key_columns, shares_suffice=shares_suffice)
        if not shares_suffice:
            raise NodeError(
                f"a {self.type} join needs keys and no broadcast: no partition could tell that a row of the second "
                "input has no partner in the others"
            )
        return Shares()

    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        pairing = Pairing(inputs[0], inputs[1], self.keys)
        if self.type in ("semi", "anti"):
            columns = quote_all(pairing.left.columns)
        else:
            columns = pairing.both_sides(left_may_be_missing=self.type in ("right", "full"))
        kind = "INNER" if self.type == "cross" else self.type.upper()
        return Query({"out": f"SELECT {columns} FROM {pairing.joined(kind, self.where)}"})
