"""Step numbers, for `stepN`: given once, never changed and never reused."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import count

from automate.core.definition import Definition, StepDefinition
from automate.core.errors import ExpressionError, InvalidWorkflow, Problem
from automate.core.expressions import references


def number_in(name: str | int) -> int | None:
    """3 for "step3"; None for any other name."""
    match = re.fullmatch(r"step([1-9][0-9]{0,9})", str(name))
    return int(match[1]) if match else None


def fill_in_numbers(definition: Definition) -> Definition:
    """A step without a number or position takes its place in the file."""
    taken = {step.number for step in definition.steps if step.number}
    spare = count(max([len(definition.steps), *taken]) + 1)
    steps = []
    for place, step in enumerate(definition.steps, start=1):
        if step.number is None or step.position is None:
            number = step.number or (next(spare) if place in taken else place)
            position = place if step.position is None else step.position
            step = step.model_copy(update={"number": number, "position": position})
        steps.append(step)
    return definition.with_steps(steps)


def keep_numbers(definition: Definition, stored: Mapping[str, int], next_number: int, chosen: set[str]) -> Definition:
    """Renumber an incoming definition so that steps which exist keep the numbers they have.

    A new step keeps a free number that its author chose (its key is in `chosen`), and otherwise gets an unused one.
    Raises InvalidWorkflow if that changes what a `stepN` in the definition means.
    """
    numbers = {step.key: stored[step.key] for step in definition.steps if step.key in stored}
    held = set(numbers.values())
    for step in definition.steps:
        if step.number and step.key not in numbers and step.number not in held:  # noqa: SIM102
            if step.key in chosen or step.number >= next_number:
                numbers[step.key] = step.number
    unused = count(max([next_number - 1, *numbers.values()]) + 1)
    steps = [step.model_copy(update={"number": numbers.get(step.key) or next(unused)}) for step in definition.steps]

    meant = {step.number: step.key for step in definition.steps}
    actual = {step.number: step.key for step in steps}
    if problems := [
        Problem(_moved(number, meant.get(number), actual.get(number)), step.key)
        for step in steps
        for number in sorted(_numbers_read_by(step))
        if meant.get(number) != actual.get(number)
    ]:
        raise InvalidWorkflow(problems)
    return definition.with_steps(steps)


def _numbers_read_by(step: StepDefinition) -> set[int]:
    with suppress(ExpressionError):
        return {number for path in references([step.config, step.for_each]) if (number := number_in(path[0]))}
    return set()


def _moved(number: int, meant: str | None, actual: str | None) -> str:
    here, there = (f"'{key}'" if key else "no step" for key in (meant, actual))
    return (
        f"step{number} is {here} in this file but {there} in the stored workflow. "
        "Refer to the step as steps.<key>, or start from an export, which carries the numbers."
    )
