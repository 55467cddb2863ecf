"""What the operator does while it holds the Lease."""

import asyncio

from prometheus_client import CollectorRegistry

from graphfarm.api.values import seconds
from graphfarm.kube import metrics, watches
from graphfarm.kube.api import FARMS, GRAPHS, NODES, PODS, RUNS, Api
from graphfarm.kube.catalog import Catalog
from graphfarm.kube.chronicle import Chronicle
from graphfarm.kube.claims import Pools
from graphfarm.kube.config import CONTROL_PORT, Config
from graphfarm.kube.farms import Farms
from graphfarm.kube.gauges import Gauges
from graphfarm.kube.graphs import Graphs
from graphfarm.kube.intake import Intake
from graphfarm.kube.launcher import PodLauncher
from graphfarm.kube.lineages import Lineages
from graphfarm.kube.mirror import Mirror
from graphfarm.kube.pods import SELECTOR
from graphfarm.kube.presence import Presence, load_trust, with_port
from graphfarm.kube.run_events import RunEvents
from graphfarm.kube.runs import Runs, created_at
from graphfarm.runtime.loop import Inbox, Runtime

_STATUS_DELAY = 0.5


async def lead(api: Api, config: Config, pod_ip: str, registry: CollectorRegistry) -> None:
    trust, presence = await load_trust(api, config), Presence(api, config, pod_ip)
    await presence.announce()
    nodes, farms, graphs = (Mirror(api, resource) for resource in (NODES, FARMS, GRAPHS))
    pods, events, inbox = Mirror(api, PODS, SELECTOR), RunEvents(api), Inbox()
    runs = Runs(api, Mirror(api, RUNS), Chronicle(graphs, events), config.porter)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(presence.follow_standbys())
        launcher = PodLauncher(api, config, trust, presence, inbox.post, tasks)
        launcher.follow(pods, runs, farms)
        runtime = Runtime(
            inbox,
            trust,
            launcher,
            runs,
            start_deadline=seconds(config.start_deadline),
            status_delay=_STATUS_DELAY,
            on_turn=metrics.RECONCILE.observe,
        )
        registry.register(Gauges(runtime.scheduler, graphs, runs))
        catalog = Catalog(graphs, farms)
        intake = Intake(graphs, runs, catalog, Pools(api, config), Lineages(api, trust.fingerprint), inbox.post)
        graph_controller = Graphs(api, graphs, farms, runs, catalog, intake)
        farm_controller = Farms(api, farms, nodes, runtime.scheduler.capacity, inbox.post)
        for mirror in (nodes, farms, graphs, pods):
            await mirror.relist()
        await _resume_runs(api, intake, runs, pods)
        async with runtime.control.listening(with_port(pod_ip, CONTROL_PORT)):
            mirrors = [nodes, farms, graphs, pods, runs.mirror]
            tasks.create_task(watches.watch(mirrors))
            tasks.create_task(watches.relist_regularly(mirrors))
            tasks.create_task(intake.queue.run())
            tasks.create_task(graph_controller.queue.run())
            tasks.create_task(farm_controller.report_regularly())
            tasks.create_task(events.run())
            await runtime.run()


async def _resume_runs(api: Api, intake: Intake, runs: Runs, pods: Mirror) -> None:
    """The scheduler's first turn must know of every run that has begun."""
    listed, version = await api.list_all(RUNS.path())
    owners = (owner for pod in pods.objects.values() for owner in pod["metadata"].get("ownerReferences", ()))
    with_drones = {owner["uid"] for owner in owners}
    for run in sorted(listed, key=created_at):
        await intake.resume(run, with_drones)
    runs.mirror.replace(listed, version)
