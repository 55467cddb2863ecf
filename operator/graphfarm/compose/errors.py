"""What the Python API raises, besides the client's ClusterError."""

from collections.abc import Iterator
from contextlib import contextmanager

from graphfarm.api.problems import ManifestError, Problem


class GraphError(Exception):
    """A graph, or a call, is wrong. Nothing has been started."""


class RunError(Exception):
    """A run has failed or was cancelled. Its fields tell of the first failure, which may be in a run that it reads."""

    def __init__(self, run: str, node: str | None, message: str, log: str = "") -> None:
        super().__init__(run, node, message, log)
        self.run, self.node, self.message, self.log = run, node, message, log

    def __str__(self) -> str:
        where = f"run '{self.run}'" + (f", node '{self.node}'" if self.node else "")
        return f"{where}: {self.message}"


@contextmanager
def in_python_terms() -> Iterator[None]:
    """Turns a ManifestError into a GraphError, which speaks of neither YAML nor places in a manifest."""
    try:
        yield
    except ManifestError as error:
        raise GraphError("\n".join(map(_reword, error.problems))) from None


def _reword(problem: Problem) -> str:
    place = problem.place[3:] if problem.place[:2] == ("spec", "nodes") else problem.place[1:]
    message = "expected a str" if problem.message.startswith(("YAML reads this", "expected text;")) else problem.message
    message = message.replace("from lists", "it is given").replace("list it under from", "pass it as an input")
    return str(Problem(place, message, problem.node, problem.graph))
