"""The chart's values and alerts. These need helm and promtool, which come with the cluster."""

import json
import shlex
from pathlib import Path

import pytest
import yaml

from tests.cluster.harness import RELEASE, ROOT, call

CHART = ROOT / "charts/graphfarm"


def rendered(cluster, *values):
    text = cluster.helm("template", RELEASE, CHART, "--set=image.repository=x", *(f"--set={each}" for each in values))
    return {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(text) if each}


def test_the_alerts_fire_when_they_should(testcluster):
    assert "SUCCESS" in call("promtool", "test", "rules", Path(__file__).with_name("alerts.yaml"))


def test_the_default_install_has_the_dashboard_and_needs_no_prometheus(cluster):
    assert "0 chart(s) failed" in cluster.helm("lint", "--strict", CHART)
    assert not {"ServiceMonitor", "PrometheusRule"} & {kind for kind, _ in rendered(cluster)}
    [installed] = cluster.items("configmaps", "-n", RELEASE, "-l", "grafana_dashboard=1")
    assert json.loads(installed["data"]["graphfarm.json"]) == json.loads((CHART / "files/dashboard.json").read_text())


def test_the_prometheus_operator_gets_the_metrics_and_the_same_alerts(cluster):
    values = "serviceMonitor.enabled=true", "prometheusRule.enabled=true", "prometheusRule.stuckAfterSeconds=9000000"
    objects = rendered(cluster, *(f"monitoring.{value}" for value in values))
    monitor, service = objects["ServiceMonitor", RELEASE]["spec"], objects["Service", f"{RELEASE}-metrics"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]
    plain = (CHART / "files/alerts.yaml").read_text()
    wanted = plain.replace("3600 # stuckAfterSeconds", "9000000").replace(" # overdueAfterSeconds", "")
    assert objects["PrometheusRule", RELEASE]["spec"] == yaml.safe_load(wanted)


@pytest.mark.parametrize("value", ["replicas=1", "drone.spoolLimt=1Gi", "droneStartDeadline=soon"])
def test_a_wrong_value_is_refused_by_name(cluster, value):
    with pytest.raises(RuntimeError, match=f"(?s)schema.*{value.partition('=')[0].rpartition('.')[2]}"):
        rendered(cluster, value)


def test_the_packaged_chart_installs_and_its_notes_run_a_graph(cluster, space, tmp_path):
    cluster.helm("package", CHART, "--destination", tmp_path)
    [package] = tmp_path.glob("*.tgz")
    assert "0 chart(s) failed" in cluster.helm("lint", "--strict", package)
    said = cluster.helm("upgrade", RELEASE, package, "--reuse-values", "--wait")
    kubectl = shlex.join([*map(str, cluster.kubectl_command), "-n", space.name])

    call("bash", "-ec", f'kubectl() {{ command {kubectl} "$@"; }}\n{said[said.index("kubectl apply") :]}')

    assert space.status("hello")["phase"] == "Succeeded"
