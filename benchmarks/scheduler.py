"""The scheduler's CPU time for each event, with drones and a store that answer at once.

python -m benchmarks.scheduler
"""

import time
from collections import deque
from dataclasses import replace
from itertools import count

from graphfarm.compiler.plan import Plan
from graphfarm.scheduler import actions, events
from graphfarm.scheduler.core import Scheduler
from graphfarm.scheduler.facts import Result, Server, Taint
from tests.scheduler.builders import farm, job, node, parallel, plan, sink

_TICK = 0.001  # of simulated time for each event


def measure(title: str, graph: Plan, *, servers: int, runs: int, keep_warm: str = "0s", pause: int = 0) -> None:
    """Each event gets a call of its own, which is the dearest way. Runs arrive `pause` events apart, or all at once."""
    names, now = count(), 0.0
    scheduler = Scheduler(lambda _: f"drone-{next(names)}", start_deadline=3600)
    setup = [events.ServerChanged(f"s{index}", Server(f"s{index}")) for index in range(servers)]
    setup.append(events.ServerChanged("control", Server("control", taints=(Taint("control", "", "NoSchedule"),))))
    scheduler.handle([*setup, events.FarmChanged("default", farm(4, keepWarm=keep_warm))], now)
    jobs = (job(f"run{index}", graph, namespace=f"team{index % 10}", created_at=index * _TICK) for index in range(runs))
    arrivals = deque(events.RunSubmitted(replace(each, volume=each.name)) for each in jobs)
    inbox: deque[events.Event] = deque()
    storing: set[str] = set()
    costs: list[float] = []
    while arrivals or scheduler.runs:
        if arrivals and (not inbox or len(costs) % (pause + 1) == 0):
            inbox.appendleft(arrivals.popleft())
        now = now + _TICK if inbox else scheduler.next_wake
        happened = [inbox.popleft()] if inbox else []
        if happened and isinstance(stored := happened[0], events.RunStored):
            storing.remove(stored.uid)
            if run := scheduler.runs.get(stored.uid):
                happened = [events.RunStored(stored.uid, run.progress.revision)]
        start = time.process_time()
        decided = scheduler.handle(happened, now)
        costs.append((time.process_time() - start) * 1000)
        for action in decided:
            match action:
                case actions.Launch():
                    inbox.append(events.DroneConnected(action.drone))
                case actions.Start():
                    inbox.append(events.TaskEnded(action.drone, Result(action.task)))
                case actions.Stop():
                    inbox.append(events.DroneGone(action.drone, "it was stopped"))
                case actions.Store() if action.uid not in storing:
                    storing.add(action.uid)
                    inbox.append(events.RunStored(action.uid, 0))
    costs.sort()
    mean, tail = sum(costs) / len(costs), costs[len(costs) * 99 // 100]
    print(f"{title}: {len(costs):,} events, {mean:.3f} ms each, 99% within {tail:.2f} ms", flush=True)


def main() -> None:
    small = plan(node("in"), sink("out", "in"))
    measure("1,000 servers, 10,000 queued runs", parallel(1), servers=1000, runs=10_000)
    measure("1,000 servers, 5,000 runs of 4 parallel nodes", parallel(4), servers=1000, runs=5000)
    measure("1,000 warm servers, 2,000 small runs", small, servers=1000, runs=2000, keep_warm="10m", pause=5)
    measure("3 warm servers, 2,000 small runs", small, servers=3, runs=2000, keep_warm="10m")
    measure("100 servers, one run of 2,000 parallel nodes", parallel(2000), servers=100, runs=1)


if __name__ == "__main__":
    main()
