"""Depth-first ordering, without recursion: a chain may be thousands of nodes long."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeVar

Item = TypeVar("Item", bound=Hashable)


class CycleError(Exception):
    def __init__(self, members: list[Any]) -> None:
        self.members = members  # each depends on the next; the last is the first again


def dependencies_first(items: Iterable[Item], dependencies: Callable[[Item], Iterable[Item]]) -> list[Item]:
    """Keeps the given order wherever the dependencies allow it."""
    done: dict[Item, None] = {}
    for start in items:
        path: dict[Item, Iterator[Item]] = {} if start in done else {start: iter(dependencies(start))}
        while path:
            current = next(reversed(path))
            for following in path[current]:
                if following in path:
                    members = list(path)
                    raise CycleError([*members[members.index(following) :], following])
                if following not in done:
                    path[following] = iter(dependencies(following))
                    break
            else:
                del path[current]
                done[current] = None
    return list(done)
