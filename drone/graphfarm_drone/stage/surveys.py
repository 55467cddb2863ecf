"""How the partitions of a `read` agree on its files and its types."""

from collections.abc import Sequence

from graphfarm_drone import formats
from graphfarm_drone.delta.places import place_of
from graphfarm_drone.incremental import selection_of
from graphfarm_drone.ports import Inlet
from graphfarm_drone.stage.steps import Step, on_behalf_of
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import HIDDEN, Query
from graphfarm_nodes.types.read import Read

_SEAL, _FITS = f"{HIDDEN}seal", f"{HIDDEN}fits"


def survey(step: Step, settings: Read, ports: Sequence[str], workspace: Workspace) -> Query:
    if place_of(settings.path, workspace).has_log():
        raise NodeError(f"'{settings.path}' is a Delta table, which is read whole; set parallelism on the next node")
    selection = selection_of(step.name, settings, workspace)
    seal = selection.seal()
    rows = formats.try_share(settings, step.demand, step.partition, workspace, selection) if "rows" in ports else None
    verdict = f"SELECT CAST({seal} AS BIGINT) AS {_SEAL}, {rows is not None} AS {_FITS}"
    return Query({"verdict": verdict, "rows": rows or f"{verdict} LIMIT 0"})


class Verdicts:
    """Those of all surveys of one `read`."""

    def __init__(self, node: str, settings: Read, inlet: Inlet) -> None:
        verdicts = inlet.open().read_all().to_pydict()
        self._node, self._settings, self._seals = node, settings, set(verdicts[_SEAL])
        self.all_fit = all(verdicts[_FITS])

    def require_same_files(self, workspace: Workspace) -> None:
        """Call it after reading. Partitions that cut different files into shares would lose or repeat rows."""
        with on_behalf_of(self._node):
            if self._seals != {selection_of(self._node, self._settings, workspace).seal()}:
                raise NodeError(f"'{self._settings.path}' changed while its partitions were reading it")
