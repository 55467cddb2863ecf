from collections.abc import Mapping
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from graphfarm_nodes.base import Guest, NodeType
from graphfarm_nodes.splitting import Shares, Split

# No argument of a program can hold a NUL, so these cannot be mistaken for a user's text.
INPUT, OUTPUT = "\0input\0", "\0output\0"


class Exec(NodeType):
    """Runs any program, without a shell. A non-zero exit fails the node and shows the end of its standard error.

    The program gets its input on standard input and gives its records on standard output. If `command` has `${input}`
    or `${output}`, that is the path of a file to use instead. The records pass through files on the drone's disk
    either way, and the result is read as by `read`. If it is empty, it has the columns of the input.

    With `image`, the program runs in a second container of the drone's pod, which needs neither Python nor a shell.
    `graphfarm run` has no containers, and runs the command on the host.
    """

    inputs: ClassVar = (0, 1)
    is_custom: ClassVar = True
    example: ClassVar = """
        - name: result
          from: [orders]
          exec:
            command: [sed, s/ann/anne/]
    """

    command: list[str] = Field(min_length=1, description="The program and its arguments.")
    format: Literal["csv", "jsonl", "arrow"] = Field(
        "csv", description="Of the records in both directions. `csv` has commas and a header; `arrow` is IPC."
    )
    types: dict[str, str] = Field({}, description="DuckDB types by column name, for the program's result.")
    image: str | None = Field(None, min_length=1, description="A container image that has the program.")
    run_as_user: int | None = Field(
        None, ge=1, le=2**31 - 1, description="The user that runs it in `image`. It cannot be root."
    )

    @model_validator(mode="after")
    def _user_has_an_image(self) -> Self:
        if self.run_as_user and not self.image:
            raise ValueError("runAsUser needs image; without one, the program runs as the drone's user")
        return self

    @property
    def guest(self) -> Guest | None:
        return Guest(self.image, self.run_as_user) if self.image else None

    @property
    def placeholders(self) -> Mapping[str, str]:
        return {"input": INPUT, "output": OUTPUT}

    def split(self) -> Split:
        return Shares()
