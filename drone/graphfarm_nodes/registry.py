"""Finds the node types: every module in `types` holds one, named after it."""

from importlib import import_module
from pkgutil import iter_modules

from graphfarm_nodes import types
from graphfarm_nodes.base import NodeType

NODE_TYPES: dict[str, type[NodeType]] = {
    module.name: getattr(import_module(f"{types.__name__}.{module.name}"), module.name.capitalize())
    for module in iter_modules(types.__path__)
}
