"""Measures what a task puts into its spools and takes from others.

A writer tells of a spool for as long as it runs, and from then on its reader does. So a spool needs nobody to watch
it where it lies, be that an idle drone's disk or the volume.
"""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from graphfarm_drone.exchange.reader import SpoolReader
from graphfarm_drone.exchange.writer import SpoolWriter
from graphfarm_proto.control_pb2 import Flow, Heartbeat, Output, Spool, Traffic

_BEAT = 0.5
_RATE_OVER = 6  # beats
_REPEAT_EVERY = 10  # beats without news, for an operator that has taken over meanwhile


class Meter:
    def __init__(self) -> None:
        self._outputs: list[tuple[Output, Sequence[SpoolWriter]]] = []
        self._readers: dict[str, SpoolReader] = {}
        self._earlier = deque([(time.monotonic(), Counter[str]())], maxlen=_RATE_OVER)  # rows by spool, with when

    def watch_outputs(self, outputs: Sequence[Output], writers: Sequence[Sequence[SpoolWriter]]) -> None:
        self._outputs = list(zip(outputs, writers, strict=True))

    def watch_inputs(self, spools: Sequence[Spool], readers: Sequence[SpoolReader]) -> None:
        self._readers.update((spool.name, reader) for spool, reader in zip(spools, readers, strict=True))

    def traffic(self) -> Traffic:
        traffic = Traffic(read={spool: reader.bytes for spool, reader in self._readers.copy().items()})
        for output, writers in self._outputs:
            traffic.bytes += sum(writer.bytes for writer in writers)
            for place, spool in enumerate(output.spools):
                writer = writers[place if len(writers) > 1 else 0]
                flow = Flow(rows=writer.rows, bytes=writer.bytes, unread=writer.unread(spool.name))
                traffic.written[spool.name].CopyFrom(flow)
        return traffic

    def heartbeat(self) -> Heartbeat:
        traffic, now, (then, before) = self.traffic(), time.monotonic(), self._earlier[0]
        for spool, flow in traffic.written.items():
            flow.rows_per_second = (flow.rows - before[spool]) / (now - then)
        self._earlier.append((now, Counter({spool: flow.rows for spool, flow in traffic.written.items()})))
        ports = Counter[str]()  # each output of a port gets the same rows
        for output, writers in self._outputs:
            ports[output.port] = max(ports[output.port], sum(writer.rows for writer in writers))
        return Heartbeat(rows=ports.total(), traffic=traffic)


class Pulse:
    """Sends heartbeats from a thread, since a task that is held up is the one that most needs telling of."""

    def __init__(self, send: Callable[[Heartbeat], None]) -> None:
        self._send = send
        self._lock = threading.Lock()  # so that no heartbeat follows its task's result
        self._meter: Meter | None = None
        threading.Thread(target=self._beat, daemon=True).start()

    @contextmanager
    def task(self) -> Iterator[Meter]:
        self._meter = Meter()
        try:
            yield self._meter
        finally:
            with self._lock:
                self._meter = None

    def _beat(self) -> None:
        last = None
        for number in count(1):
            time.sleep(_BEAT)
            with self._lock:
                if self._meter and ((beat := self._meter.heartbeat()) != last or number % _REPEAT_EVERY == 0):
                    self._send(last := beat)
