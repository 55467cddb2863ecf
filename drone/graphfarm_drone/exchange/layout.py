"""The files of a spool."""

import time
from collections.abc import Iterator
from pathlib import Path

END = "end"


def segment_path(spool: Path, number: int) -> Path:
    return spool / f"{number:08}.arrows"


def pauses() -> Iterator[float]:
    """For watching a spool that another process changes: ever longer sleeps, each giving the time waited so far."""
    start, pause = time.monotonic(), 0.0002
    while True:
        yield time.monotonic() - start
        time.sleep(pause)
        pause = min(pause * 1.5, 0.02)
