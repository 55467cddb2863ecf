"""The nightly example, with real S3, PostgreSQL and a webhook on the cluster's network, through three bad nights."""

import ctypes
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import deltalake
import psutil
import pytest
import yaml

from tests.cluster.graphs import graph, node, node_of, numbers, run
from tests.cluster.harness import RELEASE, ROOT, TESTCLUSTER
from tests.servers.postgres import postgres_server
from tests.servers.s3 import s3_server
from tests.servers.webhook import webhook_server
from tests.waiting import eventually

ADDRESS, INSIDE = "10.213.0.1", (TESTCLUSTER, "exec")
DROPS = {  # each night's file, whose name does not sort after those before it
    "m.csv": [(1, 1, "10.00"), (2, 2, "19.99"), (3, 9, "5.00")],
    "z.csv": [(2, 2, "20.00"), (3, 9, "5.00"), (4, 3, "31.00")],
    "a.csv": [(5, 3, "30.00"), (6, 8, "0.10")],
}
LEDGER = [
    (1, "ann", Decimal("10.00"), "paid"),
    (2, "bob", Decimal("20.00"), "paid"),
    (3, None, Decimal("5.00"), "unknown"),
    (4, "cy", Decimal("31.00"), "differs"),
    (5, "cy", Decimal("30.00"), "paid"),
    (6, None, Decimal("0.10"), "unknown"),
]
ANNOUNCED = [[(2, "differs"), (3, "unknown")], [(4, "differs")], [(6, "unknown")]]
TABLES = """
CREATE TABLE invoices (invoice_id int, customer text, due numeric(9, 2), issued date);
INSERT INTO invoices VALUES (1, 'ann', 10, '2027-01-01'), (2, 'bob', 20, '2027-01-01'), (3, 'cy', 30, '2027-01-02');
CREATE TABLE audit (payment_id int, customer text, amount numeric, verdict text);
CREATE TABLE verdicts (payment_id int PRIMARY KEY, amount numeric(9, 2), verdict text);
CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN PERFORM pg_advisory_xact_lock_shared(hashtext(TG_TABLE_NAME)); RETURN NEW; END';
CREATE TRIGGER pause BEFORE INSERT ON audit FOR EACH ROW EXECUTE FUNCTION pause();
CREATE TRIGGER pause BEFORE INSERT ON verdicts FOR EACH ROW EXECUTE FUNCTION pause();
"""


class Nights:
    def __init__(self, space, s3, postgres, webhook):
        self.space, self.cluster, self.s3, self.postgres, self.webhook = space, space.cluster, s3, postgres, webhook
        self.run = None

    def begin(self, day, file=None):
        if file:
            lines = ["payment_id,invoice_id,amount", *(",".join(map(str, row)) for row in DROPS[file])]
            self.s3.client.put_object(Bucket=self.s3.bucket, Key=f"drops/{file}", Body="\n".join(lines))
        self.run = f"night-{day}"
        self.space.apply(run(self.run, "nightly", parameters={"day": f"2027-01-0{day}", "bucket": self.s3.bucket}))

    def finish(self):
        status = self.space.finish_run(self.run)
        assert status["phase"] == "Succeeded", status["message"]
        return status

    def wait(self, condition):
        def holds():
            assert (status := self.space.run_status(self.run)).get("phase") != "Failed", status["message"]
            return condition()

        eventually(holds)

    def freeze_operator(self):
        """So that it never hears of the commit that is under way."""
        self.cluster.control("signal", "SIGSTOP", RELEASE, self.cluster.leader())

    def kill(self):
        """The operator and the run's drones. Removing the dead one's Lease saves waiting for its end."""
        self.cluster.control("signal", "SIGKILL", RELEASE, leader := self.cluster.leader())
        self.cluster.kubectl("delete", "pod", leader, "-n", RELEASE, "--wait=false")
        for pod in self.space.drones():
            if pod["metadata"]["labels"].get("graphfarm.dev/run") == self.run:
                self.cluster.control("signal", "SIGKILL", self.space.name, pod["metadata"]["name"], check=False)
        if self.cluster.leader() == leader:
            self.cluster.kubectl("delete", "lease", RELEASE, "-n", RELEASE)
        self.cluster.await_leader()

    @contextmanager
    def holding(self, table):
        """A commit to it stops at its first row."""
        with subprocess.Popen(self.postgres.psql, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as psql:
            print(f"SELECT pg_advisory_lock(hashtext('{table}'));", file=psql.stdin, flush=True)
            psql.stdout.readline()
            yield

    def await_held_commit(self):
        self.wait(lambda: self.postgres.sql("SELECT pid FROM pg_locks WHERE mode = 'ShareLock' AND NOT granted"))

    def end_held_commit(self):
        """The server would notice that its client has gone only when it got on."""
        self.postgres.sql(
            "SELECT pg_terminate_backend(pid, 9000) FROM pg_locks WHERE mode = 'ShareLock' AND NOT granted"
        )

    def objects(self, prefix):
        listed = self.s3.client.list_objects_v2(Bucket=self.s3.bucket, Prefix=prefix)
        return [each["Key"] for each in listed.get("Contents", ())]

    def ledger(self, folder):
        for key in self.objects("ledger/"):
            (folder / key).parent.mkdir(parents=True, exist_ok=True)
            self.s3.client.download_file(self.s3.bucket, key, str(folder / key))
        table = deltalake.DeltaTable(folder / "ledger")
        return table.version(), sorted(
            tuple(row.values()) for row in table.to_pyarrow_table(engine="datafusion").to_pylist()
        )

    def announced(self):
        """As a receiver has them that goes by the idempotency key."""
        batches = {request.key: request.body["rows"] for request in self.webhook.requests if request.status == 200}
        return [[(row["payment_id"], row["verdict"]) for row in rows] for rows in batches.values()]


def _inside(stack, manager):
    """Enters it on the cluster's network. A thread can be in a network namespace of its own."""

    def enter():
        with Path("/run/netns/testcluster-control").open() as namespace:
            assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0
        return stack.enter_context(manager)

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(enter).result()


@pytest.fixture
def nights(testcluster, space):
    with ExitStack() as stack:
        s3, postgres = (stack.enter_context(server(ADDRESS, INSIDE)) for server in (s3_server, postgres_server))
        webhook = _inside(stack, webhook_server(ADDRESS))
        postgres.sql(TABLES)
        variables = s3.env | {"DATABASE_URL": postgres.url, "WEBHOOK_URL": webhook.url}
        space.apply({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "nightly"}, "stringData": variables})
        yield Nights(space, s3, postgres, webhook)


def example(*, with_audit):
    """The audit appends, so it would show a commit that was repeated or a file that was read twice."""
    manifest = yaml.safe_load((ROOT / "examples/nightly/nightly.yaml").read_text())
    manifest["spec"]["schedule"]["suspend"] = True
    if with_audit:
        write = {"database": {"urlEnv": "DATABASE_URL"}, "table": "audit", "mode": "append"}
        manifest["spec"]["nodes"].append(node("audit", "judged", write=write))
        node_of(manifest["spec"], "ledger")["after"] = ["audit"]
    return manifest


def test_three_nights_with_kills_around_each_commit_end_as_undisturbed_ones_and_a_replay_is_harmless(nights, tmp_path):
    space, postgres, webhook = nights.space, nights.postgres, nights.webhook
    [weed] = [child for child in psutil.Process().children(recursive=True) if child.name() == "weed"]
    clock = graph("clock", numbers("ids", 1), schedule={"cron": "* * * * *"}, history={"succeeded": 100})
    space.apply(example(with_audit=True), clock)

    with nights.holding("audit"):
        nights.begin(1, "m.csv")
        nights.await_held_commit()
        nights.kill()  # in the middle of the append
        nights.end_held_commit()
        nights.await_held_commit()
        nights.freeze_operator()
    nights.wait(lambda: postgres.sql("SELECT count(*) FROM audit") != "0")
    nights.kill()  # after it, and before the merge
    nights.finish()

    with nights.holding("verdicts"):
        with nights.holding("audit"):
            nights.begin(2, "z.csv")
            nights.await_held_commit()
            weed.suspend()
        nights.wait(lambda: node_of(space.run_status(nights.run), "audit")["phase"] == "Succeeded")
        nights.freeze_operator()
        weed.resume()
        nights.wait(lambda: nights.objects(f"ledger/_delta_log/{1:020}.json"))
        nights.kill()  # after the merge
        nights.await_held_commit()
        nights.freeze_operator()
    nights.wait(lambda: postgres.sql("SELECT count(*) FROM verdicts") == "4")
    nights.kill()  # after the upsert, and before the announcement
    nights.finish()

    webhook.status, heard = 503, len(webhook.requests)
    nights.begin(3, "a.csv")
    nights.wait(lambda: len(webhook.requests) > heard)
    nights.freeze_operator()
    webhook.status = 200
    nights.wait(lambda: len(nights.announced()) == 3)
    nights.kill()  # after the announcement, and before the pointers
    nights.finish()

    def state(folder):
        return nights.ledger(tmp_path / folder), postgres.rows("SELECT * FROM verdicts ORDER BY 1"), nights.announced()

    expected = (2, LEDGER), [(str(id), str(amount), verdict) for id, _, amount, verdict in LEDGER], ANNOUNCED
    assert state("nights") == expected
    audited = sorted(str(row[0]) for rows in DROPS.values() for row in rows)
    assert postgres.sql("SELECT payment_id FROM audit ORDER BY 1").split() == audited

    heard = len(webhook.requests)
    nights.begin(4)
    assert node_of(nights.finish(), "ledger")["rows"] == 0, "the pointer has every file"
    shutil.rmtree(space.data / ".graphfarm-state")
    space.apply(example(with_audit=False))
    nights.begin(5)
    assert node_of(nights.finish(), "ledger")["rows"] == len(LEDGER)
    assert (state("replay"), len(webhook.requests)) == (expected, heard)
    assert {key.partition("/")[0] for key in nights.objects("")} == {"drops", "ledger"}
    assert_one_run_a_minute(space)


def assert_one_run_a_minute(space):
    """Of the Graph `clock`, through all those operators."""
    eventually(lambda: space.get("graph", "clock")["status"].get("lastSuccessAt"))
    found = space.get("graph", "clock")
    tick = datetime.fromisoformat(found["metadata"]["creationTimestamp"]).replace(second=0) + timedelta(minutes=1)
    ticks = range((datetime.fromisoformat(found["status"]["lastTick"]) - tick) // timedelta(minutes=1) + 1)
    runs = space.cluster.items("graphruns", "-n", space.name, "-l", "graphfarm.dev/graph=clock")
    expected = [f"clock-{tick + timedelta(minutes=at):%Y%m%d-%H%M}" for at in ticks]
    assert [each["metadata"]["name"] for each in runs][: len(expected)] == expected
    space.kubectl("delete", "graph", "clock")


def test_after_an_outage_only_the_latest_tick_is_made_up_with_its_own_parameters(space):
    due = (datetime.now(UTC) - timedelta(hours=1)).replace(second=0, microsecond=0)
    schedule = {"cron": f"{due:%M %H} * * *", "parameters": [{"name": "day", "daysBefore": 1}]}
    space.apply(graph("daily", numbers("ids", 1), schedule=schedule, parameters=[{"name": "day"}]))
    eventually(lambda: space.get("graph", "daily").get("status", {}).get("nextTick"))
    assert not space.cluster.items("graphruns", "-n", space.name)

    outage = yaml.safe_dump({"status": {"nextTick": f"{due - timedelta(days=3):%Y-%m-%dT%H:%M:%SZ}"}})
    space.kubectl("patch", "graph", "daily", "--subresource=status", "--type=merge", "-p", outage)
    assert space.finish("daily")["phase"] == "Succeeded"
    [made] = space.cluster.items("graphruns", "-n", space.name)
    assert made["spec"]["parameters"] == {"day": f"{due - timedelta(days=1):%Y-%m-%d}"}
    status = space.get("graph", "daily")["status"]
    assert (datetime.fromisoformat(status["nextTick"]), status.get("owedSince")) == (due + timedelta(days=1), None)
