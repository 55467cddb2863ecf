"""Runs on a cluster."""

import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future

import pyarrow as pa

from graphfarm.api.status import GraphRunStatus
from graphfarm.client import cluster, kept
from graphfarm.client.runs import status_of
from graphfarm.client.submitting import held, submit
from graphfarm.compiler.expansion import MissingGraphError
from graphfarm.compiler.snapshots import Library
from graphfarm.compose.dumping import manifest
from graphfarm.compose.runs import Place, Run, Submission

_STAYS_WARM = 30  # seconds


class Cluster(Place):
    """A namespace of a cluster. What is left out is found as by kubectl."""

    def __init__(
        self, namespace: str | None = None, context: str | None = None, kubeconfig: str | os.PathLike[str] | None = None
    ) -> None:
        self._client = cluster.Cluster(context, namespace, kubeconfig)
        self._address = self._client.connection.configuration.host, self._client.namespace
        self._warm_until: dict[str, float] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cluster) and self._address == other._address

    def __hash__(self) -> int:
        return hash(self._address)

    def __repr__(self) -> str:
        return f"Cluster(namespace={self._client.namespace!r})"

    def _start(self, submission: Submission, sources: Sequence[Run]) -> Run:
        """The operator makes it wait for its sources."""
        try:
            (library := Library(submission.specs)).compile(submission.graph, submission.parameters)
        except MissingGraphError:
            applied = {graph["metadata"]["name"]: graph["spec"] for graph in self._client.list_all("graphs")}
            (library := Library({**applied, **submission.specs})).compile(submission.graph, submission.parameters)
        graphs = [held(manifest(name, spec)) for name, spec in submission.specs.items()]
        run = {"graph": submission.graph, "parameters": dict(submission.parameters)}
        submit(self._client, graphs, run, submission.name)
        if submission.kept and (volume := library[submission.graph].volume):
            self._warm_up(volume.claim_name)
        return _ClusterRun(self, submission)

    def _warm_up(self, claim: str) -> None:
        """Not for each of many submissions, since each that finds the others busy starts a process in the pod."""
        if time.monotonic() > self._warm_until.get(claim, 0):
            self._warm_until[claim] = time.monotonic() + _STAYS_WARM
            kept.warm_up(self._client, claim)

    def _status_of(self, run: str) -> GraphRunStatus | None:
        return status_of(found) if (found := self._client.find("graphruns", run)) else None


class _ClusterRun(Run):
    def __init__(self, place: Cluster, submission: Submission) -> None:
        super().__init__(place, submission)
        self._client, self._lock = place._client, threading.Lock()
        self._watch: Future[GraphRunStatus] | None = None
        self._last: cluster.Object = {}

    def status(self) -> GraphRunStatus:
        return status_of(self._client.get_run(self.name))

    def cancel(self) -> None:
        self._client.cancel(self.name)

    def _delete(self) -> None:
        self._client.delete_run(self.name)

    def _ending(self) -> Future[GraphRunStatus]:
        """It is watched in a thread, from which a caller can walk away."""
        with self._lock:
            if not self._watch or (self._watch.done() and self._watch.exception()):
                self._watch = Future()
                threading.Thread(target=self._follow, args=(self._watch,), daemon=True).start()
            return self._watch

    def _follow(self, ending: Future[GraphRunStatus]) -> None:
        try:
            for run in self._client.watch_run(self.name):
                self._last = run
            ending.set_result(status_of(self._last))
        except Exception as error:
            ending.set_exception(error)

    def _read(self, output: str) -> pa.Table:
        return kept.read_kept(self._client, self._last, output)
