"""Counts live drones from a watch on pods, with no help from the operator."""

import json
import subprocess
import threading
from collections import Counter
from contextlib import contextmanager

from tests.cluster.harness import DRONES


class Census:
    def __init__(self):
        self.live = {}  # the server of each pod
        self.most = Counter()  # at once, by server
        self.most_in_all = 0
        self.seen = {}  # the last state of every pod

    def note(self, kind, pod):
        name = pod["metadata"]["name"]
        self.seen[name] = pod
        if kind == "DELETED" or pod["status"]["phase"] in ("Succeeded", "Failed"):
            self.live.pop(name, None)
        elif not pod["spec"].get("schedulingGates"):
            terms = pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
            self.live[name] = terms["nodeSelectorTerms"][0]["matchFields"][0]["values"][0]
        self.most |= Counter(self.live.values())
        self.most_in_all = max(self.most_in_all, len(self.live))


@contextmanager
def census(space):
    """When the API server has been away, it goes on from the version that it saw last, or else lists afresh."""
    result, done, watches = Census(), threading.Event(), []
    path = f"/api/v1/namespaces/{space.name}/pods?labelSelector={DRONES}"

    def list_pods():
        if not (text := space.kubectl("get", "--raw", path, check=False)):
            return None
        listed = json.loads(text)
        result.live.clear()
        for pod in listed["items"]:
            result.note("ADDED", pod)
        return listed["metadata"]["resourceVersion"]

    def follow(version):
        while not done.is_set():
            if version := version or list_pods():
                command = [*space.cluster.kubectl_command, "get", "--raw", f"{path}&watch=1&resourceVersion={version}"]
                with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as watch:
                    watches.append(watch)
                    if done.is_set():
                        watch.kill()
                    for event in (json.loads(line) for line in watch.stdout if line.endswith(b"\n")):
                        version = event["object"]["metadata"].get("resourceVersion")
                        if event["type"] != "ERROR":
                            result.note(event["type"], event["object"])
            done.wait(0.5)

    thread = threading.Thread(target=follow, args=(list_pods(),), daemon=True)
    thread.start()
    try:
        yield result
    finally:
        done.set()
        for watch in watches:
            watch.kill()
        thread.join()
