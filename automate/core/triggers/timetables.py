"""When a schedule is due: by cron in a time zone, or at a fixed interval."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from typing import Any

from cronsim import CronSim, CronSimError

from automate.core.errors import InvalidInput
from automate.core.times import describe_duration, parse_duration, parse_zone
from automate.core.values import as_text, describe

SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
MAX_CRON_CHARACTERS = 200
SHORTEST_CHECK_SECONDS = 10


@dataclass(frozen=True)
class Cron:
    """Across a change of the clocks it acts as Debian's cron does: a time of day comes once, an interval runs on."""

    line: str
    timezone: str

    def times(self, after: datetime) -> Iterator[datetime]:
        for local in CronSim(self.line, after.astimezone(parse_zone(self.timezone))):
            # In an hour that comes twice, a time of day means the first, which may be past.
            if (moment := local.astimezone(UTC)) > after:
                yield (after := moment)

    def catch_up(self, due: datetime, now: datetime) -> tuple[datetime, int]:
        """The last time up to now, counting from one that is due, and how many came before it."""
        missed = 0
        for moment in self.times(due):
            if moment > now:
                break
            due, missed = moment, missed + 1
        return due, missed

    def __str__(self) -> str:
        return CronSim(self.line, datetime.now(UTC)).explain()


@dataclass(frozen=True)
class Interval:
    length: timedelta

    def times(self, after: datetime) -> Iterator[datetime]:
        while after.year < 9000:
            yield (after := after + self.length)

    def catch_up(self, due: datetime, now: datetime) -> tuple[datetime, int]:
        missed = (now - due) // self.length
        return due + missed * self.length, missed

    def __str__(self) -> str:
        return f"Every {describe_duration(self.length.total_seconds())}"


def read_cron(value: Any, timezone: str) -> Cron:
    line = " ".join(as_text(value).split())
    cron = Cron(SHORTHANDS.get(line.lower(), line), timezone)
    try:
        if len(line) > MAX_CRON_CHARACTERS:
            raise CronSimError("Too long")
        next(cron.times(datetime.now(UTC)))
    except CronSimError as error:
        raise InvalidInput(
            f"Cannot read {describe(value)} as cron: {str(error).lower()}. "
            "Give minute, hour, day, month and weekday, such as 0 9 * * MON-FRI."
        ) from None
    except StopIteration:
        raise InvalidInput(f"The cron line {describe(value)} names a day that never comes.") from None
    return cron


def read_timetable(config: dict[str, Any], timezone: str) -> Cron | Interval:
    if config.get("cron"):
        return read_cron(config["cron"], timezone)
    if (seconds := parse_duration(config.get("every"))) < 1:
        raise InvalidInput("The interval must be at least 1s.")
    return Interval(timedelta(seconds=seconds))


def read_check_times(config: dict[str, Any], timezone: str) -> Cron | Interval:
    """A poll's timetable."""
    if config.get("cron") and config.get("every") not in (None, ""):
        raise InvalidInput("Use either “cron” or “every”, not both.")
    if config.get("cron") or parse_duration(config.get("every")) >= SHORTEST_CHECK_SECONDS:
        timetable = read_timetable(config, timezone)
        # Only a cron line with seconds can be faster than once a minute, and its seconds repeat every minute.
        pairs = pairwise(islice(timetable.times(datetime.now(UTC)), 62))
        if all((later - earlier).total_seconds() >= SHORTEST_CHECK_SECONDS for earlier, later in pairs):
            return timetable
    raise InvalidInput(f"Checks must be at least {SHORTEST_CHECK_SECONDS} seconds apart.")
