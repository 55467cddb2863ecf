"""Every command, as a user who has only the role `edit`, in one namespace. The tests share it, and its warm drones."""

import json
import os
import random

import pytest

from graphfarm.client.cluster import Cluster, ClusterError
from graphfarm.client.kept import read_kept
from tests.cluster.graphs import await_gate, gate, node, numbers, open_gate, query, save
from tests.cluster.user import User
from tests.waiting import eventually

DAY = [{"name": "day", "default": "none"}]
PORTERS = "app.kubernetes.io/component=porter"
TALK = """
import pathlib, time
def process(*, day):
    print("before", day, "\\x1b[31m")
    while day == "held" and not pathlib.Path("talk.open").exists():
        time.sleep(0.05)
    print("after", day)
    assert day != "bad", "a bad day"
    return {"id": [1]}
"""


@pytest.fixture(scope="module")
def user(cluster, tmp_path_factory):
    with cluster.space() as space:
        space.farm(2, keepWarm="5m")
        space.apply(*space.claim("once", "ReadWriteOnce"))  # it can take many seconds to bind
        yield User(space, tmp_path_factory.mktemp("user"))


def talk(user, name):
    return user.file(name, node("talk", python={"code": TALK}), save("talk", f"{name}.parquet"), parameters=DAY)


def test_cp_works_before_there_is_a_graph_and_leaves_nothing_by_halves(user):
    data, content = user.space.data, random.Random(0).randbytes(3_000_000)
    (user.folder / "drop/empty").mkdir(parents=True)
    (user.folder / "drop/große $(x).bin").write_bytes(content)
    assert "Copied 1 file, 2.9 MiB" in user("cp", "drop", "data:in/")
    assert (data / "in/drop/große $(x).bin").read_bytes() == content
    assert (data / "in/drop/empty").stat().st_uid == 65532
    user("cp", "data:in/drop", "back")
    assert (user.folder / "back/große $(x).bin").read_bytes() == content and (user.folder / "back/empty").is_dir()

    assert "leads out of" in user("cp", "drop", "data:../tmp/x", code=2)
    assert "there is no 'absent'" in user("cp", "data:absent", "x", code=2)
    os.mkfifo(user.folder / "drop/last")
    assert "neither a file nor a folder" in user("cp", "drop", "data:half", code=2)
    eventually(lambda: [path.name for path in data.iterdir()] == ["in"])
    assert not user.space.get("graphs") and not user.space.drones()
    assert len(user.space.get("pods", "-l", PORTERS)["items"]) == 1


def test_submitting_a_file_starts_one_run_and_applying_still_starts_another(user):
    def days(count):
        nodes = node("day", sql={"query": f"SELECT $day AS day FROM range({count})"}), save("day", "${day}.parquet")
        return user.file("days", *nodes, parameters=DAY)

    def days_run():
        def is_settled():
            found = user.space.get("graph", "days")
            return found["status"]["observedGeneration"] == found["metadata"]["generation"]

        eventually(is_settled)
        return sorted(run["spec"].get("parameters", {}).get("day", "none") for run in user.runs_of("days"))

    assert "Wrote 1 row to a.parquet" in user("submit", days(1), "-p", "day=a", "--watch")
    assert days_run() == ["a"]
    said = user("submit", days(2), "--each", "day=2028-02-28..2028-03-01", "--watch")
    assert days_run() == ["2028-02-28", "2028-02-29", "2028-03-01", "a"] and said.count("Succeeded") == 3
    assert query("day", user.space.data / "2028-02-29.parquet") == [("2028-02-29",)] * 2
    assert "did you mean 'day'" in user("submit", "days", "-p", "dya=1", code=2)
    user("submit", "days", "-p", "day=b")
    user.space.kubectl("apply", "-f", user.folder / days(3))
    assert days_run()[3:] == ["a", "b", "none"]


def test_simultaneous_submissions_of_one_name_each_run_their_own_nodes(user):
    def version(value):
        file = user.file(
            "same", node("id", sql={"query": f"SELECT {value} AS id"}), save("id", "same${day}.parquet"), parameters=DAY
        )
        return (user.folder / file).rename(user.folder / f"same{value}.yaml")

    files = [version(value) for value in range(3)]
    for process in [user.start("submit", file, "-p", f"day={value}", "--watch") for value, file in enumerate(files)]:
        said, _ = process.communicate(timeout=120)
        assert process.returncode == 0, said
    assert [query("id", user.space.data / f"same{value}.parquet") for value in range(3)] == [[(0,)], [(1,)], [(2,)]]
    assert len(user.runs_of("same")) == 3 and "trigger" not in user.space.get("graph", "same")["spec"]


def test_a_failed_run_says_what_and_why_and_keeps_its_log(user):
    said = user("submit", talk(user, "bad"), "-p", "day=bad", "--watch", code=1)
    [name] = [run["metadata"]["name"] for run in user.runs_of("bad")]
    assert "after bad" in said and "a bad day" in said.splitlines()[-1] and "\x1b" not in said
    assert [name, "bad", "Failed"] in [line.split()[:3] for line in user("status").splitlines()]
    assert user("logs", name).count("[talk] after bad") == 1
    user.space.kubectl("delete", "pods", "-l", "app.kubernetes.io/component=drone")
    assert user("logs", name, "talk").startswith("[talk] before bad \\x1b[31m\n[talk] after bad\n")
    assert "did you mean 'talk'" in user("logs", name, "tolk", code=2)


def test_logs_are_live(user):
    name = user.submit(talk(user, "live"), "-p", "day=held")
    with user.start("logs", name, "-f") as following:
        assert following.stdout.readline().startswith("[talk] before held")
        open_gate(user.space, "talk")
        assert (following.stdout.read(), following.wait()) == ("[talk] after held\n", 0)


def test_a_warm_drone_keeps_the_logs_of_its_runs_apart(user):
    names = {day: user.submit(talk(user, "warm"), "-p", f"day={day}", "--watch") for day in ("one", "two")}
    for day, name in names.items():
        assert [line.split()[:3] for line in user("logs", name).splitlines()] == [
            ["[talk]", "before", day],
            ["[talk]", "after", day],
        ]


def test_status_marks_the_bottleneck_and_cancel_ends_the_watch(user):
    name = user.submit(user.file("slow", numbers("many", 3_000_000), gate("held", "many"), save("held")))
    with user.start("status", name, "--watch") as watching:
        await_gate(user.space, "held")
        [line] = eventually(lambda: [line for line in user("status", name).splitlines() if "bottleneck" in line])
        assert line.split()[:2] == ["many.out", "held"] and "MiB" in line
        assert "has not finished" in user("verify", name, code=2)
        user("cancel", f"graphrun.graphfarm.dev/{name}")
        said = watching.stdout.read()
    assert (watching.returncode, "held: Running" in said, said.splitlines()[-1][:9]) == (1, True, "Cancelled")


def test_peek_verify_and_retry(user):
    odd = node("odd", "all", filter={"where": "id % 2 = 1"}, keep=True)
    name = user.submit(user.file("kept", numbers("all", 1_000_001), odd, save("odd")), "--watch")
    shown = json.loads(user("peek", name, "odd.rejects", "--rows=2", "-o", "json"))
    assert (shown["rows"], shown["rowCount"]) == ([{"id": 0}, {"id": 2}], 500_001)
    assert "kept no output 'all'" in user("peek", name, "all", code=2)
    cluster = Cluster(kubeconfig=user.kubeconfig)
    assert sorted(read_kept(cluster, cluster.get_run(name), "odd")["id"].to_pylist()) == list(range(1, 1_000_001, 2))

    assert "3 outputs, and none is damaged" in user("verify", name)
    (user.space.data / "odd.parquet").write_bytes(b"damaged")
    assert f"graphfarm retry {name}" in user("verify", name, code=1)
    assert len(user.runs_of("kept")) == 1
    user("retry", name, "--watch")
    assert query("count(*)", user.space.data / "odd.parquet") == [(500_000,)]


def test_rights_end_at_the_namespace_and_runs_complete(user):
    assert "forbidden" in user("-n", "default", "status", code=2)
    with pytest.raises(ClusterError, match="forbidden"):
        Cluster(kubeconfig=user.kubeconfig).list_farms()
    name = user.submit(user.file("named", numbers("one", 1)))
    words = {"_GRAPHFARM_COMPLETE": "bash_complete", "COMP_WORDS": "graphfarm logs named", "COMP_CWORD": "2"}
    assert user(**words) == f"plain,{name}\n"


def test_the_porter_joins_the_users_of_a_claim_and_goes_by_itself(user, cluster):
    space, server = user.space, cluster.servers[-1]
    container = {
        "name": "holder",
        "image": cluster.image,
        "command": ["sh", "-c", "graphfarm status -o json > /data/seen.new && mv /data/seen.new /data/seen; sleep 600"],
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    spec = {
        "nodeName": server,
        "serviceAccountName": "user",
        "terminationGracePeriodSeconds": 0,
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [container],
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "once"}}],
    }
    space.kubectl("wait", "--for=jsonpath={.status.phase}=Bound", "pvc/once")
    space.apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "holder"}, "spec": spec})
    eventually((space.data / "seen").exists)  # in a pod, the command takes its service account
    user("cp", "once:seen", ".")
    assert json.loads((user.folder / "seen").read_text())["kind"] == "List"

    def porters():
        pods = space.cluster.items("pods", "-n", space.name, "-l", PORTERS)
        return [pod for pod in pods if pod["spec"]["volumes"][0]["persistentVolumeClaim"]["claimName"] == "once"]

    [porter] = porters()
    assert (porter["spec"]["nodeName"], porter["spec"]["automountServiceAccountToken"]) == (server, False)
    eventually(lambda: not porters() and not space.get("job", porter["metadata"]["ownerReferences"][0]["name"]))
