"""Each command, from launch to exit, on a run of few rows and on one of many."""

import yaml

from benchmarks.measuring import Scoreboard, verdict
from tests.cluster.graphs import graph, node, save
from tests.cluster.harness import ROOT, call
from tests.program import GRAPHFARM

_QUICK = ("--help", "validate")


def commands(kubectl, rounds):
    space, example = kubectl.space, ROOT / "examples/billing/reconcile.yaml"
    board, farm = Scoreboard("Commands, with warm drones and a warm pod on the volume"), kubectl.keep_warm()

    def timed(name, *arguments):
        with board.timing(name):
            return call(*space.cluster.as_its_user([GRAPHFARM, "-n", space.name, *arguments]))

    for _ in range(3 * rounds):
        timed("--help", "--help")
        timed("validate", "validate", example)
        timed("plan", "plan", example)
    for rows in (1000, 10_000_000):
        rows_node = node(
            "rows", sql={"query": f"SELECT range AS id, md5(id::TEXT) AS note FROM range({rows})"}, keep=True
        )
        (file := space.data / "commands.yaml").write_text(
            yaml.safe_dump(graph("commands", rows_node, save("rows"), farm=farm))
        )
        for _ in range(rounds):
            timed(f"submit --watch, {rows:,} rows", "submit", file, "--watch")
            run = space.get("graph", "commands")["status"]["lastRun"]
            for command in (["status"], ["logs"], ["peek", "rows"], ["verify"], ["retry", "--watch"], ["cancel"]):
                timed(f"{command[0]}, {rows:,} rows", command[0], run, *command[1:])
            timed(f"cp out, {rows:,} rows", "cp", "data:rows.parquet", copy := space.data / "copy.parquet")
            timed(f"cp in, {rows:,} rows", "cp", copy, "data:back.parquet")
            assert (space.data / "back.parquet").read_bytes() == (space.data / "rows.parquet").read_bytes()
    board.show()
    for name in _QUICK:
        verdict(f"{name}, in seconds", board[name], at_most=0.4)
