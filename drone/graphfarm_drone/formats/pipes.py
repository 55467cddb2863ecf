"""Hands on what a writer writes, while it writes, so that it takes no disk."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO, TypeVar

Written, Taken = TypeVar("Written"), TypeVar("Taken")


def piped(write: Callable[[Path], Written], take: Callable[[BinaryIO], Taken]) -> tuple[Written, Taken]:
    outlet, inlet = os.pipe()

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
