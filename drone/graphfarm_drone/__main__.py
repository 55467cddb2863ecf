"""Usage: python -m graphfarm_drone WORK HOST PORT [LINK]

WORK is a folder of the drone's own, and it serves spools at HOST:PORT. LINK says in JSON how to reach the operator.
Without it, that comes as a line on standard input, so that a drone can load its libraries before there is an operator.
"""

import json
import os
import shutil
import signal
import sys
import traceback
from pathlib import Path
from typing import NoReturn

from graphfarm_drone import forks


def main(work: str, host: str, port: str, link: str | None = None) -> NoReturn:
    os.environ |= {"TMPDIR": work, "PYTHONUNBUFFERED": "1", "GRPC_ENABLE_FORK_SUPPORT": "0", "GRPC_VERBOSITY": "NONE"}
    forks.warm_up()

    from graphfarm_drone.link import Link
    from graphfarm_drone.supervisor import Supervisor

    supervisor = Supervisor(Path(work), host, int(port))

    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    status = 1
    try:
        settings = link or sys.stdin.readline()
        problem = Link(**json.loads(settings)).serve(supervisor) if settings else None
        status = 1 if problem else 0
        print(problem or "Done", file=sys.stderr)
    except Exception:
        traceback.print_exc()
    finally:
        supervisor.kill_worker()
        shutil.rmtree(work, ignore_errors=True)
        os._exit(status)  # no thread or library may hold up a drone, which holds a thread of the farm


if __name__ == "__main__":
    main(*sys.argv[1:])
