"""Sends Kubernetes Events about runs, one at a time and at a modest pace, so that runs never wait for them."""

import asyncio
import time
from collections import deque

from graphfarm.kube import metrics
from graphfarm.kube.api import EVENTS, Api, Object, RefusedError, owner_reference
from graphfarm.runtime.report import timestamp

_PAUSE = 0.2
_MOST_WAITING = 100  # warnings, and as many others
_LONGEST_MESSAGE = 1000


class RunEvents:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._warnings: deque[Object] = deque(maxlen=_MOST_WAITING)
        self._others: deque[Object] = deque(maxlen=_MOST_WAITING)
        self._has_mail = asyncio.Event()

    def post(self, run: Object, reason: str, message: str, *, is_warning: bool) -> None:
        """Under a flood, warnings go first, and the oldest of each sort are dropped."""
        queue, metadata, now = self._warnings if is_warning else self._others, run["metadata"], timestamp(time.time())
        if len(queue) == _MOST_WAITING:
            metrics.DROPPED_EVENTS.inc()
        place = {"namespace": metadata["namespace"]}
        queue.append(
            {
                "metadata": place | {"name": f"{metadata['name'][:230].rstrip('.-')}.{time.time_ns():x}"},
                "involvedObject": place | owner_reference("GraphRun", metadata["name"], metadata["uid"]),
                "type": "Warning" if is_warning else "Normal",
                "reason": reason,
                "message": message[:_LONGEST_MESSAGE],
                "source": {"component": "graphfarm"},
                "firstTimestamp": now,
                "lastTimestamp": now,
                "count": 1,
            }
        )
        self._has_mail.set()

    async def run(self) -> None:
        while await self._has_mail.wait():
            while queue := self._warnings or self._others:
                try:
                    await self._api.create(EVENTS, queue.popleft())
                except RefusedError:  # as in a namespace that is being deleted
                    metrics.DROPPED_EVENTS.inc()
                await asyncio.sleep(_PAUSE)
            self._has_mail.clear()
