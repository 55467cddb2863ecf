"""The lines that the drones of a namespace have logged since a run was made, each line once."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, Full, Queue

from urllib3 import BaseHTTPResponse

from graphfarm.client.cluster import Cluster, ClusterError, Object, has_finished
from graphfarm.client.connection import text_lines

_DRONES = "app.kubernetes.io/component=drone"
_LOOK_EVERY = 0.25
_LAST_WORDS = 3.0  # how long to wait for those of a drone that is going
_UNREADABLE = (400, 404, 500)  # the container has not started, or it or its server is gone

_Line = tuple[str, int, str]  # its pod, its number there, and its text


class PodLogs:
    def __init__(self, cluster: Cluster, run: Object) -> None:
        self._cluster = cluster
        self.run = run  # as last seen
        self.own: set[str] = set()  # the drones that it has been seen to have
        self._query = {"container": "drone", "sinceTime": run["metadata"]["creationTimestamp"]}
        self._arrived = Queue[_Line](1000)
        self._streams: dict[str, threading.Thread] = {}
        self._responses: list[BaseHTTPResponse] = []
        self._is_closed = False

    def lines(self, *, follow: bool) -> Iterator[tuple[str, str]]:
        """With their pods."""
        given = Counter[str]()
        try:
            for pod, number, text in self._with_repeats(follow):
                if number >= given[pod]:
                    given[pod] = number + 1
                    yield pod, text
        finally:
            self._is_closed = True
            for response in self._responses:
                with suppress(ValueError, RuntimeError, OSError):  # it has ended by itself
                    response.shutdown()

    def _with_repeats(self, follow: bool) -> Iterator[_Line]:
        while follow and not has_finished(self.run):
            for pod in (set(self._drones()) & self.own) - self._streaming():
                self._streams[pod] = threading.Thread(target=self._stream, args=(pod,), daemon=True)
                self._streams[pod].start()
            yield from self._arrivals(_LOOK_EVERY)
            self.run = self._cluster.get_run(self.run["metadata"]["name"])
        # A warm drone's stream never ends, and any drone may have worked for the run between two looks.
        for pod in self._drones():
            try:
                lines = self._cluster.connection.lines(self._path(pod), **self._query)
                yield from ((pod, number, text) for number, text in enumerate(lines))
            except ClusterError as error:
                if error.status not in _UNREADABLE:
                    raise
        # The last lines of a drone that is gone can be had only from its stream.
        deadline = time.monotonic() + _LAST_WORDS
        while self._streaming() and self._streaming().difference(self._drones()) and time.monotonic() < deadline:
            yield from self._arrivals(_LOOK_EVERY)
        for _ in range(self._arrived.qsize()):
            yield self._arrived.get()

    def _arrivals(self, seconds: float) -> Iterator[_Line]:
        deadline = time.monotonic() + seconds
        with suppress(Empty):
            while (left := deadline - time.monotonic()) > 0:
                yield self._arrived.get(timeout=left)

    def _stream(self, pod: str) -> None:
        """If it breaks off, another is started at the next look."""
        query = self._query | {"follow": "true"}
        with (
            suppress(ClusterError),
            self._cluster.connection.open("GET", self._path(pod), None, query, None) as response,
        ):
            self._responses.append(response)
            for number, text in enumerate(() if self._is_closed else text_lines(response)):
                while not self._is_closed:
                    with suppress(Full):
                        self._arrived.put((pod, number, text), timeout=_LOOK_EVERY)
                        break

    def _streaming(self) -> set[str]:
        return {pod for pod, thread in self._streams.items() if thread.is_alive()}

    def _drones(self) -> list[str]:
        """Those that have a server."""
        pods = [pod for pod in self._cluster.list_all("pods", labelSelector=_DRONES) if "nodeName" in pod["spec"]]
        for metadata in (pod["metadata"] for pod in pods):
            if any(owner["uid"] == self.run["metadata"]["uid"] for owner in metadata.get("ownerReferences", ())):
                self.own.add(metadata["name"])
        return [pod["metadata"]["name"] for pod in pods]

    def _path(self, pod: str) -> str:
        return self._cluster.path("pods", pod, "log")
