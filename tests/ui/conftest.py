import asyncio
import threading

import pytest
from aiohttp.test_utils import TestServer

from graphfarm.ui.manifests import ManifestView
from graphfarm.ui.runs import RunView
from graphfarm.ui.server import make_application
from tests.ui.browser import open_browser, open_page
from tests.ui.builders import StandIn


@pytest.fixture(scope="module")
def browser():
    with open_browser() as opened:
        yield opened


@pytest.fixture
def page(browser, ui):
    with open_page(browser) as opened:
        yield opened


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setattr("graphfarm.ui.runs.logs", lambda cluster, run, node: [f"[{node}] <b>{node}</b> of {run}"])
    return StandIn()


@pytest.fixture
def ui(cluster):
    """Serves some files, or else the runs of `cluster`, and gives the page's address."""
    loop, servers = asyncio.new_event_loop(), []
    (thread := threading.Thread(target=loop.run_forever)).start()

    def serve(*files, data=None):
        servers.append(TestServer(make_application("secret", ManifestView(files, data), RunView(cluster.connect))))
        asyncio.run_coroutine_threadsafe(servers[-1].start_server(), loop).result()
        return str(servers[-1].make_url("/secret/"))

    yield serve
    for server in servers:
        asyncio.run_coroutine_threadsafe(server.close(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()
