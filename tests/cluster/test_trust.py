"""Creating a Graph is as strong as creating a pod in its namespace, and no stronger."""

import json

import pytest

from tests.cluster.graphs import await_gate, gate, graph, node, numbers, open_gate, query, save
from tests.cluster.harness import RELEASE
from tests.waiting import eventually

# Runs in a drone, and calls the operator under test as that drone could.
CALLER = """
import json, pathlib, grpc
from graphfarm_proto import OPERATOR_HOST, PROTOCOL
from graphfarm_proto.control_pb2 import Hello, Report
from graphfarm_proto.control_pb2_grpc import ControlStub

def process(*, victim):
    link = json.loads(pathlib.Path("/proc/1/cmdline").read_text().split("\\0")[-2])
    credentials = grpc.ssl_channel_credentials(link["authority"].encode())
    channel = grpc.secure_channel(link["operator"], credentials, [("grpc.ssl_target_name_override", OPERATOR_HOST)])
    for token in ("", "made-up", pathlib.Path(link["token_file"]).read_text()):
        orders = ControlStub(channel).Work(iter([Report(hello=Hello(protocol=PROTOCOL, drone=victim, token=token))]))
        yield {"answer": [orders.code().name]}
"""


def test_only_a_drones_own_token_gets_its_tasks(space):
    space.apply(graph("victim", gate("held")))
    await_gate(space, "held")
    victim = [{"name": "victim", "default": space.drones()[0]["metadata"]["name"]}]
    space.apply(graph("caller", node("call", python={"code": CALLER}), save("call"), parameters=victim))
    assert space.finish("caller")["phase"] == "Succeeded"
    assert query("answer", space.data / "call.parquet") == [("PERMISSION_DENIED",)] * 3
    open_gate(space, "held")
    assert space.finish("victim")["nodes"][0]["attempts"] == 1


@pytest.mark.parametrize(
    "drone",
    [
        {"mounts": [{"path": "/host", "hostPath": "/"}]},
        {"securityContext": {"privileged": True}},
        {"envFrom": [{"secretRef": {"name": RELEASE, "namespace": RELEASE}}]},
    ],
)
def test_a_graph_cannot_ask_for_a_host_or_another_namespace(space, drone):
    space.apply(graph("job", numbers("ids", 1), drone=drone))
    space.kubectl("wait", "--for=condition=Valid=False", "graph/job", "--timeout=60s")
    assert "unknown field" in space.get("graph", "job")["status"]["message"]
    assert not space.drones()


def test_a_farm_can_be_closed_to_a_namespace(space):
    space.apply(graph("job", numbers("ids", 1), farm=space.farm(1, namespaces=["billing"])))
    assert f"not open to the namespace '{space.name}'" in space.finish("job")["message"]


def test_secrets_reach_neither_status_nor_logs_and_drones_hold_no_api_token(cluster, space):
    for name in ("one", "all", "file"):
        space.kubectl("create", "secret", "generic", name, f"--from-literal={name.upper()}=hunter2-{name}")
    drone = {
        "env": [{"name": "ONE", "valueFrom": {"secretKeyRef": {"name": "one", "key": "ONE"}}}],
        "envFrom": [{"secretRef": {"name": "all"}}],
        "mounts": [{"path": "/keys", "secret": "file"}],
    }
    code = (
        "import os\ndef process():\n"
        "    told = [os.environ['ONE'], os.environ['ALL'], open('/keys/FILE').read(), os.path.exists('/run/secrets')]\n"
        "    print(told)\n    raise ValueError(told)"
    )
    space.apply(graph("job", node("tell", python={"code": code}), drone=drone, farm=space.farm(1, keepWarm="1h")))
    status = space.finish("job")
    assert "['[secret]', '[secret]', '[secret]', False]" in status["message"]
    drone_name = space.drones()[0]["metadata"]["name"]
    logs = eventually(lambda: space.kubectl("logs", drone_name, check=False))  # its pod's status may lag behind
    logs += cluster.kubectl("logs", "-n", RELEASE, cluster.leader())
    assert "hunter2" not in json.dumps(status) + logs + cluster.metrics() + space.kubectl("get", "events")
    space.farm(1)


def test_the_operator_may_read_no_users_secret(cluster, space):
    account = f"--as=system:serviceaccount:{RELEASE}:{RELEASE}"
    for verb in ("get", "list"):
        assert space.kubectl("auth", "can-i", verb, "secrets", account, check=False).strip() == "no"
