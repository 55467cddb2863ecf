"""A real Prometheus on the test cluster's network, which scrapes the operators."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager

from tests.cluster.harness import RELEASE, ROOT, TESTCLUSTER
from tests.waiting import eventually

_ADDRESS = "127.0.0.1:19090"


class Prometheus:
    def __init__(self, cluster):
        self._cluster, self._started_at = cluster, int(time.time())

    def now(self, query, label):
        """The values by one label."""
        return {each["metric"].get(label): float(each["value"][1]) for each in self._ask("instant", query)}

    def ever(self, query):
        """All values that are numbers, since it started."""
        found = self._ask("range", query, f"--start={self._started_at}", "--step=1s")
        return [float(value) for each in found for _, value in each["values"] if value != "NaN"]

    def _ask(self, kind, query, *options):
        command = "promtool", "query", kind, "-o", "json", *options, f"http://{_ADDRESS}", query
        return json.loads(self._cluster.control("exec", *command, check=False) or "[]")


@contextmanager
def scraping(cluster, folder):
    pods = [pod for pod in cluster.items("pods", "-n", RELEASE) if "deletionTimestamp" not in pod["metadata"]]
    targets = [  # with the labels that service discovery usually adds
        {
            "targets": [f"{pod['status']['podIP']}:9090"],
            "labels": {"namespace": RELEASE, "node": pod["spec"]["nodeName"]},
        }
        for pod in pods
    ]
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(ROOT / "charts/graphfarm/files/alerts.yaml")],
        "scrape_configs": [{"job_name": RELEASE, "static_configs": targets}],
    }
    (folder / "prometheus.yaml").write_text(json.dumps(config))
    options = "--config.file=prometheus.yaml", "--storage.tsdb.path=data", f"--web.listen-address={_ADDRESS}"
    command = [TESTCLUSTER, "exec", "prometheus", "--log.level=warn", *options]
    with subprocess.Popen(command, cwd=folder, start_new_session=True) as process:
        try:
            prometheus = Prometheus(cluster)
            eventually(lambda: prometheus.now("graphfarm_leader == 1", "instance"), every=0.5)
            yield prometheus
        finally:
            os.killpg(process.pid, signal.SIGKILL)
