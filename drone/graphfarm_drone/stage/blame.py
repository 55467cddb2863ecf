"""Finds the node behind an error that the query of a whole stage raised while it ran."""

from collections import deque

import duckdb

from graphfarm_drone.stage.edges import BATCH_ROWS, Packing, source_in
from graphfarm_drone.stage.steps import Step, StepError
from graphfarm_drone.stage.views import View
from graphfarm_drone.stage.wording import excerpt, explain, is_out_of_memory

_MOST_SUSPECTS_SHOWN = 8


class Inquiry:
    def __init__(self, db: duckdb.DuckDBPyConnection, steps: list[Step]) -> None:
        self._db = db
        self._demands = {step.name: step.demand for step in steps}

    def blame(self, error: Exception, node: str, view: View) -> StepError:
        """`node` was reading `view`."""
        for part in view.tree():
            if part.node and (source := source_in(part.sql)) and source.error:
                return StepError(part.node, str(source.error))
        text = excerpt(error)
        pointed_at = {part.node for part in view.tree() if part.node and text and text in part.sql}
        if len(pointed_at) == 1:
            return StepError(pointed_at.pop(), explain(error))
        suspects = [node]
        if is_out_of_memory(error):
            suspects += _nodes(view)
        else:
            suspects, error = self._replay(error, node, view)
        first, *others = [name for name in dict.fromkeys(suspects) if name in pointed_at] or dict.fromkeys(suspects)
        if not others:
            return StepError(first, explain(error))
        listed = ", ".join(f"'{name}'" for name in others[:_MOST_SUSPECTS_SHOWN])
        more = " and others" if others[_MOST_SUSPECTS_SHOWN:] else ""
        return StepError(
            first,
            f"{explain(error)} (it ran as one query with {listed}{more}, where the cause may lie; fuse: false tells)",
        )

    def _replay(self, error: Exception, node: str, view: View) -> tuple[list[str], Exception]:
        """Walks towards the sources for as long as one of them fails by itself. A stream cannot be read again."""
        suspects, inputs = [node], _inputs(view, node)
        unproven: list[str] = []
        while inputs:
            view = inputs.pop()
            assert view.node
            if any(part.is_stream or source_in(part.sql) for part in view.tree()):
                unproven.append(view.node)
                inputs += _inputs(view, view.node)
            elif failure := self._failure(view.node, view):
                suspects, inputs, unproven, error = [view.node], _inputs(view, view.node), [], failure
        return suspects + unproven, error

    def _failure(self, node: str, view: View) -> Exception | None:
        try:
            select = view.select(Packing(view.columns, self._demands[node]).items)
            deque(self._db.sql(select).to_arrow_reader(BATCH_ROWS), maxlen=0)
        except (duckdb.Error, OSError) as error:
            return error
        return None


def _nodes(view: View) -> list[str]:
    return [part.node for part in view.tree() if part.node][::-1]


def _inputs(view: View, node: str) -> list[View]:
    """The nearest views, from `view` towards its sources, that belong to other nodes."""
    if view.node not in (None, node):
        return [view]
    return [found for source in view.sources for found in _inputs(source, node)]
