"""What must hold after every call of the scheduler."""

from collections import Counter

from graphfarm.scheduler.core import Scheduler
from graphfarm.scheduler.facts import Verb
from graphfarm.scheduler.progress import streams
from graphfarm.scheduler.state import Life


def check_invariants(scheduler: Scheduler) -> None:
    drones, capacity = scheduler.fleet.drones.values(), scheduler.capacity
    assert +capacity.used == Counter(drone.server for drone in drones), "threads in use are the live drones"
    for name, farm in capacity.farms.items():
        assert +farm.used == Counter(drone.server for drone in drones if drone.farm == name)
    for drone in drones:
        assert drone.run is None or drone.run.drones[drone.name] is drone
        assert drone.run is None or drone.life is not Life.STOPPING
        assert drone.run or not (drone.task or drone.spools), "only a run's drones hold work"
        assert not drone.run or all(map(drone.run.progress.is_wanted, drone.spools)), "spent spools are let go"
    for run in scheduler.runs.values():
        progress = run.progress
        tasks = [drone.task for drone in run.drones.values() if drone.task and drone.task.verb is not Verb.SWEEP]
        assert len(tasks) == len(set(tasks)), "no task runs twice at once"
        assert run.is_admitted or not run.drones, "a waiting run holds no thread"
        for stage, state in progress.stages.items():
            if progress.regions[stage.region].state == "Open" and state.has_started:
                producers = (progress.stages[edge.producer] for edge in streams(stage.inputs))
                assert all(producer.has_started for producer in producers), "producers start first"
                assert all(progress.regions[needed].state == "Done" for needed in stage.region.needs)
