from collections.abc import Sequence
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from graphfarm_nodes.base import NodeType
from graphfarm_nodes.settings import Text
from graphfarm_nodes.splitting import Shares, Split


class Python(NodeType):
    """Runs a Python function over Arrow batches.

    `process(*inputs)` gets one `pyarrow.RecordBatchReader` for each input, and those of the Graph's parameters that
    it names as keyword-only arguments. It returns or yields Arrow tables or batches, pandas or Polars frames,
    dictionaries of columns or lists of rows. With `outputs`, it returns or yields dictionaries from port to such data.
    A port that is given nothing has no rows, and the columns of the first input.
    """

    inputs: ClassVar = (0, None)
    is_custom: ClassVar = True
    example: ClassVar = """
        - name: result
          from: [orders]
          python:
            code: |
              import pyarrow.compute as pc

              def process(orders):
                  for batch in orders:
                      yield batch.append_column("shouted", pc.utf8_upper(batch["customer"]))
    """

    code: Annotated[str | None, Text.VERBATIM] = Field(None, description="Source code that defines `process`.")
    function: Annotated[str | None, Text.VERBATIM] = Field(
        None,
        pattern=r"^[\w.]+:[\w.]+$",
        description="`module:name` of a function in the drone's image, or in a file at the top of the volume.",
    )
    outputs: Annotated[list[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]], Text.VERBATIM] = Field(
        [], description="Names of its ports, if it has several."
    )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.code is None) == (self.function is None):
            raise ValueError("give either code or function")
        if len(set(self.outputs)) < len(self.outputs):
            raise ValueError("an output is listed twice")
        return self

    @property
    def ports(self) -> Sequence[str]:
        return self.outputs or ("out",)

    def split(self) -> Split:
        return Shares()
