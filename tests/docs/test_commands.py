"""The manual's commands that need no cluster, pasted into a shell."""

import pytest

from tests.docs.manual import ROOT, command
from tests.docs.reader import Reader, unbilled

RUN, PEEK = command("graphfarm run"), command("graphfarm peek --data")
VALIDATE, PLAN = command("graphfarm validate"), command("graphfarm plan")
COMPLETION, UI = command("source .*completion"), command("graphfarm ui examples")


@pytest.fixture
def reader(tmp_path):
    return Reader(tmp_path)


def test_run_and_peek(reader):
    reader(RUN)
    assert (reader.folder / "out/unbilled.csv").read_text() == unbilled(2)
    assert ["203", "bob", "5"] in [line.split() for line in reader(PEEK).splitlines()]


def test_validate(reader):
    assert reader(VALIDATE) == "Graph 'unbilled-calls' is valid\n"


def test_plan(reader):
    drawing = reader(PLAN)
    assert "flowchart" in drawing and all(node in drawing for node in ("calls", "invoices", "match", "report"))


def test_completion(reader):
    assert "_graphfarm_completion" in reader(f"{COMPLETION} && complete -p graphfarm")


def test_ui(reader):
    assert "save-mispriced" in reader.browse(UI, "api/graph?graph=reconcile", cwd=ROOT)
