"""Manifests, and runs as the API server gives them."""

import yaml

from graphfarm.client.errors import ClusterError
from graphfarm.compiler.snapshots import Library
from tests.cluster.graphs import graph, node, numbers, run, save


def save_manifest(file, *resources):
    """As many editors do: to another file, which then takes the name."""
    (draft := file.with_suffix(".tmp")).write_text(yaml.safe_dump_all(resources, sort_keys=False))
    return draft.replace(file)


def pipeline(**spec):
    """`source` is fused with `even`, whose two ports are read by stages of their own."""
    even = node("even", "source", filter={"where": "id % 2 = 0"})
    odd = node("odd", "even.rejects", check={"rules": ["id < 5"]})
    return graph("job", numbers("source", 10), even, odd, save("odd"), save("even"), **spec)


def large():
    """300 nodes: 23 chains of 13, each of which also looks up one table three times."""
    nodes = [numbers("rates", 10)]
    for chain in range(23):
        nodes.append(numbers(f"c{chain}-0", 10))
        for link in range(1, 13):
            name, last = f"c{chain}-{link}", f"c{chain}-{link - 1}"
            is_lookup = link % 4 == 0
            nodes.append(
                node(name, last, "rates", lookup={"keys": ["id"]}) if is_lookup else node(name, last, head={"rows": 5})
            )
    return graph("large", *nodes)


def run_of(resource, name, phase, nodes=(), **status):
    library, graph_name = Library({resource["metadata"]["name"]: resource["spec"]}), resource["metadata"]["name"]
    made = run(name, graph_name)
    made["metadata"]["creationTimestamp"] = "2027-01-01T03:00:00Z"
    times = {"startedAt": "2027-01-01T03:00:01Z"} | (
        {} if phase == "Running" else {"finishedAt": "2027-01-01T03:01:06Z"}
    )
    ledger = {"snapshot": library.snapshot(library.compile(graph_name, {}))}
    return made | {"status": {"phase": phase, "nodes": list(nodes), "ledger": ledger} | times | status}


class StandIn:
    """What the page gets and lists of a `Cluster`. tests/cluster/test_ui.py has the real one."""

    namespace = "billing"

    def __init__(self):
        self.runs, self.farms, self.failure, self.connections = {}, [], None, 0

    def connect(self):
        self.connections += 1
        return self

    def put(self, *runs):
        self.runs = self.runs | {each["metadata"]["name"]: each for each in runs}

    def list_runs(self):
        if self.failure:
            raise self.failure
        return list(self.runs.values())

    def get_run(self, name):
        if self.failure or name not in self.runs:
            raise self.failure or ClusterError(f'graphruns "{name}" not found', 404)
        return self.runs[name]

    def list_farms(self):
        if self.farms is None:
            raise ClusterError("farms is forbidden", 403)
        return self.farms
