"""The job loop of a foreign image, as a plain local process."""

import os
import select
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import pytest

from graphfarm_drone import guest
from graphfarm_drone.stage import StepError
from graphfarm_nodes.errors import NodeError
from tests.nodes.stages import run_node

PATIENCE = 30  # seconds, after which a test fails where it would hang


@pytest.fixture
def home(tmp_path: Path) -> Path:
    (tmp_path / "guest").mkdir()
    subprocess.run([sys.executable, "-m", "graphfarm_drone.guest", tmp_path / "guest"], check=True)
    return tmp_path / "guest"


@pytest.fixture
def loop(home: Path) -> Iterator[subprocess.Popen[bytes]]:
    """With an empty PATH, as in an image that has no tools."""
    command = [home / "ld.so", "--library-path", home, home / "sh", home / "loop.sh"]
    with subprocess.Popen(command, env={"PATH": "/nowhere", "WHERE": "guest"}) as process:
        yield process
        process.kill()


def run(home: Path, arguments: Sequence[str], records: bytes = b"") -> tuple[int, bytes, bytes]:
    job, log = guest.new_job(home), bytearray()
    (job / "input").write_bytes(records)
    code = guest.run(job, arguments, stdin=True, stdout=True, log=log.extend)
    return code, (job / "output").read_bytes(), bytes(log)


@pytest.mark.usefixtures("loop")
def test_runs_job_after_job(home: Path) -> None:
    assert run(home, ["/bin/cat"], b"a\n1\n") == (0, b"a\n1\n", b"")
    assert run(home, ["/bin/sh", "-c", "echo $WHERE; echo sorry >&2; exit 3"]) == (3, b"guest\n", b"sorry\n")
    code, _, log = run(home, ["missing"])
    assert code == 127
    assert b"missing" in log
    assert len(list(home.glob("job-*"))) == 1


@pytest.mark.usefixtures("loop")
def test_arguments_stay_text(home: Path) -> None:
    texts = ["", " two  words ", "$(exit 1) `id` $HOME", "*", "a\\nb\\", "\nlines\n\n", "'\"", "-n", "Á€È\x01\x7f", ";"]

    _, output, _ = run(home, ["/usr/bin/printf", "%s\\0", *texts])

    assert output.decode().split("\0")[:-1] == texts


@pytest.mark.usefixtures("loop")
def test_a_long_log_arrives_whole(home: Path) -> None:
    _, _, log = run(home, ["/bin/sh", "-c", "/usr/bin/seq 100000 >&2"])

    assert log.split() == [b"%d" % number for number in range(1, 100_001)]


@pytest.mark.usefixtures("loop")
def test_a_job_and_its_children_die_with_the_worker(home: Path) -> None:
    script = (
        "import os, pathlib, sys; from graphfarm_drone import guest\n"
        "job = guest.new_job(pathlib.Path(sys.argv[1]))\n"
        "command = ['/bin/sh', '-c', '/bin/sleep 600 & echo $$ $! >&2; wait']\n"
        "guest.run(job, command, stdin=False, stdout=False, log=lambda text: os.write(1, text))"
    )
    with subprocess.Popen([sys.executable, "-c", script, home], stdout=subprocess.PIPE) as worker:
        assert worker.stdout
        processes = [os.pidfd_open(int(pid)) for pid in worker.stdout.readline().split()]
        worker.kill()

    assert [select.select([process], [], [], PATIENCE)[0] for process in processes] == [[processes[0]], [processes[1]]]
    assert run(home, ["/bin/true"])[0] == 0


def test_a_guest_that_dies_fails_the_job(home: Path, loop: subprocess.Popen[bytes]) -> None:
    command = ["/bin/sh", "-c", "echo started >&2; /bin/sleep 600"]

    with pytest.raises(NodeError, match="the container of its image ended"):
        guest.run(guest.new_job(home), command, stdin=False, stdout=False, log=lambda _: loop.kill())


def test_the_loop_ends_on_sigterm(home: Path, loop: subprocess.Popen[bytes]) -> None:
    run(home, ["/bin/true"])

    loop.send_signal(signal.SIGTERM)

    assert loop.wait(PATIENCE) == 0


@pytest.mark.usefixtures("loop")
def test_an_exec_node_with_an_image_runs_in_the_guest(home: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv(guest.VARIABLE, str(home))
    rows = run_node(home.parent, {"sql": {"query": "SELECT 'host' AS place"}})
    command = ["/bin/sh", "-c", '/bin/sed "s/host/$WHERE/" "$0" >"$1"', "${input}", "${output}"]

    result = run_node(home.parent, {"exec": {"image": "any", "command": command}}, [rows])

    assert result.open().read_all().to_pylist() == [{"place": "guest"}]
    assert not list(home.glob("job-*"))


@pytest.mark.usefixtures("loop")
def test_a_guest_cannot_link_its_output_to_a_file_of_the_drone(home: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv(guest.VARIABLE, str(home))
    (home.parent / "private").write_text("word\nsecret\n")
    command = ["/bin/ln", "-sf", str(home.parent / "private"), "${output}"]

    with pytest.raises(StepError, match="must leave a plain file"):
        run_node(home.parent, {"exec": {"image": "any", "command": command}})
