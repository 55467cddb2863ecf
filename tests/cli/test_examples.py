import csv
import shutil
from collections import Counter
from decimal import Decimal
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def copy(example, to):
    shutil.copytree(EXAMPLES / example, to, dirs_exist_ok=True, ignore=shutil.ignore_patterns("out"))


def test_the_demo_finds_the_unbilled_and_mispriced_calls(graphfarm, tmp_path):
    copy("billing", tmp_path)
    done = graphfarm("run", "sample-data.yaml", "reconcile.yaml")
    assert done.returncode == 0, done.stderr
    due = Counter()
    for call in range(3, 2_000_000, 4999):
        due[f"{call * 7 % 12 + 1:05}"] += call * 31 % 900 * Decimal(("0.0010", "0.0025", "0.0090")[call % 3])
    rows = list(csv.DictReader((tmp_path / "out/unbilled.csv").open()))
    assert [(row["customer"], Decimal(row["due"])) for row in rows] == due.most_common()
    assert f"[announce] Unbilled on 2027-01-01: {due.total():.2f} EUR" in done.stdout
    mispriced = {int(row["call_id"]) for row in csv.DictReader((tmp_path / "out/mispriced.csv").open())}
    assert mispriced == set(range(11, 2_000_000, 250_007))
    assert done.stdout.rstrip().endswith("drones")


def test_two_delimited_files_are_joined_as_a_properties_file_says(graphfarm, tmp_path):
    copy("join-files", tmp_path)
    assert graphfarm("run", "join.yaml", "--parameters", "join.properties").returncode == 0
    header, *rows = (tmp_path / "out/joined.txt").read_text().splitlines()
    assert header == "account;branch;paid_by;amount"
    assert sorted(rows) == ["007;North;007;12.50", "02116;East;02116;0.10", "02116;East;02116;99.99", "7;South;;"]
    graphfarm("run", "join.yaml", "--parameters", "join.properties", "-p", "join_type=anti")
    assert (tmp_path / "out/joined.txt").read_text() == "account;branch\n7;South\n"


def test_every_example_is_valid(graphfarm):
    assert graphfarm("validate", *EXAMPLES.rglob("*.yaml")).returncode == 0
