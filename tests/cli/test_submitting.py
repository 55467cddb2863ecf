"""Submissions at the same time, to a stand-in for the API server that an operator follows at its own pace."""

import copy
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from graphfarm.client.cluster import Cluster, ClusterError
from graphfarm.client.submitting import submit
from graphfarm.runtime import names


class Server(Cluster):
    def __init__(self):
        self.connection, self.namespace = self, "team"
        self.objects, self._lock, self._versions = {"graphs": {}, "graphruns": {}}, threading.Lock(), count()

    def call(self, method, path, body=None, **query):
        plural, _, name = path.partition("/team/")[2].partition("/")
        time.sleep(random.random() / 500)  # lets the others overtake
        with self._lock:
            if random.random() < 0.3:
                self.operate()
            objects = copy.deepcopy(self.objects) if "dryRun" in query else self.objects
            return copy.deepcopy(self._answer(method, objects[plural], name, copy.deepcopy(body)))

    def operate(self):
        graph, runs = self.objects["graphs"].get("job"), self.objects["graphruns"]
        if graph and "trigger" not in graph["spec"]:
            name = names.on_apply("job", "uid", graph["metadata"]["generation"])
            runs.setdefault(name, {"metadata": {"name": name}, "spec": {"graph": "job"}})
        for run in runs.values():
            run.setdefault("status", {"nodes": graph["spec"]["nodes"]})

    def _answer(self, method, objects, name, body):
        if method == "POST":
            if objects.setdefault(body["metadata"]["name"], body) is not body:
                raise ClusterError("it exists", 409)
            body["metadata"] |= {"uid": "uid", "generation": 1, "resourceVersion": next(self._versions)}
            return body
        if not name:
            return {"items": list(objects.values())}
        if not (found := objects.get(name)):
            raise ClusterError("it does not exist", 404)
        if method == "PATCH":
            changes, metadata = {each["path"].rpartition("/")[2]: each["value"] for each in body}, found["metadata"]
            if changes.get("resourceVersion", metadata["resourceVersion"]) != metadata["resourceVersion"]:
                raise ClusterError("it has been modified", 409)
            metadata["generation"] += found["spec"] != changes["spec"]
            found["spec"] = changes.pop("spec")
            metadata |= changes | {"resourceVersion": next(self._versions)}
        return found


@pytest.mark.parametrize("trigger", [{}, {"trigger": "Manual"}])
@pytest.mark.parametrize("versions", ["abcdef", "aaabbb", "aaaaaa"])
def test_simultaneous_submissions_each_start_one_run_of_their_own_nodes(versions, trigger):
    def submit_version(nodes):
        graph = {"kind": "Graph", "metadata": {"name": "job"}, "spec": {"nodes": nodes} | trigger}
        return submit(server, [graph], {"graph": "job"})

    server = Server()
    with ThreadPoolExecutor(len(versions)) as pool:
        started = list(pool.map(submit_version, versions))
    server.operate()
    ran = {name: run["status"]["nodes"] for name, run in server.objects["graphruns"].items()}
    assert ran == dict(zip(started, versions, strict=True)) and len(ran) == len(versions)
    assert server.objects["graphs"]["job"]["spec"].get("trigger") == trigger.get("trigger")
