from typing import Any

from automate.core.steps.kind import Begun, Config, Kind, Perform


class Action(Kind):
    name = "action"
    calls_out = can_loop = True
    is_pure = False

    def begin(self, config: Config, resolved: Any, now: float, timezone: str) -> Begun:
        return Perform()
