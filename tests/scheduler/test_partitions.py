"""A node's partitions are stages to the scheduler, and one entry in the status."""

import pytest

from graphfarm.scheduler.facts import Outcome
from tests.scheduler.builders import job, node, plan, sink
from tests.scheduler.scene import Scene


def shared_out(transport):
    halves = {"name": "halves", "from": ["in"], "parallelism": 2, "filter": {"where": "true"}}
    return job("r", plan(node("in"), halves, sink("out", "halves"), transport=transport))


def at_work(scene):
    [pod] = scene.pods.values()
    assert pod.task.stage.startswith("halves#")
    return pod


def complete(scene, rows):
    pod = at_work(scene)
    pod.output.is_whole, pod.output.lineage = True, {pod.output}
    pod.end(Outcome.DONE, rows=rows)
    scene.settle()


@pytest.mark.parametrize("transport", ["Stream", "Volume"])
def test_rows_are_summed_across_a_restart(transport):
    scene = Scene(1)
    scene.begin(shared_out(transport))
    scene.complete("in")
    complete(scene, rows=5)
    assert [(each.name, each.phase) for each in scene.stored["r"].nodes] == [
        ("in", "Succeeded"),
        ("halves", "Running"),
        ("out", "Pending"),
    ]
    scene.restart()
    scene.settle(1)
    complete(scene, rows=7)
    scene.restart()
    scene.settle(1)
    assert (scene.nodes("r")["halves"].phase, scene.nodes("r")["halves"].rows) == ("Succeeded", 12)


def test_a_partition_that_fails_fails_its_node():
    scene = Scene(1)
    scene.begin(shared_out("Volume"))
    scene.complete("in")
    complete(scene, rows=5)
    scene.fail(at_work(scene).task.stage)
    scene.finish()
    assert scene.stored["r"].message == "node 'halves': it broke"
    assert [each.phase for each in scene.stored["r"].nodes] == ["Succeeded", "Failed", "Skipped"]
    assert not scene.volume.litter
