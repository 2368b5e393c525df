"""Workflows to start from. Each is an ordinary workflow file beside this one, whose first line says what it does."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from automate.core import yamltext
from automate.core.definition import Definition, StepDefinition, TriggerDefinition
from automate.core.reading import read_definition

# What the files hold where only the user can know the value.
EXAMPLE_VALUES = (
    "you@example.com",
    "your-site.example.com",
    "your-account/your-repository",
    "#your-channel",
    "your-model",
)


@dataclass(frozen=True)
class Example:
    summary: str
    definition: Definition

    @property
    def parts(self) -> list[TriggerDefinition | StepDefinition]:
        return [self.definition.trigger, *self.definition.steps]

    @property
    def connectors(self) -> list[str]:
        used = [self.definition.trigger.connector, *(step.operation[0] for step in self.definition.steps)]
        return list(dict.fromkeys(used))

    @property
    def accounts(self) -> list[str]:
        """The connectors that it needs a connection for."""
        return list(dict.fromkeys(part.connector for part in self.parts if part.connection))


@cache
def examples() -> dict[str, Example]:
    """By slug, in the order of their files. They are read when first shown."""
    found = map(_read, sorted(Path(__file__).parent.glob("*.yaml")))
    return {example.definition.slug: example for example in found}


def _read(file: Path) -> Example:
    content = file.read_bytes()
    return Example(content.decode().splitlines()[0].removeprefix("# "), read_definition(yamltext.parse(content)))
