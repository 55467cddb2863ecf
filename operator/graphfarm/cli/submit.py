"""`graphfarm submit`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from graphfarm.api.problems import ManifestError
from graphfarm.api.run import GraphRunSpec
from graphfarm.client.cluster import Cluster, Object
from graphfarm.client.submitting import submit
from graphfarm.compiler.snapshots import Library
from graphfarm.files.errors import WrongInput
from graphfarm.files.manifests import Manifests
from graphfarm_nodes.errors import did_you_mean

_FILE_ENDINGS = (".yaml", ".yml", ".json")


class Submission:
    """Manifest files, or the name of a Graph in the cluster."""

    def __init__(self, sources: Sequence[str]) -> None:
        self._name, *others = sources
        are_files = others or Path(self._name).is_file() or "/" in self._name or self._name.endswith(_FILE_ENDINGS)
        if are_files and (missing := [source for source in sources if not Path(source).is_file()]):
            raise WrongInput(f"there is no file '{missing[0]}'")
        self._files = Manifests([Path(source) for source in sources]) if are_files else None
        self._documents = self._files.documents if self._files else []

    def namespace(self, option: str | None) -> str | None:
        """As with kubectl, a manifest's own counts, and must not differ from the option."""
        named = {option, *(document.content["metadata"].get("namespace") for document in self._documents)} - {None}
        if len(named) > 1:
            raise WrongInput(f"submit to one namespace at a time, not to {' and '.join(sorted(map(str, named)))}")
        return str(named.pop()) if named else None

    def start(self, cluster: Cluster, values: Sequence[Mapping[str, str]]) -> Iterator[str]:
        """A run with each of `values`, whose names it gives. All are compiled before anything is applied."""
        manifests = [
            document.content | {"metadata": document.content["metadata"] | {"name": document.name}}
            for document in self._documents
            if document.kind != "GraphRun"
        ]
        graphs = [*cluster.list_all("graphs"), *(each for each in manifests if each["kind"] == "Graph")]
        library = Library({graph["metadata"]["name"]: graph["spec"] for graph in graphs})
        runs = [run for given in values for run in self._compiled(library, given, cluster.namespace)]
        # A Graph is applied with each of its runs, and what has no run with all.
        started = {run["graph"] for run in runs}
        for run in runs:
            others = started - {run["graph"]}
            yield submit(cluster, [each for each in manifests if _graph_name(each) not in others], run)

    def _compiled(self, library: Library, given: Mapping[str, str], namespace: str) -> Iterator[Object]:
        if not self._files and self._name not in list(library):
            hint = did_you_mean(self._name, library)
            raise WrongInput(f"'{self._name}' is neither a file nor a Graph in the namespace '{namespace}'{hint}")
        name = self._name
        try:
            by_name = [] if self._files else [(name, GraphRunSpec(graph=name, parameters=dict(given)))]
            for _, run in self._files.wanted(given, library) if self._files else by_name:
                library.compile(name := run.graph, run.parameters)
                if library[name].inputs:
                    raise WrongInput(f"Graph '{name}' has inputs, so only a use node can run it")
                yield run.model_dump(exclude_defaults=True)
        except ManifestError as error:
            raise self._files.blame(name, error) if self._files else WrongInput(f"Graph '{name}': {error}") from None


def _graph_name(manifest: Object) -> str | None:
    return manifest["metadata"]["name"] if manifest["kind"] == "Graph" else None
