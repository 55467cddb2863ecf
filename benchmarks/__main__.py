"""Runs the benchmarks on the test cluster, checks every answer, and prints each figure beside its target."""

import argparse
from functools import partial

from benchmarks import against_peers, breadth, chain, commands, overheads, volumes
from benchmarks.connectors import delta, postgres, s3
from benchmarks.contenders import Kubectl
from tests.cluster.harness import open_cluster

SUITES = {
    f"{query}-{extension}": partial(against_peers.tpch, query, extension)
    for extension in ("parquet", "csv")
    for query in ("q01", "q03", "q09", "q18")
} | {
    suite.__name__: suite
    for suite in (
        against_peers.python,
        *(overheads.steps, overheads.takeover, overheads.flood, chain.chain),
        *(volumes.edges, volumes.pipeline, volumes.scale, volumes.partitions),
        *(s3.s3, postgres.postgres, delta.delta),
        *(breadth.breadth, commands.commands),
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; by default all")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with open_cluster() as cluster, cluster.space() as space:
        for name in options.names or SUITES:
            SUITES[name](Kubectl(space), options.rounds)
