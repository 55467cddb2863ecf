import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from graphfarm.api.yaml_dialect import KubectlLoader

ROOT = Path(__file__).parent.parent
SCHEMA = json.loads((ROOT / "docs/graphfarm.schema.json").read_text())


def complaints(text):
    manifests = yaml.load_all(text, KubectlLoader)
    return [error.message for manifest in manifests for error in Draft7Validator(SCHEMA).iter_errors(manifest)]


def test_it_takes_every_example():
    Draft7Validator.check_schema(SCHEMA)
    files = [*ROOT.glob("examples/**/*.yaml"), *ROOT.glob("benchmarks/tpch/*.yaml")]
    assert {file.name: found for file in files if (found := complaints(file.read_text()))} == {}


@pytest.mark.parametrize(
    ("right", "wrong", "says"),
    [("aggregate:", "agregate:", "'agregate' was unexpected"), ("from: [calls]", "from: calls", "not of type 'array'")],
)
def test_it_marks_a_mistake(right, wrong, says):
    text = (ROOT / "examples/billing/reconcile.yaml").read_text()
    assert says in complaints(text.replace(right, wrong))[0]
