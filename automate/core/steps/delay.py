from collections.abc import Iterator
from typing import Any

from automate.core.errors import InvalidInput
from automate.core.expressions import Placeholder, has_expression
from automate.core.steps.kind import Config, Kind, Wait
from automate.core.times import iso, parse_duration, parse_time

LATEST_SECONDS = 100 * 365 * 86_400
TIME, APPROVAL = "time", "approval"
WORDS = {"for": "Wait {}", "until": "Wait until {}", "approval": "Wait for approval"}


class Delay(Kind):
    name = "delay"
    is_pure = False

    def problems(self, config: Config, timezone: str) -> Iterator[tuple[str, str]]:
        for field, value in [("for", config.get("for")), ("until", config.get("until")), (APPROVAL, _timeout(config))]:
            if value is not None and not has_expression(value):
                try:
                    parse_time(value, timezone) if field == "until" else parse_duration(value)
                except InvalidInput as error:
                    yield field, str(error)

    def summary(self, config: Config) -> str:
        return next((words.format(config[name]) for name, words in WORDS.items() if name in config), "")

    def begin(self, config: Config, resolved: Any, now: float, timezone: str) -> Wait:
        until = _end(resolved, now, timezone)
        return Wait(APPROVAL, until, "It needs a person's approval.") if is_approval(resolved) else Wait(TIME, until)

    def after_waiting(self, resolved: Any, now: float, is_simulated: bool = False) -> Any:
        """A simulated approval is given."""
        if is_approval(resolved):
            return {"approved": is_simulated, "by": None, "comment": "", "timed_out": not is_simulated}
        return {"resumed_at": iso(now)}


def is_approval(config: Config) -> bool:
    return config.get(APPROVAL) is not None


def _timeout(config: Config) -> Any:
    return config[APPROVAL].get("timeout") if isinstance(config.get(APPROVAL), dict) else None


def _end(config: Config, now: float, timezone: str) -> float | None:
    """None for an approval that waits for as long as it takes."""
    timeout = _timeout(config)
    if any(isinstance(value, Placeholder) for value in (timeout, *config.values())):
        return now
    if is_approval(config):
        if timeout is None:
            return None
        seconds = parse_duration(timeout)
    elif "until" in config and config.get("for") is None:
        seconds = parse_time(config["until"], timezone).timestamp() - now
    else:
        seconds = parse_duration(config.get("for"))
    return now + min(max(seconds, 0), LATEST_SECONDS)
