"""What the page shows of manifest files. They are read again whenever one has changed."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from graphfarm.api.status import GraphRunStatus
from graphfarm.client.porter import explain, first_rows
from graphfarm.compiler import compile_graph
from graphfarm.compiler.parameters import sketch
from graphfarm.compiler.plan import Plan
from graphfarm.files.errors import WrongInput
from graphfarm.files.manifests import Manifests
from graphfarm.local.kept import last_status
from graphfarm.ui.picture import Json, accused, picture
from graphfarm.ui.rows import MOST_ROWS, as_text


@dataclass(frozen=True)
class _Graph:
    file: Path
    parameters: dict[str, str]
    plan: Plan


class ManifestView:
    """While the files hold a mistake, it keeps the Graphs as they last were without one."""

    def __init__(self, files: Sequence[Path], data: Path | None) -> None:
        self._files, self._data = files, data
        self._lock = threading.Lock()
        self._versions: list[tuple[int, ...]] = []
        self._graphs: dict[str, _Graph] = {}
        self._problem: str | None = None

    def listing(self) -> Json:
        graphs, problem = self._current()
        listed = [
            {"name": name, "file": each.file.name, "nodes": len(each.plan.steps)} for name, each in graphs.items()
        ]
        return {"hasFiles": bool(self._files), "graphs": listed, "problem": problem}

    def picture(self, name: str) -> Json:
        graph, problem = self._graph(name)
        last = last_status(self._folder(graph), name) or GraphRunStatus()
        own = [line for line in (problem or "").splitlines() if line.startswith(f"{graph.file}:")]
        return picture(graph.plan, None, [output for output in last.outputs if output.is_kept]) | {
            "name": name,
            "parameters": graph.parameters,
            "keptAt": last.finished_at,
            "problem": problem,
            "accused": accused("\n".join(own)),
        }

    def kept(self, name: str, output: str) -> Json:
        folder = self._folder(self._graph(name)[0])
        target = (last_status(folder, name) or GraphRunStatus()).kept(output).target
        try:
            return as_text(first_rows(folder / target, MOST_ROWS))
        except (OSError, pa.ArrowException) as error:
            raise WrongInput(f"cannot read the kept output; run the Graph again: {explain(error)}") from None

    def _folder(self, graph: _Graph) -> Path:
        return self._data or graph.file.parent

    def _graph(self, name: str) -> tuple[_Graph, str | None]:
        graphs, problem = self._current()
        if name not in graphs:
            raise WrongInput(problem or f"there is no Graph '{name}' in these files")
        return graphs[name], problem

    def _current(self) -> tuple[dict[str, _Graph], str | None]:
        with self._lock:
            try:
                # By path, not by an open file or a watch, which an editor's rename would leave behind.
                versions = [_version(file) for file in self._files]
                if versions != self._versions:
                    self._versions = versions
                    self._graphs, self._problem = _read(self._files), None
            except WrongInput as error:
                self._problem = str(error)
            except OSError as error:
                self._versions, self._problem = [], f"{error.filename}: {error.strerror}"
            return self._graphs, self._problem


def _version(file: Path) -> tuple[int, ...]:
    stat = file.stat()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _read(files: Sequence[Path]) -> dict[str, _Graph]:
    """Composites come last, so that the page opens on a Graph that runs."""
    manifests = Manifests(files)
    manifests.check()
    if not manifests.graphs:
        raise WrongInput(f"there is no Graph to draw in {', '.join(map(str, files))}")
    places = {document.name: document.file for document in manifests.documents if document.kind == "Graph"}
    return {
        name: _Graph(places[name], sketch(graph), compile_graph(graph, None, manifests.graphs))
        for name, graph in sorted(manifests.graphs.items(), key=lambda item: bool(item[1].inputs))
    }
