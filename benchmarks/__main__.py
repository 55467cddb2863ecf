"""Runs the benchmarks on the test cluster, checks every answer, and prints each figure beside its target."""

import argparse

from benchmarks import against_peers, overheads, volumes
from benchmarks.contenders import Kubectl
from tests.cluster.harness import open_cluster

SUITES = [
    *(against_peers.tpch, against_peers.python),
    *(overheads.steps, overheads.flood, overheads.takeover),
    *(volumes.edges, volumes.pipeline, volumes.scale, volumes.partitions),
]

if __name__ == "__main__":
    suites = {suite.__name__: suite for suite in SUITES}
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SUITE", help=f"any of {', '.join(suites)}; by default all")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with open_cluster() as cluster, cluster.space() as space:
        for name in options.names or suites:
            suites[name](Kubectl(space), options.rounds)
