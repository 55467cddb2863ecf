"""Serves the metrics.

`increase()` misses whatever a counter has reached by its first sample, which for a daily graph may be all there is.
A run can be over before the next scrape, so it would not do to create its series early. Each Prometheus is therefore
shown a new series as zero once. Other callers always get the true values.
"""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from aiohttp import web
from prometheus_client import REGISTRY, CollectorRegistry, Metric, generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.registry import Collector

_SCRAPER = "X-Prometheus-Scrape-Timeout-Seconds"
_USUAL_INTERVAL = 60.0  # a scraper at a new address may know older series, and would take a zero for a reset
_FORGET_AFTER = 3600.0


class Scrapes:
    def __init__(self) -> None:
        self.state = CollectorRegistry()  # for collectors that read what the event loop changes
        self._scraped_at: dict[str | None, float] = {}  # by address

    async def answer(self, request: web.Request) -> web.Response:
        now, seen_until = time.time(), inf
        if _SCRAPER in request.headers:
            seen_until = self._scraped_at.get(request.remote, now - _USUAL_INTERVAL)
            self._scraped_at = {peer: at for peer, at in self._scraped_at.items() if at > now - _FORGET_AFTER}
            self._scraped_at[request.remote] = now
        view = _View(list(self.state.collect()), seen_until)
        body = await asyncio.to_thread(generate_latest, view)  # or thousands of series would hold up the scheduler
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})


@dataclass
class _View(Collector):
    state: list[Metric]
    seen_until: float

    def collect(self) -> Iterator[Metric]:
        yield from self.state
        for family in REGISTRY.collect():
            samples, is_new = [], False
            for sample in reversed(family.samples):  # a series ends with the time of its creation
                if sample.name == f"{family.name}_created":
                    is_new = sample.value > self.seen_until
                else:
                    samples.append(sample._replace(value=0) if is_new else sample)
            family.samples = samples[::-1]
            yield family
