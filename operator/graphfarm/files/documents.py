"""The graphfarm resources in YAML files, each of which can say on which line a problem is."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import yaml

from graphfarm.api import API_VERSION, GROUP
from graphfarm.api.problems import ManifestError, Place, Problem, validate
from graphfarm.api.values import ObjectName
from graphfarm.api.yaml_dialect import KubectlLoader
from graphfarm.files.errors import WrongInput
from graphfarm_nodes.settings import Settings

_KINDS = ("graph", "graphrun", "farm")
_LARGEST_FILE = 64 * 2**20


class _Metadata(Settings):
    model_config = Settings.model_config | {"extra": "ignore"}

    name: ObjectName | None = None
    generate_name: str | None = None


class _Envelope(Settings):
    api_version: Literal["graphfarm.dev/v1alpha1"]
    kind: Literal["Graph", "GraphRun", "Farm"]
    metadata: _Metadata
    spec: dict[str, Any]
    status: dict[str, Any] | None = None


@dataclass(frozen=True)
class Document:
    file: Path
    tree: yaml.Node
    content: dict[str, Any]

    @property
    def kind(self) -> str:
        return str(self.content["kind"])

    @property
    def name(self) -> str:
        return str(self.content["metadata"].get("name") or self.content["metadata"]["generateName"].rstrip("-"))

    def describe(self, problem: Problem) -> str:
        return f"{self.file}:{self._line(problem.place)}: {problem}"

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except ManifestError as error:
            raise WrongInput("\n".join(map(self.describe, error.problems))) from None

    def _line(self, place: Place) -> int:
        node, line = self.tree, self.tree.start_mark.line
        for part in place:
            if isinstance(node, yaml.MappingNode):
                found = [(key, value) for key, value in node.value if key.value == part]
            else:
                items = node.value if isinstance(node, yaml.SequenceNode) else []
                found = [(item, item) for index, item in enumerate(items) if index == part]
            if not found:
                break
            line, node = found[0][0].start_mark.line, found[0][1]
        return line + 1


def read_documents(file: Path) -> Iterator[Document]:
    """Resources of other APIs, such as a claim beside a Graph, are passed over."""
    for document in _parse(file):
        with document.blamed():
            if not isinstance(document.content, dict) or "kind" not in map(str.lower, document.content):
                raise ManifestError(Problem((), f"expected a resource, with apiVersion: {API_VERSION} and a kind"))
            kind, version = str(document.content.get("kind", "graph")), str(document.content.get("apiVersion"))
            if kind.lower() in _KINDS or version.startswith(GROUP):
                metadata = validate(_Envelope, document.content, ()).metadata
                if not (metadata.name or metadata.generate_name):
                    raise ManifestError(Problem(("metadata", "name"), "this field is required"))
                yield document


def _parse(file: Path) -> Iterator[Document]:
    if file.stat().st_size > _LARGEST_FILE:
        raise WrongInput(f"{file} is larger than {_LARGEST_FILE // 2**20} MiB, so it is no manifest")
    loader = KubectlLoader(file.read_bytes())
    try:
        while loader.check_node():
            tree = loader.get_node()
            if tree and (content := loader.construct_document(tree)) is not None:
                yield Document(file, tree, content)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = (
            " (indent with spaces, not tabs)"
            if b"\t" in b"".join(file.read_bytes().splitlines()[line - 1 : line])
            else ""
        )
        raise WrongInput(f"{file}:{line}: {', '.join(filter(None, [error.context, error.problem]))}{hint}") from None
    except yaml.YAMLError as error:
        raise WrongInput(f"{file} is not UTF-8 text: {str(error).splitlines()[0]}") from None
