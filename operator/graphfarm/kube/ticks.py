"""Follows a Graph's schedule. All that it remembers is in the Graph's status, so a restart changes nothing."""

from datetime import datetime

from graphfarm.api.schedule import Schedule
from graphfarm.api.status import GraphStatus
from graphfarm.runtime.report import timestamp


def follow(
    schedule: Schedule | None, status: GraphStatus, since: datetime, now: datetime
) -> tuple[datetime | None, GraphStatus]:
    """The tick to start a run for, if one is due, and the status to store once that run exists.

    `since` is when the schedule was set, for a status that does not know it yet.
    """
    if not schedule or schedule.suspend:
        return None, status.model_copy(update={"next_tick": None, "owed_since": None})
    floor = datetime.fromisoformat(status.last_tick) if status.last_tick else since  # the clock may have gone back
    first = datetime.fromisoformat(status.next_tick) if status.next_tick else schedule.tick_after(max(since, floor))
    due = schedule.last_tick(first, now) if first <= now else None
    update = {"next_tick": timestamp(schedule.tick_after(max(now, floor)).timestamp())}
    if due:
        update |= {
            "last_tick": timestamp(due.timestamp()),
            "owed_since": status.owed_since or timestamp(first.timestamp()),
        }
    return due, status.model_copy(update=update)


def owing(status: GraphStatus, now: datetime) -> GraphStatus:
    """For a Graph that cannot run. Its tick stays due, and is made up once the Graph has been mended."""
    is_due = status.next_tick and datetime.fromisoformat(status.next_tick) <= now
    return status.model_copy(update={"owed_since": status.owed_since or status.next_tick}) if is_due else status
