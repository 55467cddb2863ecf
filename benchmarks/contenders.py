"""The ways to get a job done: a peer's process, `graphfarm run`, and kubectl."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from itertools import count

import psutil
import yaml

from tests.cluster.harness import ROOT, call
from tests.program import GRAPHFARM
from tests.waiting import eventually

PEERS_PYTHON = os.environ.get("GRAPHFARM_PEERS_PYTHON", ROOT / ".venv-peers/bin/python")
_ONLY_LOOPBACK = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
_QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "SPARK_LOCAL_IP": "127.0.0.1", "AWS_EC2_METADATA_DISABLED": "true"}
_numbers = count()


class Peer:
    """It starts with its first question."""

    def __init__(self, name, data):
        python = sys.executable if name == "duckdb" else PEERS_PYTHON
        self._command = [*_ONLY_LOOPBACK, python, ROOT / f"benchmarks/peers/on_{name}.py", data]
        self._log, self._process = data / f"{name}.log", None

    def ask(self, question):
        if not self._process:
            with self._log.open("w") as log:
                pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
                self._process = psutil.Popen(self._command, text=True, env=os.environ | _QUIET, **pipes)
        print(question, file=self._process.stdin, flush=True)
        assert "@done\n" in self._process.stdout, self._log.read_text()[-3000:]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in (family := [self._process, *self._process.children(recursive=True)]):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(family, timeout=3)


def run_here(manifest, data, *options):
    (file := data / "graph.yaml").write_text(yaml.dump(manifest, Dumper=yaml.CSafeDumper))
    return call(GRAPHFARM, "run", file, *options)


class Kubectl:
    """From the start of `kubectl create` until a watch, which is open already, sees the end."""

    def __init__(self, space):
        self.space = space

    @contextmanager
    def watch(self, path):
        command = [*self.space.cluster.kubectl_command, "get", "--raw", f"{path}?watch=1"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            try:
                yield (json.loads(line)["object"] for line in process.stdout)
            finally:
                process.kill()

    def time_graph(self, board, contender, manifest, **spec):
        manifest = manifest | {"metadata": {"name": f"graph-{next(_numbers)}"}, "spec": manifest["spec"] | spec}
        self._time(board, contender, f"/apis/graphfarm.dev/v1alpha1/namespaces/{self.space.name}/graphs", manifest)
        status = self.space.status(manifest["metadata"]["name"])
        self.space.kubectl("delete", "graph", manifest["metadata"]["name"])
        return status

    def time_empty_pod(self, board):
        security = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}, "runAsNonRoot": True}
        security |= {"runAsUser": 1000, "seccompProfile": {"type": "RuntimeDefault"}}
        container = {"name": "empty", "image": self.space.cluster.busybox, "command": ["true"]}
        spec = {"restartPolicy": "Never", "containers": [container | {"securityContext": security}]}
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": f"empty-{next(_numbers)}"}, "spec": spec}
        self._time(board, "one empty pod", f"/api/v1/namespaces/{self.space.name}/pods", pod)
        self.space.kubectl("delete", "pod", pod["metadata"]["name"])

    def cool_down(self):
        """Returns the name of a Farm like the chart's, once it has no drones."""
        farm = self.space.farm(4, 4, 4)
        eventually(lambda: not self.space.drones())
        return farm

    def keep_warm(self):
        return self.space.farm(4, 4, 4, keepWarm="1h")

    def _time(self, board, contender, path, body):
        with self.watch(path) as objects:
            self.space.kubectl("version")  # takes as long as the watch needs to open
            with board.timing(contender):
                self.space.kubectl("create", "-f", "-", input=json.dumps(body))
                ours = (each for each in objects if each["metadata"]["name"] == body["metadata"]["name"])
                statuses = (each.get("status", {}) for each in ours)
                end = next(each for each in statuses if each.get("phase") in ("Succeeded", "Failed", "Invalid"))
        assert end["phase"] == "Succeeded", end
