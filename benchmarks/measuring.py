"""Times contenders in turn. CPU and memory are those of the whole machine, so that pods and processes count alike."""

import statistics
import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Figure:
    seconds: float
    cpu: float
    memory: float  # MB above what was in use at the start


class Scoreboard:
    def __init__(self, title):
        self._title, self._samples = title, defaultdict(list)

    @contextmanager
    def timing(self, contender):
        done, held = threading.Event(), [_held()]

        def watch_memory():
            while not done.wait(0.05):
                held.append(_held())

        (watcher := threading.Thread(target=watch_memory)).start()
        start, busy = time.perf_counter(), _busy()
        try:
            yield
            figure = Figure(time.perf_counter() - start, _busy() - busy, (max(held) - held[0]) / 1e6)
            self._samples[contender].append(figure)
        finally:
            done.set()
            watcher.join()

    def __contains__(self, contender):
        return contender in self._samples

    def __getitem__(self, contender):
        """Its median seconds."""
        return statistics.median(figure.seconds for figure in self._samples[contender])

    def show(self):
        print(f"\n{self._title:44} {'seconds':>8} {'CPU s':>7} {'peak MB':>8} {'runs':>5}")
        for name, figures in self._samples.items():
            cpu, memory = statistics.median(each.cpu for each in figures), max(each.memory for each in figures)
            print(f"  {name:42} {self[name]:8.3f} {cpu:7.1f} {memory:8.0f} {len(figures):5}", flush=True)


def verdict(what, value, *, at_least=None, at_most=None):
    is_met = value >= at_least if at_most is None else value <= at_most
    target = f">= {at_least:g}" if at_most is None else f"<= {at_most:.3g}"
    print(f"  -> {what}: {value:.3g} (target {target}: {'met' if is_met else 'MISSED'})", flush=True)


def _busy():
    times = psutil.cpu_times()
    return sum(times) - times.idle - times.iowait - times.steal


def _held():
    """Bytes that processes hold, without the files that they have mapped."""
    lines = (line.split() for line in Path("/proc/meminfo").read_text().splitlines())
    return sum(int(line[1]) for line in lines if line[0] in ("AnonPages:", "Shmem:")) * 1024
