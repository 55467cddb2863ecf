"""A reader of the manual, with the files that its examples name and a shell to paste its commands into."""

import os
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from tests.docs.manual import block
from tests.ui.browser import started

GRAPH = block("graphs.md#graph")


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write_calls(folder):
    """On day N of January, ann makes the calls N01 and N02, and bob makes N03, which is never billed."""
    days = 1, 2, 3
    calls = "call_id,customer,seconds\n{0}01,ann,10\n{0}02,ann,20\n{0}03,bob,5\n"
    write_files(folder, {f"calls/2027-01-0{day}.csv": calls.format(day) for day in days})
    billed = [100 * day + call for day in days for call in (1, 2)]
    pq.write_table(pa.table({"call_id": billed}), folder / "invoices.parquet")


def unbilled(day):
    return f"call_id,customer,seconds\n{day}03,bob,5\n"


class Reader:
    def __init__(self, folder, graph=GRAPH, **variables):
        self.folder = folder
        path = os.pathsep.join([str(Path(sys.executable).parent), variables.pop("PATH", ""), os.environ["PATH"]])
        self.variables = os.environ | {"PATH": path, "BROWSER": "true"} | variables
        write_calls(folder)
        (folder / "unbilled.yaml").write_text(yaml.safe_dump(graph))

    def start(self, command, cwd=None, **variables):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(
            ["bash", "-c", command], cwd=cwd or self.folder, env=self.variables | variables, **pipes
        )

    def __call__(self, command, **options):
        """What it prints. It must succeed."""
        process = self.start(command, **options)
        said, _ = process.communicate(timeout=120)
        assert process.returncode == 0, f"{command}\n{said}"
        return said

    def browse(self, command, path, cwd=None):
        """What the page's server answers."""
        server = started(["bash", "-c", f"exec {command}"], cwd=cwd or self.folder, env=self.variables)
        with server as address, build_opener(ProxyHandler({})).open(address + path) as answer:
            return answer.read().decode()
