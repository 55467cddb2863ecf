"""One run a tick, whenever the operator looks at the clock."""

import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from graphfarm.api.problems import ManifestError, validate
from graphfarm.api.schedule import Schedule
from graphfarm.api.status import GraphStatus
from graphfarm.kube import ticks
from graphfarm.kube.graph_status import with_last_success
from tests.compiler.manifests import spec

BERLIN = ZoneInfo("Europe/Berlin")
NIGHTLY = validate(
    Schedule, {"cron": "30 2 * * *", "timeZone": "Europe/Berlin", "parameters": [{"name": "day", "daysBefore": 1}]}
)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def started(schedule, moments, status=None):
    """The status is all that passes from one look to the next, as it is after a restart."""
    status, due = status or GraphStatus(), []
    for moment in moments:
        tick, status = ticks.follow(schedule, status, moments[0], moment)
        due += [tick] if tick else []
    return due, status


def every(minutes, start, end):
    return [
        utc(start) + timedelta(minutes=at) for at in range(0, (utc(end) - utc(start)) // timedelta(minutes=1), minutes)
    ]


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("2027-03-27", "2027-03-30", ["2027-03-27 01:30", "2027-03-28 01:00", "2027-03-29 00:30"]),
        ("2027-10-30", "2027-11-02", ["2027-10-30 00:30", "2027-10-31 00:30", "2027-11-01 01:30"]),
    ],
)
@pytest.mark.parametrize("minutes", [1, 7, 50, 600])
def test_half_past_two_in_berlin_comes_once_a_day_when_the_clocks_change(start, end, expected, minutes):
    assert started(NIGHTLY, every(minutes, start, end))[0] == list(map(utc, expected))


def test_a_year_with_outages_under_a_day_gives_each_day_once():
    chance, moments = random.Random(1), [utc("2027-01-01")]
    while moments[-1] < utc("2028-01-01"):
        moments.append(moments[-1] + timedelta(seconds=chance.choice([1, 60, 1800, 3600, 20 * 3600]) * chance.random()))
    days = [NIGHTLY.values(tick)["day"] for tick in started(NIGHTLY, moments)[0]]
    assert days[:365] == [str(datetime(2026, 12, 31).date() + timedelta(days=day)) for day in range(365)]


def test_an_hourly_schedule_runs_in_both_passes_of_the_repeated_hour():
    hourly = validate(Schedule, {"cron": "@hourly", "timeZone": "Europe/Berlin"})
    due, _ = started(hourly, every(10, "2027-10-30 22:30", "2027-10-31 02:30"))
    assert [tick.astimezone(BERLIN).hour for tick in due] == [1, 2, 2, 3]


@pytest.mark.parametrize(("cron", "latest"), [("* * * * *", "2029-06-05 12:34"), ("0 0 29 2 *", "2028-02-29")])
def test_only_the_latest_missed_tick_is_made_up(cron, latest):
    due, _ = started(validate(Schedule, {"cron": cron}), [utc("2027-01-01"), *[utc("2029-06-05 12:34:56")] * 2])
    assert due == [utc(latest)]


def test_a_clock_that_goes_back_repeats_no_tick():
    moments = map(utc, ["2027-01-01", "2027-01-01 01:30:01", "2027-01-01 01:29", "2027-01-01 01:31"])
    assert started(NIGHTLY, list(moments))[0] == [utc("2027-01-01 01:30")]


def test_ticks_during_a_suspension_are_not_made_up():
    _, status = started(NIGHTLY, [utc("2027-01-01"), utc("2027-01-01 02:00")])
    due, status = started(NIGHTLY.model_copy(update={"suspend": True}), [utc("2027-01-03")], status)
    assert (due, status.next_tick, status.owed_since) == ([], None, None)
    assert started(NIGHTLY, [utc("2027-01-05 12:00"), utc("2027-01-06 12:00")], status)[0] == [utc("2027-01-06 01:30")]


def test_a_success_is_owed_from_the_first_tick_until_a_later_run_succeeds():
    def succeeded(at):
        return {"metadata": {"creationTimestamp": at}, "status": {"phase": "Succeeded", "finishedAt": at}}

    _, status = started(NIGHTLY, every(600, "2027-01-01", "2027-01-03"))
    assert with_last_success(status, [succeeded("2026-12-31T01:30:00Z")]).owed_since == "2027-01-01T01:30:00Z"
    assert with_last_success(status, [succeeded("2027-01-01T01:30:00Z")]).owed_since == "2027-01-02T01:30:00Z"
    status = with_last_success(status, [succeeded("2027-01-02T01:30:00Z")])
    assert (status.owed_since, with_last_success(status, []).last_success_at) == (None, "2027-01-02T01:30:00Z")


@pytest.mark.parametrize(
    ("schedule", "says"),
    [
        ("{cron: '61 * * * *'}", "bad minute; expected minute, hour"),
        ("{cron: '0 30 2 * * *'}", "too many fields"),
        ("{cron: '0 0 30 2 *'}", "bad day-of-month"),
        ("{cron: '@daily', timeZone: Europe/Berln}", "did you mean 'Europe/Berlin'"),
        ("{cron: '@daily', timeZone: ../etc}", "unknown time zone"),
        ("{cron: '@daily', parameters: [{name: dya}]}", "unknown parameter 'dya'; did you mean 'day'"),
        ("{cron: '@daily'}", "gives no value, and there is no default, for: day"),
    ],
)
def test_a_schedule_that_cannot_work_is_refused(schedule, says):
    with pytest.raises(ManifestError, match=says):
        spec(f"{{schedule: {schedule}, parameters: [{{name: day}}], nodes: [{{name: a, sql: {{query: SELECT 1}}}}]}}")
