"""kopf watches the cluster. Its handlers only feed the mirrors."""

import asyncio
from collections.abc import Sequence
from typing import Any

import kopf

from graphfarm.kube.mirror import Mirror

RELIST_EVERY = 30.0


async def watch(mirrors: Sequence[Mirror]) -> None:
    registry, settings = kopf.OperatorRegistry(), kopf.OperatorSettings()
    settings.posting.enabled = False
    settings.scanning.disabled = True
    settings.watching.server_timeout = 300
    settings.watching.client_timeout = 330
    settings.networking.connect_timeout = 5
    settings.networking.error_backoffs = [1] * 60
    kopf.on.login(registry=registry)(kopf.login_with_service_account)
    for mirror in mirrors:
        _register(mirror, registry, settings)
    # In a thread of its own, kopf neither takes over the signals nor cancels the operator's tasks when it ends.
    await asyncio.to_thread(kopf.run, registry=registry, settings=settings, clusterwide=True, standalone=True)
    raise ConnectionError("the watches have ended")


async def relist_regularly(mirrors: Sequence[Mirror]) -> None:
    while True:
        await asyncio.sleep(RELIST_EVERY)
        for mirror in mirrors:
            await mirror.relist()


def _register(mirror: Mirror, registry: kopf.OperatorRegistry, settings: kopf.OperatorSettings) -> None:
    loop = asyncio.get_running_loop()
    if mirror.selector:
        settings.watching.label_selectors[mirror.resource.api_version, mirror.resource.plural] = mirror.selector

    @kopf.on.event(*mirror.resource, id=mirror.resource.plural, registry=registry)
    async def feed(event: kopf.RawEvent, **_: Any) -> None:
        found = {**event["object"], "metadata": dict(event["object"]["metadata"])}
        loop.call_soon_threadsafe(mirror.bury if event["type"] == "DELETED" else mirror.see, found)
