"""The manual's manifests and commands that need a cluster, pasted into a shell."""

import json
import shutil
from pathlib import Path

import yaml

from tests.cluster.graphs import await_gate, graph, node, run
from tests.cluster.harness import RELEASE, ROOT
from tests.docs.manual import block, command
from tests.docs.reader import GRAPH, Reader, unbilled
from tests.waiting import eventually

CRDS, PACKAGE = command("kubectl apply .* crds/"), command("helm package")
QUICK_START = [*map(command, ["kubectl apply -f examples", "kubectl wait", "kubectl get"])]
UPLOADS, DOWNLOAD = [*map(command, ["graphfarm cp invoices", "graphfarm cp calls"])], command("graphfarm cp data:")
SUBMIT, BACKFILL = command("graphfarm submit .* -p"), command("graphfarm submit .* --each")
LIST, STATUS, UI = command("graphfarm status$"), command(r"graphfarm status \$RUN"), command("graphfarm ui$")
PEEK, VERIFY, RETRY = command(r"graphfarm peek \$RUN"), command("graphfarm verify"), command("graphfarm retry")
LOGS, POD_LOGS = command("graphfarm logs"), command("kubectl logs")
CANCEL, PATCH = command("graphfarm cancel"), command("kubectl patch graphrun")
FARM, RUN, MONITORING = block("graphs.md#farm"), block("graphs.md#graphrun"), block("monitoring.md#monitoring")
SCHEDULED, DATABASE = block("schedules.md#schedules"), block("postgresql.md#postgresql")
HELD = """
import pathlib, time
def process():
    print("at work", flush=True)
    pathlib.Path("held.starts").write_text("x")
    time.sleep(600)
"""


def reader_in(space, folder):
    """Its Graph runs on a farm with warm drones, to save time."""
    config = json.loads(space.kubectl("config", "view", "--minify", "--flatten", "-o", "json"))
    config["contexts"][0]["context"]["namespace"] = space.name
    (folder / "kubeconfig").write_text(json.dumps(config))
    warm = GRAPH | {"spec": GRAPH["spec"] | {"farm": space.farm(1, keepWarm="1m")}}
    programs = Path(shutil.which(space.cluster.kubectl_command[0])).parent
    return Reader(folder, warm, KUBECONFIG=str(folder / "kubeconfig"), PATH=str(programs))


def test_the_manual(cluster, tmp_path):
    with cluster.space() as space:
        reader = reader_in(space, tmp_path)
        package_and_render(reader, cluster)
        for manifest in (FARM, SCHEDULED, DATABASE):
            space.kubectl("create", "--dry-run=server", "-f", "-", input=yaml.safe_dump(manifest))
        assert reader(CRDS, cwd=ROOT).count("serverside-applied") == 3
        with reader.start(" && ".join(QUICK_START), cwd=ROOT) as quick_start:
            reader(" && ".join(UPLOADS))
            assert "Succeeded" in quick_start.stdout.read() and space.status("first")["phase"] == "Succeeded"
        submit_and_look(reader, space)
        follow_and_cancel(reader, space)


def package_and_render(reader, cluster):
    shutil.copytree(ROOT / "charts", reader.folder / "charts")
    reader(PACKAGE)
    (values := reader.folder / "values.yaml").write_text(yaml.safe_dump(MONITORING | {"image": {"repository": "any"}}))
    text = cluster.helm("template", RELEASE, *reader.folder.glob("dist/*.tgz"), "-f", values)
    labelled = [each for each in yaml.safe_load_all(text) if each and "release" in each["metadata"].get("labels", {})]
    assert {each["kind"] for each in labelled} == {"ServiceMonitor", "PrometheusRule"}


def submit_and_look(reader, space):
    report = space.data / "out/unbilled.csv"
    reader(SUBMIT)
    [name] = [each["metadata"]["name"] for each in space.get("graphruns")["items"] if "parameters" in each["spec"]]
    reader(DOWNLOAD)
    assert (reader.folder / "unbilled.csv").read_text() == unbilled(2)
    assert name in reader(LIST) and name in reader.browse(UI, "api/runs")
    assert "out/unbilled.csv" in reader(STATUS, RUN=name)
    assert ["203", "bob", "5"] in [line.split() for line in reader(PEEK, RUN=name).splitlines()]
    assert "none is damaged" in reader(VERIFY, RUN=name)
    report.unlink()
    reader(RETRY, RUN=name)
    assert report.read_text() == unbilled(2)
    assert reader(BACKFILL).count("Succeeded") == 3 and report.read_text() == unbilled(3)


def follow_and_cancel(reader, space):
    """One run holds the farm's only thread, so the manual's GraphRun is still queued when it is cancelled."""
    held = graph("held", node("held", python={"code": HELD}), farm=space.name, trigger="Manual")
    space.apply(held, run("held", "held"))
    await_gate(space, "held")
    eventually(lambda: space.kubectl("get", "pods", "-l", "graphfarm.dev/run=held"))  # a warm drone is relabelled late
    space.apply(RUN)
    reader(PATCH)
    assert space.finish_run(RUN["metadata"]["name"])["phase"] == "Cancelled"
    with reader.start(LOGS, RUN="held") as logs, reader.start(f"exec {POD_LOGS}", RUN="held") as pod_logs:
        try:
            assert logs.stdout.readline() == "[held] at work\n"
            assert any("[held] at work" in line for line in pod_logs.stdout)
        finally:
            pod_logs.terminate()
            reader(CANCEL, RUN="held")
    assert (logs.returncode, space.finish_run("held")["phase"]) == (0, "Cancelled")
