"""YAML as kubectl reads it, which differs from PyYAML about booleans, numbers, dates and nulls."""

import re
from typing import Any, ClassVar

import yaml

from graphfarm.api.problems import retyped_by_yaml

_TRUE = ("y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE")
_FALSE = ("n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE")
_TAG = "tag:yaml.org,2002:"
_MOST_VALUES = 1_000_000  # aliases can make a small file stand for a huge document


class KubectlLoader(yaml.CSafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_document(self, node: yaml.Node) -> Any:
        _refuse_endless(node)
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if key.tag == f"{_TAG}bool":
                raise _refusal(f"the key '{key.value}' is not text: {retyped_by_yaml(key.value in _TRUE)}", key)
            if isinstance(key, yaml.ScalarNode) and key.tag != f"{_TAG}merge":
                if key.value in seen:
                    raise _refusal(f"the key '{key.value}' is given twice", key)
                seen.add(key.value)
        # The API server drops nulls, and JSON has only text for keys.
        return {str(key): value for key, value in super().construct_mapping(node, deep).items() if value is not None}


def _refusal(problem: str, node: yaml.Node) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def _refuse_endless(root: yaml.Node) -> None:
    pending = [root]
    for _ in range(_MOST_VALUES):
        if not pending:
            return
        node = pending.pop()
        if isinstance(node, yaml.CollectionNode):
            pending.extend(child[1] if isinstance(child, tuple) else child for child in node.value)
        if len(pending) > _MOST_VALUES:
            break
    raise _refusal(f"the document holds more than {_MOST_VALUES:,} values", root)


def _integer(_: yaml.CSafeLoader, node: yaml.ScalarNode) -> int:
    text = node.value.replace("_", "")
    return int(text, 8 if re.fullmatch(r"[-+]?0[0-7]+", text) else 0)


def _float(_: yaml.CSafeLoader, node: yaml.ScalarNode) -> float:
    number = float(node.value.replace("_", ""))
    return int(number) if number.is_integer() else number


for _kind, _pattern in {
    "bool": "|".join(_TRUE + _FALSE),
    "null": "~|null|Null|NULL|",
    "merge": "<<",
    "int": r"[-+]?(0[bB][01][01_]*|0[oO][0-7][0-7_]*|0[xX][0-9a-fA-F][0-9a-fA-F_]*|0[0-7_]*|[1-9][0-9_]*)",
    "float": r"[-+]?(\.[0-9][0-9_]*|[0-9][0-9_]*(\.[0-9_]*)?)([eE][-+]?[0-9]+)?",
}.items():
    KubectlLoader.add_implicit_resolver(_TAG + _kind, re.compile(f"^(?:{_pattern})$"), None)
KubectlLoader.add_constructor(f"{_TAG}bool", lambda _, node: node.value in _TRUE)
KubectlLoader.add_constructor(f"{_TAG}int", _integer)
KubectlLoader.add_constructor(f"{_TAG}float", _float)
