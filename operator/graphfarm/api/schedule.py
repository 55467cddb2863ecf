"""When a Graph runs by itself."""

from datetime import UTC, datetime, timedelta
from typing import Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import Field, field_validator, model_validator

from graphfarm_nodes.errors import did_you_mean
from graphfarm_nodes.settings import Settings

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


class TickParameter(Settings):
    name: str = Field(description="One of the Graph's parameters.")
    days_before: int = Field(0, ge=-3660, le=3660, description="Calendar days before the tick: 1 is yesterday.")
    format: str = Field("%Y-%m-%d", description="How it is spelt, as for `strftime`.")


class Schedule(Settings):
    cron: str = Field(description="Minute, hour, day, month and weekday, such as `30 2 * * *`.")
    time_zone: str = Field("UTC", description="Of `cron` and the parameters, such as `Europe/Berlin`.")
    suspend: bool = Field(False, description="Skips ticks. They are not made up afterwards.")
    parameters: list[TickParameter] = Field([], description="Values taken from the date of each tick.")

    @field_validator("time_zone")
    @classmethod
    def _zone_is_known(cls, zone: str) -> str:
        try:
            ZoneInfo(zone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"unknown time zone '{zone}'{did_you_mean(zone, available_timezones())}") from None
        return zone

    @field_validator("cron")
    @classmethod
    def _cron_ticks(cls, cron: str) -> str:
        try:
            if len(cron.split()) > 5:  # with seconds, cronsim would skip or repeat a tick when the clocks change
                raise CronSimError("too many fields")
            next(CronSim(_SHORTHANDS.get(cron, cron), datetime(2000, 1, 1)))
        except (CronSimError, StopIteration) as error:
            reason = str(error).lower() or "no such day"
            raise ValueError(f"{reason}; expected minute, hour, day, month and weekday, such as '30 2 * * *'") from None
        return cron

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        if len({parameter.name for parameter in self.parameters}) < len(self.parameters):
            raise ValueError("it gives a parameter twice")
        return self

    def tick_after(self, moment: datetime) -> datetime:
        ticks = CronSim(_SHORTHANDS.get(self.cron, self.cron), moment.astimezone(ZoneInfo(self.time_zone)))
        # From the second pass of a repeated hour, cronsim first gives the ticks of the first.
        return next(tick for local in ticks if (tick := local.astimezone(UTC)) > moment)

    def last_tick(self, first: datetime, now: datetime) -> datetime | None:
        """From `first` up to `now`. It looks back further and further, as a long outage holds many ticks."""
        reach, latest, earliest = timedelta(minutes=1), None, first - timedelta(seconds=1)
        while True:
            moment = max(earliest, now - reach)
            while (moment := self.tick_after(moment)) <= now:
                latest = moment
            if latest or now - reach <= earliest:
                return latest
            reach *= 2

    def values(self, tick: datetime) -> dict[str, str]:
        local = tick.astimezone(ZoneInfo(self.time_zone))
        return {each.name: (local - timedelta(days=each.days_before)).strftime(each.format) for each in self.parameters}
