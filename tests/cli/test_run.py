import os
import pty
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest

from tests.waiting import eventually

COPY = """
  parameters: [{name: code, default: x}]
  nodes:
    - {name: source, sql: {query: SELECT $code AS code}}
    - {name: save, from: [source], write: {path: out/codes.csv}}
"""
HANG = """
  nodes:
    - name: hang
      python:
        code: |
          import subprocess
          def process():
              yield {"id": [1]}
              child = subprocess.Popen(["sleep", "600"])
              print("at work")
              child.wait()
    - {name: other, sql: {query: SELECT 1 AS id}}
    - {name: both, from: [hang, other], union: {}}
    - {name: save, from: [both], write: {path: out.csv}}
    - {name: save-other, from: [other], write: {path: other.csv}}
"""


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_run_ends_with_rows_times_and_outputs(graphfarm, manifest, tmp_path):
    done = graphfarm("run", manifest(COPY), "-p", "code=a=b")
    assert (done.returncode, done.stderr) == (0, "")
    assert ["save", "Succeeded", "1"] in [line.split()[:3] for line in done.stdout.splitlines()]
    assert "Wrote 1 row to out/codes.csv" in done.stdout
    assert "\x1b" not in done.stdout
    assert (tmp_path / "out/codes.csv").read_text() == "code\na=b\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["job.yaml", "out"]


@pytest.mark.parametrize(
    ("file", "text"), [("p.yaml", "code: 007"), ("p.properties", "\ufeff# note\r\ncode : 007\r\n")]
)
def test_parameter_files_keep_their_text(graphfarm, manifest, tmp_path, file, text):
    (tmp_path / file).write_text(text)
    (tmp_path / "data").mkdir()
    assert graphfarm("run", manifest(COPY), "--parameters", file, "--data", "data").returncode == 0
    assert (tmp_path / "data/out/codes.csv").read_text() == "code\n007\n"


@pytest.mark.parametrize(("value", "cause"), [('"007"', "quotes"), ("007 ", "spaces"), ("\xa0007", "spaces")])
def test_a_property_that_may_not_mean_what_it_says_is_refused(graphfarm, manifest, tmp_path, value, cause):
    (tmp_path / "p.properties").write_text(f"code = {value}")
    done = graphfarm("run", manifest(COPY), "--parameters", "p.properties")
    assert (done.returncode, f"has {cause} around it" in done.stderr) == (2, True)


def test_a_graph_run_in_the_files_gives_the_parameters(graphfarm, manifest, tmp_path):
    (tmp_path / "run.yaml").write_text(
        "apiVersion: graphfarm.dev/v1alpha1\nkind: GraphRun\nmetadata: {name: once}\n"
        "spec: {graph: job, parameters: {code: given}}"
    )
    assert "once succeeded" in graphfarm("run", manifest(COPY), "run.yaml").stdout
    assert (tmp_path / "out/codes.csv").read_text() == "code\ngiven\n"


def test_a_failed_run_exits_1_and_a_wrong_call_2(graphfarm, manifest):
    failed = graphfarm("run", manifest("  nodes: [{name: calls, read: {path: absent.csv}}]"))
    assert (failed.returncode, "node 'calls'" in failed.stderr, "absent.csv" in failed.stderr) == (1, True, True)
    for arguments, words in [(("-p", "cod=1"), "did you mean 'code'"), (("-p", "code"), "NAME=VALUE")]:
        wrong = graphfarm("run", manifest(COPY), *arguments)
        assert (wrong.returncode, words in wrong.stderr) == (2, True)


def test_a_terminal_gets_a_live_table(program, manifest, tmp_path):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([program, "run", manifest(COPY)], cwd=tmp_path, stdout=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    assert process.returncode == 0
    assert b"\x1b[2K" in shown and b"job succeeded" in shown


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_process_and_no_file(program, graphfarm, manifest, tmp_path, number):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([program, "run", manifest(HANG), "--threads=3"], cwd=tmp_path, **pipes) as process:
        assert any("at work" in line for line in process.stdout)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        _, errors = process.communicate()
    assert len(family) >= 4
    eventually(lambda: not any(map(is_alive, family)))
    if number == signal.SIGINT:
        assert (process.returncode, errors) == (1, "job was cancelled: it was interrupted\n")
    else:  # the next run sweeps up
        graphfarm("run", manifest("  nodes: [{name: one, sql: {query: SELECT 1}}]"))
    assert [path.name for path in tmp_path.iterdir()] == ["job.yaml"]


def test_the_runs_of_a_graph_share_its_pointer(graphfarm, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.csv").write_text("id\n1\n")
    head = "apiVersion: graphfarm.dev/v1alpha1\nkind: {}\nmetadata: {{name: {}}}\nspec: "
    nodes = "[{name: a, read: {path: in, incremental: true}}, {name: b, from: [a], write: {path: out.csv}}]"
    runs = [head.format("GraphRun", name) + "{graph: job}" for name in ("first", "second")]
    (tmp_path / "job.yaml").write_text("\n---\n".join([head.format("Graph", "job") + f"{{nodes: {nodes}}}", *runs]))
    assert graphfarm("run", "job.yaml").returncode == 0
    assert (tmp_path / "out.csv").read_text() == "id\n"
