"""A set of manifest files, validated and compiled as the operator would."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from graphfarm.api.farm import FarmSpec
from graphfarm.api.graph import GraphSpec
from graphfarm.api.problems import ManifestError, Problem, validate
from graphfarm.api.run import GraphRunSpec
from graphfarm.compiler import compile_graph
from graphfarm.compiler.plan import Plan
from graphfarm.files.documents import Document, read_documents
from graphfarm.files.errors import WrongInput
from graphfarm_nodes.errors import did_you_mean
from graphfarm_nodes.types.use import Use


@dataclass(frozen=True)
class PlannedRun:
    name: str
    graph_name: str
    graph: GraphSpec
    plan: Plan
    folder: Path  # of its Graph's file


class Manifests:
    def __init__(self, files: Sequence[Path]) -> None:
        self.documents = [document for file in dict.fromkeys(files) for document in read_documents(file)]
        if not self.documents:
            raise WrongInput(f"there is no Graph, GraphRun or Farm in {', '.join(map(str, files))}")
        self.graphs: dict[str, GraphSpec] = {}
        self._sources: dict[str, Document] = {}  # of the graphs
        self._runs: list[tuple[Document, GraphRunSpec]] = []
        for document in self.documents:
            with document.blamed():
                self._add(document)

    def check(self) -> Iterator[tuple[str, str]]:
        for name in self.graphs:
            self._compile(name, None)
        for _, run in self._runs:
            if run.graph in self.graphs:
                self._compile(run.graph, run.parameters)
        return ((document.kind, document.name) for document in self.documents)

    def runs(self, given: Mapping[str, str], *, may_lack_values: bool = False) -> list[PlannedRun]:
        planned = []
        for name, run in self.wanted(given, self.graphs):
            plan = self._compile(run.graph, None if may_lack_values and not run.parameters else run.parameters)
            planned.append(
                PlannedRun(name, run.graph, self.graphs[run.graph], plan, self._sources[run.graph].file.parent)
            )
        return planned

    def wanted(self, given: Mapping[str, str], graphs: Mapping[str, GraphSpec]) -> list[tuple[str, GraphRunSpec]]:
        """The GraphRuns, and one for each Graph that has none and is not there for another's use."""
        wanted = [(name, GraphRunSpec(graph=name)) for name in self._main_graphs()]
        for document, run in self._runs:
            if run.graph not in graphs:
                message = f"Graph '{run.graph}' is not in these files{did_you_mean(run.graph, graphs)}"
                raise WrongInput(document.describe(Problem(("spec", "graph"), message)))
            wanted.append((document.name, run))
        if not wanted:
            raise WrongInput("there is nothing to run: a composite, which has inputs, runs only where a Graph uses it")
        declared = {run.graph: {parameter.name for parameter in graphs[run.graph].parameters} for _, run in wanted}
        known = set[str]().union(*declared.values())

        def with_values(run: GraphRunSpec) -> GraphRunSpec:
            values = {key: value for key, value in given.items() if key in declared[run.graph] or key not in known}
            return run.model_copy(update={"parameters": run.parameters | values})

        return [(name, with_values(run)) for name, run in wanted]

    def blame(self, graph: str, error: ManifestError) -> WrongInput:
        """With the file and line of each problem, unless it is in a Graph from elsewhere."""
        found = ((self._sources.get(problem.graph or graph), problem) for problem in error.problems)
        return WrongInput("\n".join(source.describe(problem) if source else str(problem) for source, problem in found))

    def _add(self, document: Document) -> None:
        spec = document.content["spec"]
        if document.kind == "Farm":
            validate(FarmSpec, spec)
        elif document.kind == "GraphRun":
            self._runs.append((document, validate(GraphRunSpec, spec)))
        elif earlier := self._sources.get(document.name):
            raise ManifestError(Problem(("metadata", "name"), f"{earlier.file} also has a Graph of this name"))
        else:
            self.graphs[document.name], self._sources[document.name] = validate(GraphSpec, spec), document

    def _main_graphs(self) -> list[str]:
        free = [name for name, graph in self.graphs.items() if not graph.inputs]
        nodes = [node.type for graph in self.graphs.values() for node in graph.nodes]
        taken = {node.graph for node in nodes if isinstance(node, Use)} | {run.graph for _, run in self._runs}
        unused = [name for name in free if name not in taken]
        automatic = [name for name in unused if self.graphs[name].runs_on_apply]
        return automatic if self._runs else automatic or unused or free

    def _compile(self, name: str, values: Mapping[str, str] | None) -> Plan:
        try:
            return compile_graph(self.graphs[name], values, self.graphs)
        except ManifestError as error:
            raise self.blame(name, error) from None
