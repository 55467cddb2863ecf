"""Picks the one active operator. A holder gives up well before any other could take over."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime

from graphfarm.kube.api import Api, DeposedError, Object, RefusedError, Resource

LEASES = Resource("coordination.k8s.io/v1", "leases")

_DURATION = 12  # unchanged for this long, by the standby's own clock, a Lease has expired
_TRUSTED_FOR = 8.0
_RENEW_EVERY = 1.5
_POLL_EVERY = 0.5
_CALL_WITHIN = 3.0


class Lease:
    def __init__(self, api: Api, namespace: str, name: str, identity: str) -> None:
        self._api, self._identity = api, identity
        self._metadata = {"namespace": namespace, "name": name}
        self._path = LEASES.path(namespace, name)
        self._held_until = 0.0
        self._seen: tuple[str, float] = ("", 0)  # a version, and when it was first seen

    def is_held(self) -> bool:
        return time.monotonic() < self._held_until

    async def acquire(self) -> None:
        while not await self._try():
            await asyncio.sleep(_POLL_EVERY)

    async def keep(self) -> None:
        while self.is_held():
            await asyncio.sleep(_RENEW_EVERY if await self._try() else _POLL_EVERY)
        raise DeposedError

    async def release(self) -> None:
        """So that the standby need not wait."""
        self._held_until = 0
        with suppress(TimeoutError, RefusedError):
            async with asyncio.timeout(_CALL_WITHIN):
                if (lease := await self._api.get(self._path)) and _holder(lease) == self._identity:
                    await self._api.call("PUT", self._path, lease | {"spec": {}})

    async def _try(self) -> bool:
        start = time.monotonic()
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = {"holderIdentity": self._identity, "leaseDurationSeconds": _DURATION, "renewTime": now}
        try:
            async with asyncio.timeout(_CALL_WITHIN):
                if not (lease := await self._api.get(self._path)):
                    body = {"metadata": self._metadata, "spec": spec}
                    await self._api.call("POST", LEASES.path(self._metadata["namespace"]), body)
                elif _holder(lease) in (None, self._identity) or self._has_expired(lease):
                    await self._api.call("PUT", self._path, lease | {"spec": spec})  # fails if another was quicker
                else:
                    return False
        except (TimeoutError, RefusedError):
            return False
        self._held_until = start + _TRUSTED_FOR
        return True

    def _has_expired(self, lease: Object) -> bool:
        if (version := lease["metadata"]["resourceVersion"]) != self._seen[0]:
            self._seen = version, time.monotonic()
        return time.monotonic() - self._seen[1] > _DURATION


def _holder(lease: Object) -> str | None:
    return lease.get("spec", {}).get("holderIdentity") or None
