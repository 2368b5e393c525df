from typing import Any

from automate.core.steps.action import Action
from automate.core.steps.kind import Begun, Config, Wait

OPERATION = ("workflows", "run")
CHILD = "child"


class RunWorkflow(Action):
    """An action that waits for a child run, where others make a call."""

    def begin(self, config: Config, resolved: Any, now: float, timezone: str) -> Begun:
        return Wait(CHILD, None, "It waits for the workflow that it called.")

    def after_waiting(self, resolved: Any, now: float, is_simulated: bool = False) -> Any:
        """Only a simulation ends the wait without a child."""
        return {}
