"""Links the partitions of one step to those of the next."""

from collections import Counter
from collections.abc import Iterator

from graphfarm.compiler.plan import Route, Step, Way


def pairs(producer: Step, route: Route, consumers: int) -> Iterator[tuple[int, int, Way]]:
    """The number of a producer and of a consumer, and which rows pass between them, for each edge."""
    producers = producer.partitions
    if consumers == 1 or route.way != "DEAL":
        way = "ALL" if consumers == 1 else route.way
        yield from ((source, target, way) for target in range(consumers) for source in range(producers))
        return
    # Neighbours stay neighbours, so that the consumers in turn have the rows in the order of the producers in turn.
    most = max(producers, consumers)
    shares = {(at * producers // most, at * consumers // most) for at in range(most)}
    readers = Counter(source for source, _ in shares)
    for target in range(consumers):
        for source in range(producers):
            if (source, target) in shares:
                yield source, target, "ALL" if readers[source] == 1 else "CUT" if route.in_order else "DEAL"
            elif producer.has_loose_types:
                yield source, target, "NONE"
