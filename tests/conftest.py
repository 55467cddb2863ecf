import asyncio
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from graphfarm.api.graph import GraphSpec
from graphfarm.api.problems import validate
from graphfarm.compiler import compile_graph
from graphfarm.local.farm import open_farm
from graphfarm.local.processes import Processes

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def generate_tpch(folder, scale):
    program = Path(sys.executable).with_name("tpchgen-cli")
    subprocess.run([program, "parquet", "-s", str(scale), "--output-dir", folder], check=True, capture_output=True)
    return folder


@pytest.fixture(scope="session")
def tpch(tmp_path_factory):
    """A folder with the TPC-H tables at scale 0.1, as TABLE.parquet."""
    return generate_tpch(tmp_path_factory.mktemp("tpch"), 0.1)


@pytest.fixture(scope="session")
def run_graph():
    """Runs a Graph's spec on real drones, which stay warm from test to test."""
    loop = asyncio.new_event_loop()
    opened, closing = loop.create_future(), asyncio.Event()

    async def keep_open(processes):
        async with open_farm(processes, threads=3, on_output=lambda line: None) as farm:
            opened.set_result(farm)
            await closing.wait()

    def run(spec, data, parameters=None, library=None, name="test"):
        graph = validate(GraphSpec, spec)
        composites = {name: validate(GraphSpec, each) for name, each in (library or {}).items()}
        plan = compile_graph(graph, parameters or {}, composites)

        async def submit():
            return await (await opened).run(name, graph, plan, data)

        return asyncio.run_coroutine_threadsafe(submit(), loop).result(timeout=300)

    with Processes() as processes:
        thread = threading.Thread(target=loop.run_until_complete, args=(keep_open(processes),), daemon=True)
        thread.start()
        yield run
        loop.call_soon_threadsafe(closing.set)
        thread.join()
