"""Where drones have lately found no room. Runs share this, so that a long queue does not knock on each door in turn."""

from graphfarm.scheduler.state import Agenda, Drone, Run

_SETTLE = 0.5  # Kubernetes takes a moment to count the room that a pod has left


class Refusals:
    def __init__(self, agenda: Agenda) -> None:
        self._agenda = agenda
        self._entries: dict[tuple[str, str | None], tuple[float, str]] = {}  # until when, and why

    def add(self, drone: Drone, reason: str, seconds: float, *, by_server: bool = True) -> None:
        scope, server = (drone.pool.name, drone.server) if by_server else (drone.namespace, None)
        now = self._agenda.now
        # Earlier ones are renewed, or on a large farm the first servers would be tried again before the last.
        for key, (until, why) in self._entries.items():
            if key[0] == scope and until > now + _SETTLE:
                self._entries[key] = max(until, now + seconds), why
        self._entries[scope, server] = now + seconds, reason

    def of(self, run: Run) -> dict[str | None, str]:
        """Why each server has refused it, where None stands for its namespace. It is reviewed when one expires."""
        if not self._entries:
            return {}
        self._entries = {key: entry for key, entry in self._entries.items() if entry[0] > self._agenda.now}
        scopes = {run.job.namespace, *(pool.name for pool in run.job.pools.values())}
        found = {server: entry for (scope, server), entry in self._entries.items() if scope in scopes}
        for until, _ in found.values():
            self._agenda.has_come(until, run)
        return {server: reason for server, (_, reason) in found.items()}

    def relent(self, gone: Drone) -> bool:
        """A drone that had started has made room. Returns whether that matters."""
        keys = [key for key in self._entries if key[1] == gone.server or key == (gone.namespace, None)]
        for key in keys:
            until, reason = self._entries[key]
            self._entries[key] = min(until, self._agenda.now + _SETTLE), reason
        return bool(keys)
