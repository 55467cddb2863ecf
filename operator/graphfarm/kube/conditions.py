"""The conditions that `kubectl wait` and GitOps tools read."""

import time
from collections.abc import Mapping

from graphfarm.api.status import Condition, Observed, Phase
from graphfarm.kube.api import Object
from graphfarm.runtime.report import timestamp


def of_phase(phase: str | None) -> dict[str, bool | None]:
    is_active = phase in (Phase.QUEUED, Phase.RUNNING)
    is_open = is_active or phase == "Ready"
    return {
        "Succeeded": None if is_open else phase == Phase.SUCCEEDED,
        "Finished": not is_open,
        "Reconciling": is_active,
        "Stalled": not is_open and phase != Phase.SUCCEEDED,
    }


def stamped(status: Observed, found: Object, reason: str, truths: Mapping[str, bool | None]) -> Object:
    """The status as it is stored, with its conditions and the generation that it describes."""
    generation = found["metadata"]["generation"]
    earlier = {(old["type"], old["status"]): old for old in found.get("status", {}).get("conditions", ())}
    conditions = []
    for name, truth in truths.items():
        state = {True: "True", False: "False", None: "Unknown"}[truth]
        since = earlier[name, state]["lastTransitionTime"] if (name, state) in earlier else timestamp(time.time())
        is_bad_news = truth is (name == "Stalled") and name in ("Stalled", "Valid")
        condition = {"type": name, "status": state, "reason": reason, "lastTransitionTime": since}
        message = {"message": status.message} if is_bad_news else {}
        conditions.append(Condition.model_validate(condition | message | {"observedGeneration": generation}))
    complete = status.model_copy(update={"conditions": conditions, "observed_generation": generation})
    return complete.model_dump(mode="json", exclude_none=True)
