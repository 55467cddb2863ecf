"""Writes docs/nodes.md from the node models. Run it after changing one: python tools/node_reference.py"""

import inspect
import json
import textwrap
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from graphfarm_nodes.base import NodeType
from graphfarm_nodes.registry import NODE_TYPES
from graphfarm_nodes.settings import Clause, Settings

PAGE = Path(__file__).parents[1] / "docs/nodes.md"

_INTRODUCTION = """\
# Nodes

<!-- Generated from drone/graphfarm_nodes by tools/node_reference.py. -->

A node has a `name`, exactly one of the types below, and under `from` its inputs: `node`, or `node.port` for a port
other than the first.

- **SQL.** Settings marked SQL are DuckDB expressions. In them, `$day` is the value of the parameter `day`: always a
  value, never code. In other settings, `${day}` is replaced by the value, and `$${` stands for `${`.
- **Numbers as parameters.** A value is a string that takes the type of what stands beside it, but it is never rounded
  to fit: `0.005` is an exact number in arithmetic and beside `<`, `>` or `BETWEEN`. Where it could as well be text,
  such as beside `=`, a value with a fraction needs a cast: `$rate::DECIMAL(18, 3)` or `$rate::VARCHAR`.
- **Commas.** Inside `[ ]`, YAML splits `round(x, 2)` at the comma. Quote such an item, or write the list with dashes.
- **Names.** Letter case does not matter in a column name, and no result may have the same name twice.
- **Order.** The order of a file or a `sort` survives every node that does not say otherwise, and reaches `write`.
- **Fusion.** A built-in node with one reader runs in the same DuckDB query as that reader. The result is the same with
  `fuse: false` and under either transport, up to float rounding and unspecified order.
- **Parallelism.** Most types can run as several partitions; see [parallelism.md](parallelism.md).

The examples read two nodes, `orders` (`id`, `customer`, `amount`) and `payments` (`id`, `amount`). The tests run each.
"""
_RECIPE = """\
## Extra Python packages

graphfarm's image has pyarrow and DuckDB. For other packages, or for modules that `function` names, build an image on
the one that you installed the chart with. Drones run as user 65532.

```dockerfile
FROM registry.example.com/graphfarm:0.1.0
USER root
RUN python -m pip install --no-cache-dir pandas polars
USER 65532
```

Name it as `drone.image`, on the Graph or on the one node that needs it. Records stream between drones of different
images as between any others.

```yaml
- name: totals
  from: [orders]
  drone: {image: registry.example.com/graphfarm-pandas:0.1.0}
  python:
    code: |
      def process(orders):
          return orders.read_pandas().groupby("customer")[["amount"]].sum()
```

`graphfarm run` uses the packages of the Python environment that it runs in.
"""
_KINDS = {str: "text", int: "integer", bool: "boolean", dict: "map"}


def render() -> str:
    overview = [
        _row(
            f"[`{name}`](#{name})",
            _inputs(model),
            _ports(model),
            " ".join(_manual(model).split()).split(". ")[0].rstrip("."),
        )
        for name, model in NODE_TYPES.items()
    ]
    sections = [_section(name, model) for name, model in NODE_TYPES.items()]
    return "\n".join([_INTRODUCTION, _table(["Type", "Inputs", "Ports", "What it does"], overview), *sections, _RECIPE])


def _section(name: str, model: type[NodeType]) -> str:
    settings = [
        _row(f"`{field.alias or key}`", _kind(field), _default(field), field.description or "")
        for key, field in model.model_fields.items()
    ]
    table = [_table(["Setting", "Type", "Default", "Meaning"], settings)] if settings else []
    example = f"```yaml\n{textwrap.dedent(model.example).strip()}\n```\n"
    return "\n".join([f"## {name}\n", f"{_manual(model)}\n", *table, example])


def _manual(model: type[NodeType]) -> str:
    return inspect.cleandoc(model.__doc__ or "")


def _inputs(model: type[NodeType]) -> str:
    fewest, most = model.inputs
    return f"{fewest} or more" if most is None else str(most) if fewest == most else f"{fewest} to {most}"


def _ports(model: type[NodeType]) -> str:
    return ", ".join(f"`{port}`" for port in model.model_construct().ports) or "none"


def _kind(field: FieldInfo) -> str:
    return _describe(field.annotation, "SQL" if any(isinstance(mark, Clause) for mark in field.metadata) else None)


def _describe(annotation: Any, name: str | None) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return ", ".join(f"`{value}`" for value in arguments)
    if origin in (Union, UnionType):
        return " or ".join(_describe(argument, name) for argument in arguments if argument is not NoneType)
    if origin is Annotated:
        return _describe(arguments[0], name)
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        return f"map with {', '.join(f'`{field.alias}`' for field in annotation.model_fields.values())}"
    return f"list of {_describe(arguments[0], name)}" if origin is list else name or _KINDS[origin or annotation]


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default in (None, [], {}):
        return ""
    return f"`{field.default if isinstance(field.default, str) else json.dumps(field.default)}`"


def _table(headings: list[str], rows: list[str]) -> str:
    return "\n".join([_row(*headings), "|---" * len(headings) + "|", *rows, ""])


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    PAGE.write_text(render())
