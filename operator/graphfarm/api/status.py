"""What the operator reports on each resource."""

from enum import StrEnum
from typing import Any, Literal

from pydantic import Field

from graphfarm_nodes.errors import NodeError, did_you_mean
from graphfarm_nodes.settings import Settings


class Phase(StrEnum):
    QUEUED = "Queued"
    RUNNING = "Running"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    CANCELLED = "Cancelled"

    @property
    def is_final(self) -> bool:
        return self not in (Phase.QUEUED, Phase.RUNNING)


NodePhase = Literal["Pending", "Running", "Staged", "Succeeded", "Failed", "Skipped", "Cancelled"]


class Report(Settings):
    model_config = Settings.model_config | {"strict": False, "extra": "ignore", "validate_by_name": True}


class Condition(Report):
    type: str = Field(description="Succeeded, Finished, Reconciling, Stalled or, for a Graph or Farm, Valid.")
    status: Literal["True", "False", "Unknown"] = Field(description="Whether it holds.")
    reason: str = Field(description="Why, in a word.")
    message: str = Field("", description="Why, in a sentence.")
    last_transition_time: str = Field(description="When its status last changed.")
    observed_generation: int = Field(description="The generation of the spec that it describes.")


class NodeStatus(Report):
    name: str = Field(description="Inside a composite, the path to the node.")
    phase: NodePhase = Field(description="A sink is `Staged` until its region commits.")
    attempts: int = Field(0, description="How many times it has started.")
    rows: int | None = Field(None, description="Rows that left it. Not known inside a fused stage.")
    rejects: int | None = Field(None, description="Rows that a `read` set aside.")
    seconds: float | None = Field(None, description="How long its stage ran.")
    server: str | None = Field(None, description="Where its last attempt ran.")
    message: str | None = Field(None, description="Why it failed or was skipped.")
    log: str | None = Field(None, description="If it failed, the end of its task's log.")


class EdgeStatus(Report):
    from_: str = Field(alias="from", description="`node.port`.")
    to: str = Field(description="The node that reads it, in another stage.")
    rows: int = Field(0, description="Rows that have entered it.")
    rows_per_second: int | None = Field(None, description="Lately, while its producer runs.")
    backlog_bytes: int = Field(0, description="What has entered it and has not been read yet.")


class OutputStatus(Report):
    name: str = Field(description="A sink, or the `node.port` of a kept output.")
    target: str = Field(description="Where it went. A kept output is an Arrow file on the volume.")
    is_kept: bool = Field(False, description="Whether it stays only for as long as the run exists.")
    rows: int | None = Field(None, description="How many rows it was given.")
    receipt: str = Field(description="What `verify` and `retry` hold it against, such as a checksum.")
    problem: str | None = Field(None, description="In a run that verifies another: what is wrong with it.")


class RegionRecord(Report):
    name: str = Field(description="Its first stage.")
    attempt: int = Field(description="Names its latest attempt. Later attempts have higher numbers.")
    state: Literal["Waiting", "Open", "Decided", "Done", "Failed", "Dropped"] = Field(
        description="From `Decided` on, it never reruns."
    )
    losses: int = Field(0, description="Attempts that ended with a lost drone.")
    failures: dict[str, int] = Field({}, description="Attempts that ended with a stage's own failure.")
    finished: list[str] = Field([], description="The stages of an undecided attempt that have finished.")
    rows: dict[str, int] = Field({}, description="Of each partition that has finished. A node shows only their sum.")
    seals: dict[str, int] = Field({}, description="For each stage, a digest of the files that it read.")
    dropped_for: str | None = Field(None, description="The node whose failure it could not do without.")


class Lineage(Report):
    """Its folders and files are relative to the volume."""

    kept: str = Field("", description="Its folder of kept outputs.")
    kept_before: str | None = Field(None, description="That of the run that it retries or verifies.")
    origin: str | None = Field(None, description="For a retry, the UID of the first run of those that it repeats.")
    is_overtaken: bool = Field(False, description="For a retry: another run has succeeded since the one it repeats.")
    sources: dict[str, str] = Field({}, description="For each node that reads a kept output, the file.")


class Ledger(Report):
    format: Literal[1] = Field(1, description="The version of this record's layout.")
    snapshot: str | None = Field(None, description="The Graph and its composites: JSON, compressed, in base 64.")
    lineage: Lineage = Field(Lineage(), description="What ties it to other runs.")
    regions: list[RegionRecord] = Field([], description="The regions that have started.")
    ending: Phase | None = Field(None, description="The phase that the run will end in, if it cannot succeed.")
    cause: str | None = Field(None, description="Why it will.")


class Observed(Report):
    message: str = Field("", description="What it waits for, why it failed, or what it did.")
    observed_generation: int | None = Field(None, description="The generation of the spec that this describes.")
    conditions: list[Condition] = Field([], description="For `kubectl wait` and GitOps tools.")


class GraphRunStatus(Observed):
    phase: Phase = Field(Phase.QUEUED, description="Queued, Running, Succeeded, Failed or Cancelled.")
    started_at: str | None = Field(None, description="When its first task started.")
    finished_at: str | None = Field(None, description="When it reached its final phase.")
    porter: dict[str, Any] | None = Field(None, description="The chart's settings for a pod that reaches the volume.")
    nodes: list[NodeStatus] = Field([], description="A summary of each node.")
    edges: list[EdgeStatus] = Field([], description="The traffic between its stages.")
    outputs: list[OutputStatus] = Field([], description="What it has published and kept.")
    log: str | None = Field(None, description="The end of the failed task's log.")
    ledger: Ledger | None = Field(None, description="What a new operator needs in order to carry on.")

    def kept(self, output: str) -> OutputStatus:
        """`output` is `node` or `node.port`. Raises NodeError if the run has not kept it."""
        kept = {each.name: each for each in self.outputs if each.is_kept}
        for name, each in kept.items():  # a node's default port comes first
            if output in (name, name.partition(".")[0]):
                return each
        remedy = did_you_mean(output, kept) or "; a node keeps its outputs with keep: true, once it has finished"
        raise NodeError(f"it has kept no output '{output}'{remedy}")


class GraphStatus(Observed):
    phase: str | None = Field(None, description="That of its last run; `Ready` if it has none; or `Invalid`.")
    last_run: str | None = Field(None, description="Its newest GraphRun.")
    last_run_at: str | None = Field(None, description="When that was made.")
    porter: dict[str, Any] | None = Field(None, description="The chart's settings for a pod that reaches the volume.")
    last_success_at: str | None = Field(None, description="When a run of it last succeeded.")
    last_tick: str | None = Field(None, description="The last tick of its schedule that started a run.")
    next_tick: str | None = Field(None, description="When its schedule next starts a run.")
    owed_since: str | None = Field(None, description="The first tick of its schedule since a run last succeeded.")
    applied: str | None = Field(
        None, description="A digest of the nodes, parameters and volume that last started a run."
    )


class ServerStatus(Report):
    name: str = Field(description="The Kubernetes node.")
    threads: int = Field(description="How many drones it may hold.")
    used: int = Field(description="Threads that hold a drone or are reserved for one.")


class FarmStatus(Observed):
    threads: int = Field(0, description="Threads on all its servers.")
    used: int = Field(0, description="Threads in use.")
    servers: list[ServerStatus] = Field([], description="The same for each server.")
