"""Which regions a retry can leave out. Before anything runs, drones check the files of those that may be unchanged."""

from collections.abc import Mapping

from graphfarm.compiler.plan import Plan, Region, Stage


class Reuse:
    def __init__(self, plan: Plan, finished_before: Mapping[str, int]) -> None:
        self._plan, self.seals = plan, dict(finished_before)
        candidates = (stage for region in self._unchanged() for stage in region.stages) if finished_before else ()
        self.unchecked = {stage: None for stage in candidates if any(hasattr(s.type, "path") for s in stage.steps)}

    def note(self, stage: Stage, seal: int | None) -> None:
        del self.unchecked[stage]
        if seal != self.seals[stage.name]:
            del self.seals[stage.name]

    def spared(self) -> list[Region]:
        """The earlier run's spools are gone, so whatever runs needs its producers to run too."""
        spared = self._unchanged() if self.seals else {}
        for region in reversed(self._plan.regions):
            if region in spared and any(
                edge.consumer.region not in spared for stage in region.stages for edge in stage.outputs
            ):
                del spared[region]
        return list(spared)

    def _unchanged(self) -> dict[Region, None]:
        unchanged: dict[Region, None] = {}
        for region in self._plan.regions:
            if all(stage.name in self.seals for stage in region.stages) and all(n in unchanged for n in region.needs):
                unchanged[region] = None
        return unchanged
