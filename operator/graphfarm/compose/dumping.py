"""Writes YAML that kubectl, `graphfarm run` and PyYAML all read alike."""

from collections.abc import Iterable
from typing import Any

import yaml

from graphfarm.api import API_VERSION
from graphfarm.api.yaml_dialect import KubectlLoader

_TEXT = "tag:yaml.org,2002:str"


class _Dumper(yaml.SafeDumper):
    def represent_str(self, text: str) -> yaml.ScalarNode:
        if not text.replace("\n", "").isprintable():
            return self.represent_scalar(_TEXT, text, '"')
        if "\n" in text:
            return self.represent_scalar(_TEXT, text, "|")
        # kubectl takes more spellings for numbers than any specification does.
        may_be_number = text[:1] in "0123456789+-." and " " not in text
        is_retyped = any(pattern.match(text) for _, pattern in KubectlLoader.yaml_implicit_resolvers[None])
        return self.represent_scalar(_TEXT, text, '"' if may_be_number or is_retyped else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def manifest(name: str, spec: dict[str, Any]) -> dict[str, Any]:
    return {"apiVersion": API_VERSION, "kind": "Graph", "metadata": {"name": name}, "spec": spec}


def dump(manifests: Iterable[object]) -> str:
    return str(yaml.dump_all(manifests, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120))
