"""The operator's process: serves metrics and probes, waits for the Lease, and leads."""

import asyncio
import logging
import os
import signal
import sys
from pathlib import Path

import kopf
from aiohttp import web
from kubernetes.aio import config as kubernetes_config
from kubernetes.aio.client import ApiClient

from graphfarm.api.problems import ManifestError, validate
from graphfarm.api.yaml_dialect import KubectlLoader
from graphfarm.kube import metrics
from graphfarm.kube.api import Api
from graphfarm.kube.config import METRICS_PORT, Config
from graphfarm.kube.leader import lead
from graphfarm.kube.lease import Lease
from graphfarm.kube.scrapes import Scrapes

_log = logging.getLogger("graphfarm")


async def operate(config: Config, pod: str, pod_ip: str) -> None:
    """Never returns: it exits when it is told to, and otherwise starts afresh from what the cluster holds."""
    kubernetes_config.load_incluster_config()
    lease = Lease(Api(ApiClient()), config.namespace, config.name, pod)  # its calls queue behind no others
    is_stopping = asyncio.Event()
    await _serve_http(scrapes := Scrapes())

    async def stand_and_lead() -> None:
        await lease.acquire()
        _log.info("Leading", extra={"pod": pod})
        metrics.LEADER.set(1)
        await asyncio.gather(lease.keep(), lead(Api(ApiClient(), lease.is_held), config, pod_ip, scrapes.state))

    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, is_stopping.set)
    work, stop = asyncio.create_task(stand_and_lead()), asyncio.create_task(is_stopping.wait())
    await asyncio.wait([work, stop], return_when=asyncio.FIRST_COMPLETED)
    if is_stopping.is_set():
        await lease.release()
        os._exit(0)
    _log.error("Stepping down", exc_info=work.exception())
    os.execv(sys.executable, sys.orig_argv)  # sooner than the kubelet, which backs off


async def _serve_http(scrapes: Scrapes) -> None:
    async def is_alive(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    application = web.Application()
    application.add_routes([web.get("/metrics", scrapes.answer), web.get("/healthz", is_alive)])
    await (runner := web.AppRunner(application, access_log=None)).setup()
    await web.TCPSite(runner, None, METRICS_PORT).start()


def main(config_file: str) -> None:
    kopf.configure(log_format=kopf.LogFormat.JSON)
    logging.getLogger("kopf").setLevel(logging.ERROR)
    try:
        config = validate(Config, KubectlLoader(Path(config_file).read_bytes()).get_single_data(), ("values",))
    except ManifestError as error:
        sys.exit(str(error))
    asyncio.run(operate(config, os.environ["POD_NAME"], os.environ["POD_IP"]))


if __name__ == "__main__":
    main(*sys.argv[1:])
