"""Serves the page, and answers its questions from the user's files and cluster."""

import asyncio
import os
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from pathlib import Path

from aiohttp import web

from graphfarm.api.problems import ManifestError
from graphfarm.client.cluster import Cluster, ClusterError
from graphfarm.files.errors import WrongInput
from graphfarm.ui.guard import admit, harden
from graphfarm.ui.manifests import ManifestView
from graphfarm.ui.runs import RunView
from graphfarm_nodes.errors import NodeError

_PAGE = Path(__file__).with_name("page")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

_Handler = Callable[[web.Request], Awaitable[web.Response]]


def serve(
    files: Sequence[Path], *, data: Path | None, port: int, open_browser: bool, connect: Callable[[], Cluster]
) -> None:
    """Returns at Ctrl-C. Port 0 is any free one. `connect` is not called until the page asks for runs."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise WrongInput(f"cannot listen on port {port}: {reason}; choose another with --port") from None
    secret = secrets.token_urlsafe(16)
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/{secret}/"
    application = make_application(secret, ManifestView(files, data), RunView(connect))
    with listener, tempfile.NamedTemporaryFile("w", prefix="graphfarm-ui-", suffix=".html") as signpost:
        if open_browser:  # through a private file, since every user of the machine can read a browser's arguments
            print(f'<meta http-equiv="refresh" content="0; url={address}">', file=signpost, flush=True)
            threading.Thread(target=webbrowser.open, args=(Path(signpost.name).as_uri(),), daemon=True).start()
        banner = f"graphfarm ui is at {address}\nPress Ctrl-C to stop it."
        web.run_app(application, sock=listener, print=lambda _: print(banner, flush=True), shutdown_timeout=0.1)


def make_application(secret: str, manifests: ManifestView, runs: RunView) -> web.Application:
    questions = {
        "graphs": _answer(manifests.listing),
        "graph": _answer(manifests.picture, "graph"),
        "graph/kept": _answer(manifests.kept, "graph", "output"),
        "runs": _answer(runs.listing),
        "run": _answer(runs.picture, "run"),
        "run/kept": _answer(runs.kept, "run", "output"),
        "run/log": _answer(runs.log, "run", "node"),
        "farms": _answer(runs.farms),
    }
    routes = {f"api/{name}": handler for name, handler in questions.items()} | {"": _file(_PAGE / "index.html")}
    for file in _PAGE.rglob("*"):
        if file.suffix in _MEDIA_TYPES:
            routes[file.relative_to(_PAGE).as_posix()] = _file(file)
    application = web.Application(middlewares=[admit(secret)])
    application.add_routes(web.get(f"/{secret}/{path}", handler) for path, handler in routes.items())
    application.on_response_prepare.append(harden)
    return application


def _file(file: Path) -> _Handler:
    async def handle(request: web.Request) -> web.Response:
        return web.Response(body=file.read_bytes(), content_type=_MEDIA_TYPES[file.suffix], charset="utf-8")

    return handle


def _answer(ask: Callable[..., object], *parameters: str) -> _Handler:
    """`ask` blocks. What it raises for the user becomes plain text, which the page shows in place of the answer."""

    async def handle(request: web.Request) -> web.Response:
        if missing := [name for name in parameters if name not in request.query]:
            raise web.HTTPBadRequest(text=f"the address needs {' and '.join(missing)}")
        try:
            return web.json_response(await _in_thread(ask, *(request.query[name] for name in parameters)))
        except (WrongInput, ClusterError, ManifestError, NodeError, OSError) as error:
            raise web.HTTPUnprocessableEntity(text=str(error)) from None

    return handle


def _in_thread(call: Callable[..., object], *arguments: str) -> Awaitable[object]:
    """Not in a pool, where a silent cluster would hold up both other questions and Ctrl-C."""
    future = Future[object]()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(call(*arguments))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return asyncio.wrap_future(future)
