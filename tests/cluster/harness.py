"""A cluster with graphfarm installed, for tests and benchmarks. CONTRIBUTING.md says how to choose one."""

import json
import os
import secrets
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import yaml

from tests.waiting import eventually

ROOT = Path(__file__).parents[2]
TESTCLUSTER = Path(__file__).with_name("testcluster") / "testcluster"
TESTCLUSTER_HOME = Path(os.environ.get("TESTCLUSTER_HOME", "/var/lib/testcluster"))
RELEASE = "graphfarm"
DRONES = "app.kubernetes.io/component=drone"
START_DEADLINE = 25


def call(*command, input=None, check=True):
    done = subprocess.run(list(map(str, command)), input=input, capture_output=True, text=True)
    if check and done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))}\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


def resource(kind, name, spec):
    return {"apiVersion": "graphfarm.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}


class Cluster:
    def __init__(self, image, busybox, volumes, context=None):
        self.image, self.busybox, self.volumes, self.is_testcluster = image, busybox, volumes, context is None
        if context:
            self.kubectl_command, self._helm = ["kubectl", "--context", context], ["helm", "--kube-context", context]
        else:
            config = ["--kubeconfig", TESTCLUSTER_HOME / "state/kubeconfig"]
            self.kubectl_command, self._helm = (
                [TESTCLUSTER_HOME / "bin" / tool, *config] for tool in ("kubectl", "helm")
            )
        nodes = self.items("nodes")
        self.servers = sorted(node["metadata"]["name"] for node in nodes if not node["spec"].get("taints"))

    def kubectl(self, *arguments, **options):
        return call(*self.kubectl_command, *arguments, **options)

    def helm(self, *arguments):
        return call(*self._helm, "--namespace", RELEASE, *arguments)

    def as_its_user(self, command):
        """A `graphfarm` command, pointed at this cluster."""
        option, value = self.kubectl_command[1:]
        return [*command, option, value] if option == "--context" else ["env", f"KUBECONFIG={value}", *command]

    def control(self, *arguments, **options):
        assert self.is_testcluster
        return call(TESTCLUSTER, *arguments, **options)

    def get(self, *arguments):
        return json.loads(self.kubectl("get", *arguments, "--ignore-not-found", "-o", "json") or "null")

    def items(self, *arguments):
        return (self.get(*arguments) or {"items": []})["items"]

    def install(self, *settings):
        repository, _, tag = self.image.rpartition(":")
        values = [f"image.repository={repository}", f"image.tag={tag}", f"droneStartDeadline={START_DEADLINE}s"]
        options = [f"--set={value}" for value in (*values, *settings)]
        self.helm("upgrade", "--install", RELEASE, ROOT / "charts/graphfarm", "--create-namespace", "--wait", *options)
        self.await_leader()

    def leader(self):
        lease = self.get("lease", RELEASE, "-n", RELEASE)
        return lease and lease["spec"].get("holderIdentity")

    def metrics(self, pod=None):
        path = f"/api/v1/namespaces/{RELEASE}/pods/{pod or self.leader()}:9090/proxy/metrics"
        return self.kubectl("get", "--raw", path, "--request-timeout=3s", check=False)

    def await_leader(self):
        def is_leading():
            pod = (name := self.leader()) and self.get("pod", name, "-n", RELEASE)
            return pod and "deletionTimestamp" not in pod["metadata"] and "graphfarm_threads_allowed" in self.metrics()

        eventually(is_leading)

    @contextmanager
    def operator_down(self):
        self.kubectl("scale", "deployment", RELEASE, "-n", RELEASE, "--replicas=0")
        eventually(lambda: not self.items("pods", "-n", RELEASE))
        try:
            yield
        finally:
            self.kubectl("scale", "deployment", RELEASE, "-n", RELEASE, "--replicas=2")
            self.await_leader()

    @contextmanager
    def space(self):
        space = Space(self, f"test-{secrets.token_hex(3)}")
        try:
            yield space
        finally:
            self.kubectl("delete", "graphs,graphruns", "--all", "-n", space.name, "--wait=false")
            self.kubectl("delete", "namespaces,farms,persistentvolumes", "-l", f"test={space.name}", "--wait=false")
            shutil.rmtree(space.data, ignore_errors=True)


class Space:
    """A namespace that enforces Pod Security `restricted`, with a claim `data` whose folder is `self.data`."""

    def __init__(self, cluster, name):
        self.cluster, self.name, self.data = cluster, name, cluster.volumes / name
        self.data.mkdir(parents=True)
        self.data.chmod(0o777)
        labels = {"test": name, "pod-security.kubernetes.io/enforce": "restricted"}
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}
        self.apply(namespace, *self.claim("data"))
        self.kubectl("wait", "--for=jsonpath={.status.phase}=Bound", "pvc/data")
        eventually(lambda: self.get("serviceaccount", "default"))

    def claim(self, name, mode="ReadWriteMany"):
        volume = {"name": f"{self.name}-{name}", "labels": {"test": self.name}}
        common = {"accessModes": [mode], "storageClassName": ""}
        stored = {"capacity": {"storage": "1Gi"}, "hostPath": {"path": str(self.data)}}
        wanted = {"resources": {"requests": {"storage": "1Gi"}}, "volumeName": volume["name"]}
        return [
            {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": volume, "spec": common | stored},
            {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": common | wanted},
        ]

    def kubectl(self, *arguments, **options):
        return self.cluster.kubectl("-n", self.name, *arguments, **options)

    def get(self, *arguments):
        return self.cluster.get("-n", self.name, *arguments)

    def apply(self, *resources):
        self.kubectl("apply", "--server-side", "-f", "-", input=yaml.safe_dump_all(resources))

    def farm(self, *threads, **spec):
        """A Farm of this space's own, with so many threads on each server. Returns its name."""
        servers = [{"name": name, "threads": count} for name, count in zip(self.cluster.servers, threads, strict=False)]
        farm = resource("Farm", self.name, {"servers": servers} | spec)
        farm["metadata"]["labels"] = {"test": self.name}
        self.apply(farm)
        return self.name

    def status(self, graph):
        """That of the Graph's last run, or {}."""
        run = (self.get("graph", graph).get("status") or {}).get("lastRun")
        return self.run_status(run) if run else {}

    def run_status(self, run):
        return self.get("graphrun", run).get("status", {})

    def finish(self, graph, timeout=180):
        self.kubectl("wait", "--for=condition=Finished", f"graph/{graph}", f"--timeout={timeout}s")
        return self.status(graph)

    def finish_run(self, run, timeout=180):
        self.kubectl("wait", "--for=condition=Finished", f"graphrun/{run}", f"--timeout={timeout}s")
        return self.run_status(run)

    def drones(self):
        return self.cluster.items("pods", "-n", self.name, "-l", DRONES)

    def litter(self):
        return [pod["metadata"]["name"] for pod in self.drones()] + list(self.data.rglob(".graphfarm"))


@contextmanager
def open_cluster():
    """Never the current kubectl context: one that is named, or else the test cluster."""
    if context := os.environ.get("GRAPHFARM_TEST_CONTEXT"):
        image, volumes = os.environ["GRAPHFARM_TEST_IMAGE"], Path(os.environ["GRAPHFARM_TEST_VOLUMES"])
        cluster = Cluster(image, os.environ.get("GRAPHFARM_TEST_BUSYBOX", "busybox:1.37"), volumes, context)
        cluster.install()
        yield cluster
        return
    image, is_ours = "localhost/graphfarm:dev", not os.environ.get("GRAPHFARM_TEST_REUSE")
    try:
        if is_ours:
            call(TESTCLUSTER, "up")
            call(TESTCLUSTER, "build", image, ROOT)
        cluster = Cluster(image, "localhost/busybox:test", TESTCLUSTER_HOME / "state/volumes")
        cluster.install()
        yield cluster
    finally:
        if is_ours:
            call(TESTCLUSTER, "down")
