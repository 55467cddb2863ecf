"""Somebody who has only the role `edit`, in one namespace, and calls the command."""

import json
import os
import subprocess

import yaml

from tests.cluster.graphs import graph
from tests.program import GRAPHFARM


class User:
    def __init__(self, space, folder):
        self.space, self.folder, self.kubeconfig = space, folder, folder / "kubeconfig"
        space.kubectl("create", "serviceaccount", "user")
        space.kubectl("create", "rolebinding", "user", "--clusterrole=edit", f"--serviceaccount={space.name}:user")
        config = json.loads(space.kubectl("config", "view", "--minify", "--flatten", "-o", "json"))
        config["users"][0]["user"] = {"token": space.kubectl("create", "token", "user").strip()}
        config["contexts"][0]["context"]["namespace"] = space.name
        self.kubeconfig.write_text(json.dumps(config))

    def start(self, *arguments, **environment):
        environment = os.environ | {"KUBECONFIG": str(self.kubeconfig)} | environment
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen([GRAPHFARM, *arguments], cwd=self.folder, env=environment, **pipes)

    def __call__(self, *arguments, code=0, **environment):
        process = self.start(*arguments, **environment)
        said, _ = process.communicate(timeout=120)
        assert process.returncode == code, said
        return said

    def file(self, name, *nodes, **spec):
        (self.folder / f"{name}.yaml").write_text(yaml.safe_dump(graph(name, *nodes, farm=self.space.name, **spec)))
        return f"{name}.yaml"

    def submit(self, *arguments, code=0):
        return json.loads(self("submit", *arguments, "-o", "json", code=code))["metadata"]["name"]

    def runs_of(self, name):
        return [run for run in self.space.get("graphruns")["items"] if run["spec"]["graph"] == name]
