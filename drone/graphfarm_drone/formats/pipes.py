"""Hands on what a writer writes, while it writes, so that it takes no disk."""

import fcntl
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

Written = TypeVar("Written")
Taken = TypeVar("Taken")


def piped(write: Callable[[Path], Written], take: Callable[[BinaryIO], Taken]) -> tuple[Written, Taken]:
    outlet, inlet = os.pipe()
    with suppress(AttributeError, OSError):  # only Linux can, and it saves most switches between the two threads
        fcntl.fcntl(inlet, fcntl.F_SETPIPE_SZ, 2**20)

    def take_all() -> Taken:
        with os.fdopen(outlet, "rb") as content:
            return take(content)

    with ThreadPoolExecutor(1) as pool:
        taking = pool.submit(take_all)
        try:
            written = write(Path(f"/dev/fd/{inlet}"))
        finally:
            os.close(inlet)
            taken = taking.result()  # if it has failed, that is why the pipe broke
    return written, taken
