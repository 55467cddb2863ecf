"""What every node type provides."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, get_origin

from pydantic import ValidationInfo, ValidatorFunctionWrapHandler, field_validator

from graphfarm_nodes.demand import EVERYTHING, Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Query, Relation
from graphfarm_nodes.settings import Settings
from graphfarm_nodes.splitting import Split

TEMPLATES = {"templates": True}
"""The validation context of a manifest, in which any single value may still be a `${parameter}`."""


class Guest(NamedTuple):
    """A foreign image that runs beside a drone, as a second container of its pod."""

    image: str
    user: int | None


class NodeType(Settings):
    """The settings of one node. Its key in a manifest is the class name in lower case; its docstring is its manual."""

    inputs: ClassVar[tuple[int, int | None]] = (1, 1)  # fewest and most
    is_sink: ClassVar[bool] = False  # it stages its result, which is published when its region commits
    announces: ClassVar[bool] = False  # it is a sink that commits after the others of its region
    is_custom: ClassVar[bool] = False  # it runs the user's own code, and so is a stage by itself
    ignores_order: ClassVar[bool] = False  # of its inputs' rows
    sorts: ClassVar[bool] = False  # its result has an order all the same
    example: ClassVar[str]  # the nodes of a graph that shows it; the reference prints it and the tests run it

    @classmethod
    def type_name(cls) -> str:
        return cls.__name__.lower()

    @property
    def ports(self) -> Sequence[str]:
        """The first is the default."""
        return ("out",)

    @property
    def target(self) -> str:
        """Where a sink publishes, without any secret. One task at a time commits to each."""
        return ""

    @property
    def has_pointer(self) -> bool:
        """Whether it remembers something from run to run, which is committed when all else has succeeded."""
        return False

    @property
    def volume_use(self) -> str | None:
        """Why it cannot do without the Graph's volume, if it cannot."""
        return None

    @property
    def guest(self) -> Guest | None:
        return None

    @property
    def placeholders(self) -> Mapping[str, str]:
        """`${names}` that are not parameters, with the text that stands for each until the node runs."""
        return {}

    @property
    def most_rows(self) -> int | None:
        """Of its result, if its settings tell."""
        return None

    def split(self) -> Split:
        """How it runs with `parallelism`. Raises NodeError with the reason if it cannot."""
        raise NodeError(f"{self.type_name()} needs all of its rows in one place")

    def check_whole(self) -> None:
        """Raises NodeError if a setting does nothing without `parallelism`."""

    def needs(self, wanted: Demand) -> Demand:
        """What it uses of its inputs, when `wanted` is what others use of its ports."""
        return EVERYTHING | wanted

    def check_inputs(self, labels: Sequence[str]) -> None:
        """Raises NodeError if the settings do not fit the inputs, which are as written under `from`."""

    @field_validator("*", mode="wrap")
    @classmethod
    def _defer_templates(cls, value: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        is_single = get_origin(cls.model_fields[str(info.field_name)].annotation) not in (list, dict)
        if info.context == TEMPLATES and is_single and isinstance(value, str) and "${" in value:
            return value
        return validate(value)


class SqlNode(NodeType):
    """A node that is nothing but SQL over its inputs."""

    @abstractmethod
    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        """SQL for at least the given ports."""
