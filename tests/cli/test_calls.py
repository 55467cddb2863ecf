"""What the cluster's commands do before they reach a cluster, and when they lose it."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import click
import pytest
from click.testing import CliRunner

from graphfarm.api.graph import GraphSpec
from graphfarm.api.status import GraphRunStatus
from graphfarm.cli.backfill import each_of
from graphfarm.cli.main import main
from graphfarm.cli.terminal import say_styled, table
from graphfarm.client.cluster import Cluster, ClusterError
from graphfarm.client.runs import bottleneck
from graphfarm.compiler import compile_graph


@pytest.fixture
def answers(tmp_path, monkeypatch):
    """What a stand-in for the API server will say, in turn. It hangs up before the end of a text."""
    script = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = script.pop(0)
            text = body if isinstance(body, str) else json.dumps(body)
            self.send_response(status)
            self.send_header("Content-Length", str(len(text) + isinstance(body, str)))
            self.end_headers()
            self.wfile.write(text.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        config = {
            "current-context": "a",
            "contexts": [{"name": name, "context": {"cluster": "c", "namespace": f"of-{name}"}} for name in "ab"],
            "clusters": [{"name": "c", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
        }
        (tmp_path / "config").write_text(json.dumps(config))
        monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield script
        server.shutdown()


def a_run(uid="1", **status):
    return {"kind": "GraphRun", "metadata": {"name": "run", "uid": uid}, "status": status}


def event(run):
    return json.dumps({"type": "MODIFIED", "object": run}) + "\n"


def test_a_watch_outlasts_a_dropped_connection_and_a_restart(answers):
    runs = [a_run(), a_run(finishedAt="now")]
    answers += [(200, runs[0]), (200, event(runs[1])[:20]), (503, {}), (200, json.loads(event(runs[1])))]
    assert list(Cluster().watch_run("run")) == runs


def test_a_watch_does_not_go_on_with_a_successor_of_the_same_name(answers):
    successor = a_run("2", finishedAt="now")
    answers += [(200, a_run()), (200, json.loads(event(successor))), (200, successor)]
    with pytest.raises(ClusterError, match="has been deleted"):
        list(Cluster().watch_run("run"))


@pytest.mark.parametrize(
    ("arguments", "namespace"),
    [("status", "of-a"), ("status --context b", "of-b"), ("-n x status", "x"), ("--context b status -n y", "y")],
)
def test_the_namespace_is_chosen_as_by_kubectl(answers, arguments, namespace):
    answers.append((200, {"items": []}))
    assert f"no runs in the namespace '{namespace}'" in CliRunner().invoke(main, arguments).output


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("status --kubeconfig absent", "no kubeconfig at absent"),
        ("status --kubeconfig broken", "the kubeconfig is not YAML"),
        ("status --context c", "cannot use the kubeconfig"),
        ("status --watch", "needs the name of a run"),
        ("status ..", "is not a name"),
        ("cp a b", "exactly one of the two"),
        ("cp absent data:", "there is no 'absent'"),
        ("submit absent.yaml", "there is no file"),
        ("submit job.yaml -n other", "one namespace at a time"),
        ("submit job.yaml", "job.yaml:4: node 'calls' (spec.volume)"),
        ("submit job --each day=2027-02-29..2027-03-01", "no date 2027-02-29"),
        ("submit job --each part=2..1", "ends before it starts"),
        ("submit job --each part=1..999999999999", "at most 1,000"),
        ("submit job --each day=2027-01-01..5", "NAME=FIRST..LAST"),
    ],
)
def test_a_wrong_call_exits_2_and_writes_nothing(answers, manifest, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    manifest("  nodes: [{name: calls, read: {path: calls.csv}}]", name="job")
    (file := tmp_path / "job.yaml").write_text(file.read_text().replace("name: job", "name: job, namespace: own"))
    (tmp_path / "broken").write_text("token: [secret")
    answers.append((200, {"items": []}))
    done = CliRunner().invoke(main, arguments)
    assert (done.exit_code, words in done.output, "secret" in done.output) == (2, True, False), done.output


@pytest.mark.parametrize(
    ("span", "values"),
    [("2027-12-31..2028-01-01", "2027-12-31 2028-01-01"), ("-1..1", "-1 0 1"), ("08..10", "08 09 10"), ("0..0", "0")],
)
def test_each_counts_both_ends(span, values):
    assert each_of(f"x={span}") == [{"x": value} for value in values.split()]


def test_the_bottleneck_is_the_last_node_before_which_rows_pile_up():
    code = {"python": {"code": "def process(*inputs): ..."}}
    nodes = [{"name": name, "from": [*source]} | code for source, name in zip(["", *"abc"], "abcd", strict=True)]
    backlogs = {("a", "b"): 90, ("b", "c"): 20, ("c", "d"): 1}
    status = GraphRunStatus(
        nodes=[{"name": name, "phase": "Running"} for name in "abcd"],
        edges=[{"from": f"{a}.out", "to": b, "backlogBytes": size << 20} for (a, b), size in backlogs.items()],
    )
    assert bottleneck(status, compile_graph(GraphSpec.model_validate({"nodes": nodes}), {}, {})).to == "c"


@pytest.mark.parametrize("no_color", ["", "1"])
def test_no_color_takes_the_colours_out(no_color):
    command = click.command()(lambda: say_styled(table([["PHASE"], ["Failed"]], phase=0)))
    assert ("\x1b" in CliRunner().invoke(command, color=True, env={"NO_COLOR": no_color}).output) == (not no_color)


def test_help_and_validate_load_no_heavy_library(manifest, tmp_path):
    def loaded(*arguments):
        command = [sys.executable, "-c", "from graphfarm.cli.main import main; main()", *arguments]
        environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)
        return {line.split()[-1] for line in done.stderr.splitlines()}

    heavy = {"kubernetes", "pyarrow", "grpc", "rich"}
    assert not loaded("--help") & {*heavy, "pydantic", "duckdb"}
    assert not loaded("validate", manifest("  nodes: [{name: one, sql: {query: SELECT 1}}]")) & heavy
