import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
GRAPH = """
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: whereabouts}
spec:
  nodes:
    - name: modules
      python:
        code: |
          import graphfarm_drone, graphfarm_nodes, graphfarm_proto

          def process():
              return {"file": [module.__file__ for module in (graphfarm_drone, graphfarm_nodes, graphfarm_proto)]}
    - name: save
      from: [modules]
      write: {path: modules.csv, header: false}
"""


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def build(target, source, into):
    output(sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", into, cwd=source)
    [built] = into.iterdir()
    return built


def test_a_wheel_built_from_the_sdist_is_whole_and_runs_outside_the_checkout(tmp_path):
    with tarfile.open(build("sdist", ROOT, tmp_path / "sdist")) as sdist:
        sdist.extractall(tmp_path / "source", filter="data")
    [source] = (tmp_path / "source").iterdir()
    site = tmp_path / "site"
    with zipfile.ZipFile(build("wheel", source, tmp_path / "wheel")) as wheel:
        wheel.extractall(site)

    tracked = output("git", "ls-files", "operator", "drone", "proto", cwd=ROOT).splitlines()
    assert [file for file in tracked if not (site / file.partition("/")[2]).is_file()] == []

    (tmp_path / "graph.yaml").write_text(GRAPH)
    command = Path(sys.executable).with_name("graphfarm")
    output(command, "run", "graph.yaml", cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})
    assert [Path(file).parents[1] for file in (tmp_path / "modules.csv").read_text().splitlines()] == [site] * 3
