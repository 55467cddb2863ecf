"""Which drones are alike, and which servers their claims tie them to."""

import time
from dataclasses import dataclass, replace

from graphfarm.compiler.plan import digest
from graphfarm.kube.api import CLAIMS, PODS, Api
from graphfarm.kube.config import Config
from graphfarm.kube.pod_news import has_ended, pool_name
from graphfarm.kube.pods import FARM, mounts
from graphfarm.scheduler.facts import Job, Pool

_REMEMBER_FOR = 5.0


@dataclass(frozen=True)
class _Claim:
    is_shared: bool
    is_for_one_pod: bool
    home: str | None
    seen_at: float


class Pools:
    def __init__(self, api: Api, config: Config) -> None:
        self._api, self._config = api, config
        self._claims: dict[tuple[str, str], _Claim] = {}

    async def add_to(self, job: Job) -> Job:
        pools, threads = {}, job.threads
        for name, kind in job.plan.kinds.items():
            drone = kind.drone.over(self._config.drone)
            names = {mount.claim_name for mount in mounts(job, drone) if mount.claim_name}
            claims = {claim: await self._look_up(job.namespace, claim) for claim in names}
            pools[name] = Pool(
                pool_name(job.namespace, job.farm, digest(drone.model_dump_json(), kind.guest, job.volume)),
                drone,
                claims=frozenset(f"{job.namespace}/{key}" for key, claim in claims.items() if not claim.is_shared),
                home=next(filter(None, (claim.home for claim in claims.values())), None),
            )
            threads = 1 if any(claim.is_for_one_pod for claim in claims.values()) else threads
        return replace(job, pools=pools, threads=threads)

    async def _look_up(self, namespace: str, name: str) -> _Claim:
        now = time.monotonic()
        self._claims = {key: claim for key, claim in self._claims.items() if now - claim.seen_at < _REMEMBER_FOR}
        if not (claim := self._claims.get((namespace, name))):
            found = await self._api.get(CLAIMS.path(namespace, name))
            modes = set(found["spec"]["accessModes"] if found else ())
            is_shared = bool(modes & {"ReadWriteMany", "ReadOnlyMany"})
            home = None if is_shared else await self._home(namespace, name)
            claim = self._claims[namespace, name] = _Claim(is_shared, "ReadWriteOncePod" in modes, home, now)
        return claim

    async def _home(self, namespace: str, claim: str) -> str | None:
        pods, _ = await self._api.list_all(PODS.path(namespace), labelSelector=f"!{FARM}")
        for pod in pods:
            claims = (
                volume.get("persistentVolumeClaim", {}).get("claimName") for volume in pod["spec"].get("volumes", ())
            )
            if claim in claims and "nodeName" in pod["spec"] and not has_ended(pod):
                return str(pod["spec"]["nodeName"])
        return None
