from typing import Any

from automate.core.steps.kind import Config, Failed, Kind
from automate.core.values import as_text


class Fail(Kind):
    name = "fail"

    def outputs(self, config: Config) -> dict[str, str]:
        return {}

    def summary(self, config: Config) -> str:
        return as_text(config.get("message"))

    def begin(self, config: Config, resolved: Any, now: float, timezone: str) -> Failed:
        return Failed("fail", as_text(resolved.get("message")) or "The workflow stopped here on purpose.")
