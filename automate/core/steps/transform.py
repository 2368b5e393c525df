from typing import Any

from automate.core.steps.kind import Config, Done, Kind
from automate.core.values import as_text


class Transform(Kind):
    name = "transform"
    can_loop = True

    def summary(self, config: Config) -> str:
        fields = config.get("fields")
        return f"Set {', '.join(fields)}" if fields and isinstance(fields, dict) else as_text(fields or "")

    def begin(self, config: Config, resolved: Any, now: float, timezone: str) -> Done:
        return Done(resolved, resolved.get("fields"))
