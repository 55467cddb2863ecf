"""Groups stages into regions, so that the regions can finish one after another."""

from collections import defaultdict
from collections.abc import Sequence

from graphfarm.compiler.ordering import CycleError, dependencies_first
from graphfarm.compiler.plan import Region, Stage


def group(stages: list[Stage]) -> list[Region]:
    regions = _regions(stages)
    for stage in stages:
        if any(sink.region is stage.region and stage.awaits_commit_of(sink) for sink in stage.after):
            _detach(stage, stages)
            regions = _regions(stages)
    if stages[-1].is_pointer:
        regions = _with_pointers_in_last(regions)
    for region in regions:
        region.needs = _needs(region)
        for needed in region.needs:
            needed.needed_by.append(region)
    return regions


def _regions(stages: Sequence[Stage]) -> list[Region]:
    """Streams join stages. So does a cycle among regions, since none of those could finish first."""
    for stage in stages:
        stage.region = Region([stage])
    for stage in stages:
        _merge([stage.region, *(edge.producer.region for edge in stage.inputs if edge.binds)])
    _merge([stage.region for stage in stages if stage.is_pointer])
    while True:
        try:
            regions = dependencies_first((stage.region for stage in stages), _needs)
        except CycleError as cycle:
            _merge(cycle.members)
        else:
            for region in regions:
                region.stages.sort(key=lambda stage: stage.index)
            return regions


def _with_pointers_in_last(regions: list[Region]) -> list[Region]:
    """If one region ends the run, its decision covers the pointers, and no cancel can come between the two."""
    *others, pointers = regions
    if len(set(others).difference(*map(_needs, others))) > 1:
        return regions
    others[-1].stages += pointers.stages
    for stage in pointers.stages:
        stage.region = others[-1]
    return others


def _needs(region: Region) -> list[Region]:
    others = (other.region for stage in region.stages for other in stage.predecessors)
    return [other for other in dict.fromkeys(others) if other is not region]


def _merge(regions: Sequence[Region]) -> None:
    largest = max(regions, key=lambda region: len(region.stages), default=Region([]))
    for region in set(regions) - {largest}:
        largest.stages += region.stages
        for stage in region.stages:
            stage.region = largest


def _detach(waiting: Stage, stages: Sequence[Stage]) -> None:
    """Puts a stage and all that follows it behind Volume edges, so that its region can commit without them."""
    follows = defaultdict(bool, {waiting: True})
    for stage in stages[waiting.index :]:
        follows[stage] |= any(follows[other] for other in stage.predecessors)
        for edge in stage.inputs:
            if follows[stage] and not follows[edge.producer]:
                edge.transport, edge.binds = "Volume", False
