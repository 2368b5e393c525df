"""What looks wrong in a draft but blocks nothing."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from automate.core.definition import Definition, StepDefinition
from automate.core.errors import ExpressionError, Problem
from automate.core.expressions import Placeholder, Scope, has_expression, required_references
from automate.core.expressions.checks import CHECKS
from automate.core.expressions.lookup import Missing, look_up
from automate.core.expressions.tree import Reference
from automate.core.steps import kind_of
from automate.core.values import as_text
from automate.gallery import EXAMPLE_VALUES
from automate.models import Connection
from automate.workflows.calling import call_warnings
from automate.workflows.samples import Samples

UNKNOWN = Placeholder("")


def find_warnings(samples: Samples) -> list[Problem]:
    definition = samples.draft.definition
    found = [example_values_left(definition), _endless_batch(definition), _broken_connections(definition)]
    found.append(call_warnings(definition))
    return [*chain(*found), *_missing_from_samples(samples)]


def _endless_batch(definition: Definition) -> Iterator[Problem]:
    batch = definition.trigger.batch
    if batch is not None and not any(map(batch.get, ("count", "max_wait", "cron", "when"))):
        yield Problem("Nothing releases its batch. Say when, or release it by hand under Batches.", "", "batch")


def _broken_connections(definition: Definition) -> Iterator[Problem]:
    broken = dict(Connection.objects.filter(broken_at__isnull=False).values_list("name", "problem"))
    names = {"": definition.trigger.connection} | {step.key: step.connection for step in definition.steps}
    for key, name in names.items():
        if name in broken:
            yield Problem(f"The connection '{name}' is broken: {broken[name]}", key, "connection")


def example_values_left(definition: Definition) -> Iterator[Problem]:
    configs = {"": definition.trigger.config} | {step.key: step.config for step in definition.steps}
    for key, config in configs.items():
        for field, value in config.items():
            for example in filter(as_text(value).__contains__, EXAMPLE_VALUES):
                yield Problem(f"{example} is only an example. Put in your own.", key, field)


def _missing_from_samples(samples: Samples) -> list[Problem]:
    """Real data may differ, so these are no problems."""
    steps = samples.draft.steps
    needs = [(step.key, *need) for step in steps for need in _needs(step)]
    keys = {f"step{step.number}": step.key for step in steps}
    read = {str(path[1]) if path[0] == "steps" and path[1:] else keys.get(str(path[0])) for *_, path in needs}
    recorded = samples.recorded([step.key for step in steps if step.key in read and step.type != "transform"])
    outputs = {step.key: _shape(step.config.get("fields")) for step in steps if step.type == "transform"}
    outputs = {step.key: outputs.get(step.key, UNKNOWN) if step.for_each is None else UNKNOWN for step in steps}
    outputs |= {key: sample.value for key, sample in recorded.items()}
    scope = Scope({alias: outputs[key] for alias, key in keys.items()}, steps=outputs)
    if any(path[0] == "trigger" for *_, path in needs) and samples.trigger.is_complete:
        scope["trigger"] = samples.trigger.value
    return [
        Problem(f"Not in the sample: {found.explain()}", key, field)
        for key, field, path in needs
        if path[0] in scope and (path[0] != "steps" or (path[1:] and path[1] in outputs))
        if isinstance(found := look_up(scope, path, path), Missing)
    ]


def _needs(step: StepDefinition) -> Iterator[tuple[str, Reference]]:
    config = _without_presence_tests(step.config) if kind_of(step).decision else step.config
    for field, value in [("for_each", step.for_each), *config.items()]:
        with suppress(ExpressionError):
            yield from ((field, path) for path in required_references(value))


def _without_presence_tests(value: Any) -> Any:
    if isinstance(value, list):
        return [
            _without_presence_tests(item) for item in value if not (isinstance(item, dict) and tests_presence(item))
        ]
    return {name: _without_presence_tests(item) for name, item in value.items()} if isinstance(value, dict) else value


def tests_presence(rule: dict[str, Any]) -> bool:
    check = CHECKS.get(str(rule.get("check")))
    return check is not None and not check.takes_value


def _shape(fields: Any) -> Any:
    """As much of a transform's output as its fields show."""
    if isinstance(fields, dict) and not any(map(has_expression, fields)):
        return {name: _shape(value) for name, value in fields.items()}
    return UNKNOWN
