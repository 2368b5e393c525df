"""Errors whose message tells a person what to change."""

from collections.abc import Iterable
from dataclasses import dataclass


class InvalidInput(Exception):
    """A request that cannot be carried out as given. Commands exit 2 on it and the API answers 400."""


@dataclass(frozen=True)
class Problem:
    """Something wrong with a workflow: in one step, in the trigger (`step` is "") or as a whole (None)."""

    message: str
    step: str | None = None
    field: str = ""

    def __str__(self) -> str:
        owner = "" if self.step is None else f"step '{self.step}'" if self.step else "trigger"
        place = ", ".join(filter(None, [owner, self.field]))
        return f"{place}: {self.message}" if place else self.message


class InvalidWorkflow(InvalidInput):
    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__("\n".join(map(str, self.problems)))


class ExpressionError(InvalidInput):
    """An expression or rule that cannot be parsed or evaluated. It fails its step as `mapping`."""
