from typing import ClassVar

from pydantic import Field

from graphfarm_nodes.base import NodeType
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.splitting import Split


class Use(NodeType):
    """Stands for the nodes of another Graph, a composite, which the compiler puts in its place.

    Its inputs become the composite's `inputs`, in order, and the composite's `outputs` become its ports. Inner nodes
    are named `outer/inner`, and inherit this node's `after`, `transport`, `drone`, `retries` and `timeout`.
    """

    inputs: ClassVar = (0, None)
    example: ClassVar = """
        - name: result
          from: [orders]
          use: {graph: at-least, parameters: {amount: "30"}}
    """

    graph: str = Field(description="A Graph in the same namespace or, without a cluster, in one of the given files.")
    parameters: dict[str, str] = Field({}, description="Values for the composite's parameters.")

    def split(self) -> Split:
        raise NodeError("it is the nodes of a composite that are split; set it on those")
