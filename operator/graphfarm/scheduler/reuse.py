"""Which regions a retry can leave out. Before anything runs, drones check the files of those that may be unchanged."""

from collections.abc import Mapping

from graphfarm.compiler.plan import Plan, Region, Stage
from graphfarm.scheduler.facts import Proof


class Reuse:
    def __init__(self, plan: Plan, finished_before: Mapping[str, Proof]) -> None:
        self._plan, self.proofs = plan, dict(finished_before)
        candidates = (stage for region in self._unchanged() for stage in region.stages) if finished_before else ()
        self.unchecked = {stage: None for stage in candidates if stage.output or _reads(stage)}
        self.problems: dict[Stage, str] = {}

    def note(self, stage: Stage, seal: int | None, problem: str) -> None:
        del self.unchecked[stage]
        if seal != self.proofs[stage.name].seal:
            del self.proofs[stage.name]

    def spared(self) -> list[Region]:
        """The earlier run's spools are gone, so whatever runs needs its producers to run too."""
        spared = self._unchanged() if self.proofs else {}
        for region in reversed(self._plan.regions):
            if region in spared and any(
                edge.consumer.region not in spared for stage in region.stages for edge in stage.outputs
            ):
                del spared[region]
        return list(spared)

    def _unchanged(self) -> dict[Region, None]:
        unchanged: dict[Region, None] = {}
        for region in self._plan.regions:
            if all(stage.name in self.proofs for stage in region.stages) and all(n in unchanged for n in region.needs):
                unchanged[region] = None
        return unchanged


class Verification(Reuse):
    """Leaves every region out, and only has the earlier run's outputs checked."""

    def __init__(self, plan: Plan, finished_before: Mapping[str, Proof]) -> None:
        super().__init__(plan, finished_before)
        self.unchecked = {plan.by_name[name]: None for name in finished_before}

    def note(self, stage: Stage, seal: int | None, problem: str) -> None:
        del self.unchecked[stage]
        if seal is None:
            self.problems[stage] = problem or "it was not checked"

    def spared(self) -> list[Region]:
        return self._plan.regions


def _reads(stage: Stage) -> bool:
    return any(hasattr(step.type, "path") for step in stage.steps)
