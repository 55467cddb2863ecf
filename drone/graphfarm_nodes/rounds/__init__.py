"""The steps that the compiler adds before or after a node. A manifest cannot name them."""

from graphfarm_nodes.base import NodeType
from graphfarm_nodes.rounds.ordering import Arrange, Number, Place, Sample
from graphfarm_nodes.rounds.records import Keep, Pointer
from graphfarm_nodes.rounds.sources import Collect, Survey
from graphfarm_nodes.rounds.totals import Combine, Subtotal

ROUNDS: dict[str, type[NodeType]] = {
    model.type_name(): model
    for model in (Arrange, Collect, Combine, Keep, Number, Place, Pointer, Sample, Subtotal, Survey)
}
