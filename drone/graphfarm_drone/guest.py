"""Runs a program in a foreign image, which is a second container of the drone's pod and may hold no shell.

The two containers share one folder. An init container fills it (`python -m graphfarm_drone.guest FOLDER`) with a shell,
the libraries that it needs and a job loop, which is then the guest container's command. A job is a subfolder, whose
name the drone writes to the FIFO `jobs`. Each side learns of the other's death from a FIFO that loses its last user.
"""

import errno
import os
import select
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp

from graphfarm_nodes.errors import NodeError

VARIABLE = "GRAPHFARM_GUEST"  # names the shared folder in a drone that has a guest
_JOB_PREFIX = "job-"
_START_SECONDS = 60.0  # covers the kubelet's first waits before it restarts a container
_DIED = "the container of its image ended while the program ran; if it ran out of memory, raise drone.resources"

# Only built-ins of the shell. An argument is read into a variable and quoted, so it is never evaluated.
_LOOP = """\
home=${0%/*}
newline='
'

run() {
    job=$1
    # Opened for writing too, a FIFO does not wait for a writer that may be dead already.
    exec 3<&- 4<>"$job/lifeline" 5<"$job/lifeline" 4<&- 6<>"$job/status" 7<>"$job/stderr"
    set --
    while [ -e "$job/argument$#" ]; do
        argument=
        while IFS= read -r line; do argument=$argument$line$newline; done <"$job/argument$#"
        set -- "$@" "$argument$line"
    done
    (
        exec 2>&7 >&7 <&- 5<&- 6>&- 7>&- </dev/null
        [ -e "$job/uses-stdin" ] && exec <"$job/input"
        [ -e "$job/uses-stdout" ] && exec >"$job/output"
        exec "$home/ld.so" --library-path "$home" "$home/setsid" -- "$@"
    ) &
    program=$!
    { read -r line <&5; kill -s KILL -- "$program" "-$program"; } 6>&- 7>&- 2>/dev/null &
    watcher=$!
    wait "$program"
    code=$?
    kill -s KILL -- "$watcher" "-$program" 2>/dev/null
    echo "$code" >&6
}

trap 'exit 0' TERM INT
exec 3<>"$home/jobs"
while IFS= read -r name <&3; do
    run "$home/$name" &
    jobs >/dev/null
done
"""


def install(home: Path) -> None:
    for name in ("sh", "setsid"):
        program = shutil.which(name)
        assert program, f"the image has no {name}"
        _copy(program, home / name)
        for line in subprocess.run(["ldd", program], capture_output=True, check=True, text=True).stdout.splitlines():
            match line.split():
                case [library, "=>", path, _]:
                    _copy(path, home / library)
                case [loader, _] if loader.startswith("/"):
                    _copy(loader, home / "ld.so")
    (home / "loop.sh").write_text(_LOOP)
    (home / "loop.sh").chmod(0o644)
    (home / "jobs").unlink(missing_ok=True)
    _make_fifo(home / "jobs")


def new_job(home: Path) -> Path:
    """A drone runs one task at a time, so any other job is what a killed worker left."""
    for stale in home.glob(f"{_JOB_PREFIX}*"):
        shutil.rmtree(stale, ignore_errors=True)
    return Path(mkdtemp(prefix=_JOB_PREFIX, dir=home))


def run(job: Path, arguments: Sequence[str], *, stdin: bool, stdout: bool, log: Callable[[bytes], None]) -> int:
    """Returns the exit code. `stdin` and `stdout` say whether the job's files `input` and `output` stand for those."""
    for place, argument in enumerate(arguments):
        (job / f"argument{place}").write_bytes(os.fsencode(argument))
    for name, is_used in (("uses-stdin", stdin), ("uses-stdout", stdout)):
        if is_used:
            (job / name).touch()
    for path in job.iterdir():  # the guest may be another user, and nobody else can see the folder
        path.chmod(0o666)
    with ExitStack() as stack:

        def opened(descriptor: int) -> int:
            stack.callback(os.close, descriptor)
            return descriptor

        opened(os.open(_make_fifo(job / "lifeline"), os.O_RDWR))
        status = opened(os.open(_make_fifo(job / "status"), os.O_RDONLY | os.O_NONBLOCK))
        stderr = opened(os.open(_make_fifo(job / "stderr"), os.O_RDWR | os.O_NONBLOCK))
        job.chmod(0o777)
        jobs = opened(_reach_loop(job.parent / "jobs"))
        try:
            os.write(jobs, f"{job.name}\n".encode())
        except BrokenPipeError:
            raise NodeError(_DIED) from None
        return _wait(jobs, status, stderr, log)


def _reach_loop(jobs: Path) -> int:
    deadline = time.monotonic() + _START_SECONDS
    while time.monotonic() < deadline:
        try:
            return os.open(jobs, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno != errno.ENXIO:  # nobody reads it yet
                raise
        time.sleep(0.02)
    raise NodeError(f"the container of its image did not start within {_START_SECONDS:.0f} s")


def _wait(jobs: int, status: int, stderr: int, log: Callable[[bytes], None]) -> int:
    poller = select.poll()
    poller.register(jobs, select.POLLERR)  # its reader is gone
    poller.register(status, select.POLLIN)
    poller.register(stderr, select.POLLIN)
    while True:
        ready = dict(poller.poll())
        if stderr in ready:
            log(os.read(stderr, 2**16))  # all that a pipe holds
        if status in ready and (code := os.read(status, 16).strip()).isdigit():
            return int(code)
        if status in ready or jobs in ready:
            raise NodeError(_DIED)


def _copy(source: str, target: Path) -> None:
    shutil.copyfile(source, target)
    target.chmod(0o755)


def _make_fifo(path: Path) -> Path:
    os.mkfifo(path)
    path.chmod(0o666)
    return path


if __name__ == "__main__":
    install(Path(sys.argv[1]))
