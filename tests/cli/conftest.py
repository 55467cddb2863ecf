import subprocess

import pytest

from tests.program import GRAPHFARM


@pytest.fixture
def program():
    return GRAPHFARM


@pytest.fixture
def graphfarm(program, tmp_path):
    """Calls the installed command in the test's folder."""

    def call(*arguments):
        done = subprocess.run([program, *map(str, arguments)], cwd=tmp_path, capture_output=True, text=True)
        assert "Traceback" not in done.stderr or "process" in done.stderr, done.stderr
        return done

    return call


@pytest.fixture
def manifest(tmp_path):
    def write(spec, name="job"):
        head = f"apiVersion: graphfarm.dev/v1alpha1\nkind: Graph\nmetadata: {{name: {name}}}\nspec:\n"
        (file := tmp_path / f"{name}.yaml").write_text(head + spec.strip("\n"))
        return file.name

    return write
