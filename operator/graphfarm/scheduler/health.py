"""Drones that start, fail to start, fall silent or die, and what that means for their runs."""

from collections.abc import Mapping

from graphfarm.api.status import Phase
from graphfarm.scheduler import events
from graphfarm.scheduler.dispatch import Dispatcher
from graphfarm.scheduler.facts import Server
from graphfarm.scheduler.fleet import Fleet
from graphfarm.scheduler.state import Agenda, Drone, Life, Run

RECONNECT_WITHIN = 5.0
MOST_FAILED_STARTS = 5  # in a row
_RETRY_REFUSED = 10.0
_AVOID_SILENT = 30.0  # about as long as Kubernetes takes to notice that a server is lost


class Health:
    def __init__(self, agenda: Agenda, fleet: Fleet, dispatcher: Dispatcher, start_deadline: float) -> None:
        self._agenda, self._fleet, self._dispatcher, self._start_deadline = agenda, fleet, dispatcher, start_deadline

    def observe(self, drone: Drone, event: events.DroneEvent) -> None:
        run = drone.run
        self._agenda.review(run)
        match event:
            case events.DroneConnected() if run:
                self._resume(run, drone, event)
            case events.DroneDisconnected() if run and drone.life is Life.READY:
                drone.life, drone.since = Life.AWAY, self._agenda.now
            case events.DroneConnected() | events.DroneDisconnected() if not run:
                self._fleet.stop(drone)
            case events.DroneStuck():
                drone.problem = event.reason
            case events.DroneRefused() if run and drone.life is Life.STARTING:
                self._fleet.refusals.add(drone, event.reason, _RETRY_REFUSED, by_server=event.by_server)
                self._fleet.stop(drone)
            case events.DroneLeaving():
                self._lose(drone, event.reason)
            case events.DroneGone():
                if run and drone.life is Life.STARTING:
                    run.failed_starts += 1
                    if run.failed_starts >= MOST_FAILED_STARTS:
                        self._give_up(run, drone, f"its drones end before they can work: {event.reason}")
                if run:
                    self._dispatcher.abandon(run, drone, event.reason, is_tasks_fault=event.is_tasks_fault)
                self._dispatcher.targets.release(drone)
                self._fleet.remove(drone)

    def review(self, run: Run) -> None:
        for drone in list(run.drones.values()):
            if drone.life is Life.AWAY and self._agenda.has_come(drone.since + RECONNECT_WITHIN, run):
                reason = f"drone {drone.name} on {drone.server} stopped answering"
                self._fleet.refusals.add(drone, reason, _AVOID_SILENT)
                self._lose(drone, reason)
            elif drone.life is Life.STARTING and self._agenda.has_come(drone.since + self._start_deadline, run):
                problem = drone.problem or f"it never called the operator from {drone.server}"
                self._fleet.refusals.add(drone, problem, _RETRY_REFUSED)
                if drone.problem or run.failed_starts:  # one that is merely silent may be on a server that is failing
                    self._give_up(run, drone, f"its drone did not start within {self._start_deadline:g} s: {problem}")
                run.failed_starts += 1
                self._fleet.stop(drone)

    def check_servers(self, servers: Mapping[str, Server]) -> None:
        """A drone that has yet to start on a lost server never will. One that works may carry on."""
        for drone in list(self._fleet.drones.values()):
            is_lost = drone.server not in servers or not servers[drone.server].is_ready
            if is_lost and (drone.life is Life.STARTING or not drone.run):
                self._fleet.stop(drone)

    @staticmethod
    def hindrance(run: Run) -> str:
        """What keeps an admitted run from working, if anything does."""
        drones = run.drones.values()
        if stuck := next((drone for drone in drones if drone.problem), None):
            return f"Drone {stuck.name} cannot start: {stuck.problem}"
        if drones and all(drone.life is Life.STARTING for drone in drones):
            return f"Starting a drone on {next(iter(drones)).server}"
        return ""

    def _resume(self, run: Run, drone: Drone, hello: events.DroneConnected) -> None:
        """Orders and reports may have been lost with the last connection."""
        self._fleet.welcome(drone, run)
        drone.is_aborting = False
        if drone.task and (hello.running != drone.task or hello.run != run.job.uid):
            results = hello.results if hello.run == run.job.uid else ()
            if result := next((result for result in reversed(results) if result.task == drone.task), None):
                self._dispatcher.end(run, drone, result)
            else:
                self._lose(drone, f"drone {drone.name} lost its connection")

    def _lose(self, drone: Drone, reason: str) -> None:
        if drone.run:
            self._dispatcher.abandon(drone.run, drone, reason)
        self._fleet.stop(drone)

    def _give_up(self, run: Run, drone: Drone, cause: str) -> None:
        """Unless others of its kind are at work."""
        if not any(other.life is not Life.STARTING for other in run.crew(drone.kind)):
            stage = next(stage for stage in run.job.plan.stages if stage.kind.name == drone.kind)
            run.progress.end(Phase.FAILED, f"node '{stage.root.node}': {cause}")
            for region in list(run.progress.decided):
                unpublished = run.progress.regions[region].unpublished
                if sink := next((sink for sink in unpublished if sink.kind.name == drone.kind), None):
                    run.progress.give_up(sink, sink.root.node, cause)
            run.littered.pop(drone.kind, None)
