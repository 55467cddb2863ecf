"""Writes the CRDs and the editors' schema from the models, and the protocol's code from its .proto files."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from graphfarm.api.crds import definitions, editor_schema

ROOT = Path(__file__).parent.parent


def generated() -> dict[Path, str]:
    files = {ROOT / "docs/graphfarm.schema.json": json.dumps(editor_schema(), indent=1) + "\n"}
    for plural, definition in definitions().items():
        text = "# Generated from operator/graphfarm/api by `make generate`.\n"
        text += yaml.safe_dump(definition, sort_keys=False, width=120, allow_unicode=True)
        files |= {ROOT / folder / f"{plural}.yaml": text for folder in ("crds", "charts/graphfarm/crds")}
    with TemporaryDirectory() as out:
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I."]
        messages = [f"--python_out={out}", f"--pyi_out={out}"]
        for name, options in (("exchange", messages), ("control", [*messages, f"--grpc_python_out={out}"])):
            subprocess.run([*protoc, *options, f"graphfarm_proto/{name}.proto"], cwd=ROOT / "proto", check=True)
        return files | {ROOT / "proto" / path.relative_to(out): path.read_text() for path in Path(out).glob("*/*")}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
