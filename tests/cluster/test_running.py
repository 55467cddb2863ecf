"""Graphs give the right records on real pods."""

import shutil

import duckdb
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.cluster.census import census
from tests.cluster.graphs import graph, node, node_of, numbers, query, save
from tests.cluster.harness import ROOT, call
from tests.program import GRAPHFARM

TABLES = ("customer", "orders", "lineitem")
MODES = [(fuse, transport) for fuse in (True, False) for transport in ("Stream", "Volume")]


def q3(**spec):
    manifest = yaml.safe_load((ROOT / "benchmarks/tpch/q03.yaml").read_text())
    manifest["spec"] |= spec
    return manifest


@pytest.fixture(scope="module")
def q3_answer(tpch_1):
    db = duckdb.connect()
    for table in TABLES:
        db.read_parquet(str(tpch_1 / f"{table}.parquet")).create_view(table)
    return db.sql((ROOT / "tests/nodes/tpch.sql").read_text().split(";")[2]).fetchall()


@pytest.fixture
def tables(space, tpch_1):
    for table in TABLES:
        shutil.copy(tpch_1 / f"{table}.parquet", space.data)


@pytest.mark.parametrize(("fuse", "transport"), MODES)
def test_q3_equals_duckdb(space, tables, q3_answer, fuse, transport):
    space.apply(q3(fuse=fuse, transport=transport))
    assert space.finish("tpch-q03")["phase"] == "Succeeded"
    assert query("*", space.data / "out/q03.parquet") == q3_answer


@pytest.mark.parametrize(("fuse", "transport"), MODES)
def test_q3_equals_duckdb_without_a_cluster(tpch_1, tmp_path, q3_answer, fuse, transport):
    for table in TABLES:
        (tmp_path / f"{table}.parquet").symlink_to(tpch_1 / f"{table}.parquet")
    (tmp_path / "q3.yaml").write_text(yaml.safe_dump(q3(fuse=fuse, transport=transport)))
    call(GRAPHFARM, "run", tmp_path / "q3.yaml")
    assert query("*", tmp_path / "out/q03.parquet") == q3_answer


def test_records_cross_between_servers(cluster, space, tables, q3_answer):
    manifest, (first, second, *_) = q3(fuse=False), cluster.servers
    manifest["spec"]["drone"] = {"nodeSelector": {"kubernetes.io/hostname": first}}
    manifest["spec"]["nodes"][2]["drone"] = {"nodeSelector": {"kubernetes.io/hostname": second}}
    space.apply(manifest)
    status = space.finish("tpch-q03")
    assert query("*", space.data / "out/q03.parquet") == q3_answer
    assert (node_of(status, "lineitem")["server"], node_of(status, "unshipped")["server"]) == (second, first)
    [fetched] = [
        sample.value
        for family in text_string_to_metric_families(cluster.metrics())
        for sample in family.samples
        if sample.name == "graphfarm_node_fetched_bytes_total"
        and (sample.labels["graph_namespace"], sample.labels["graph_node"]) == (space.name, "unshipped")
    ]
    assert fetched > 8 * node_of(status, "lineitem")["rows"] == 8 * 6_001_215


@pytest.mark.parametrize("threads", [(1,), (2, 2, 2)])
def test_ten_million_rows_split_and_rejoin(space, threads):
    rows = 10_000_000
    space.apply(
        graph(
            "rejoin",
            node("source", sql={"query": f"SELECT range AS id, md5(range::VARCHAR) AS text FROM range({rows})"}),
            node("doubled", "source", select={"columns": ["id", "id * 2 AS twice"]}),
            node("shouted", "source", select={"columns": ["id", "upper(text) AS loud"]}),
            node("joined", "doubled", "shouted", join={"keys": ["id"]}),
            node(
                "total", "joined", aggregate={"columns": ["count(*) AS n", "sum(twice) AS s", "sum(length(loud)) AS l"]}
            ),
            save("total"),
            fuse=False,
            farm=space.farm(*threads),
            drone={"resources": {"limits": {"memory": "1Gi"}}},
        )
    )
    with census(space) as drones:
        assert space.finish("rejoin", timeout=300)["phase"] == "Succeeded"
    assert query("*", space.data / "total.parquet") == [(rows, rows * (rows - 1), 32 * rows)]
    assert drones.most_in_all == 1 if threads == (1,) else 1 < drones.most_in_all <= 6


def test_a_large_stream_feeds_a_lookup_both_directly_and_through_an_aggregate(space):
    rows = 5_000_000
    source = f"SELECT range % 1000 AS key, repeat('x', 200) || range AS text FROM range({rows})"
    nodes = [
        node("source", sql={"query": source}),
        node("counts", "source", aggregate={"by": ["key"], "columns": ["count(*) AS peers"]}),
        node("both", "source", "counts", lookup={"keys": ["key"]}),
        node("total", "both", aggregate={"columns": ["sum(peers) AS peers", "max(length(text)) AS longest"]}),
    ]
    space.apply(graph("job", *nodes, save("total"), drone={"resources": {"limits": {"memory": "768Mi"}}}))
    assert space.finish("job")["phase"] == "Succeeded"
    assert query("*", space.data / "total.parquet") == [(rows * rows // 1000, 207)]


def test_records_stream_through_three_images(testcluster, space, tmp_path):
    (tmp_path / "extra.py").write_text(
        "def double(rows):\n    for batch in rows:\n        yield {'id': [2 * id for id in batch['id'].to_pylist()]}\n"
    )
    (tmp_path / "Dockerfile").write_text(
        f"FROM {testcluster.image}\nCOPY extra.py /usr/local/lib/python3.13/site-packages/\n"
    )
    testcluster.control("build", "localhost/graphfarm-extra:dev", tmp_path)
    awk = ["awk", 'NR == 1 { print "id,next"; next } { print $1 "," $1 + 1 }', "${input}"]
    space.apply(
        graph(
            "mixed",
            numbers("source", 100_000),
            node(
                "doubled",
                "source",
                python={"function": "extra:double"},
                drone={"image": "localhost/graphfarm-extra:dev"},
            ),
            node("counted", "doubled", exec={"command": awk, "image": testcluster.busybox, "runAsUser": 1000}),
            node(
                "copied",
                "counted",
                exec={"command": ["cp", "${input}", "${output}"], "image": testcluster.busybox, "runAsUser": 1000},
            ),
            save("copied"),
        )
    )
    with census(space) as drones:
        assert space.finish("mixed")["phase"] == "Succeeded"
    assert query("*", space.data / "copied.parquet") == [(2 * id, 2 * id + 1) for id in range(100_000)]
    specs = [pod["spec"] for pod in drones.seen.values()]
    images = {container["image"] for spec in specs for container in spec["containers"] + spec.get("initContainers", [])}
    assert images == {testcluster.image, "localhost/graphfarm-extra:dev", testcluster.busybox}


def test_a_program_that_fails_in_a_foreign_image_shows_its_standard_error(cluster, space):
    program = {"command": ["ls", "/no-such-folder"], "image": cluster.busybox, "runAsUser": 1000}
    space.apply(graph("failing", node("list", exec=program)))
    status = space.finish("failing")
    assert status["phase"] == "Failed"
    assert "/no-such-folder: No such file" in status["message"]


def test_the_first_example_needs_no_volume(space):
    space.kubectl("apply", "-f", ROOT / "examples/first.yaml")
    space.kubectl("wait", "--for=condition=Succeeded", "graph/first", "--timeout=90s")
    assert node_of(space.status("first"), "unbilled")["rows"] == 1000
