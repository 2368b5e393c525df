from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from connectors.sdk import Connector, Field, Problem, at_most_one

connector = Connector("schedule", description="Start a workflow at set times.", color="#0891b2")

SAMPLE = {"scheduled_at": "2026-03-02T09:00:00.000Z", "previous_at": "2026-03-01T09:00:00.000Z", "missed": 0}


def _one_timetable(config: Mapping[str, Any]) -> Iterator[Problem]:
    yield from at_most_one(config, "cron", "every")
    if not (config.get("cron") or config.get("every")):
        yield "cron", "Say when, with “cron” or “every”."


@connector.trigger("schedule", sample=SAMPLE, label="On a schedule", cross_check=_one_timetable)
def schedule(
    cron: Annotated[str, Field("Cron", "Such as 0 9 * * MON-FRI, in the workflow's time zone.")] = "",
    every: Annotated[str, Field("Every", "Such as 15m, counted from activation.", widget="duration")] = "",
) -> None:
    """Start a run at set times, or at an interval."""
