"""What a step does, in one line."""

import re
from collections import defaultdict
from typing import Any

from automate.core.definition import StepDefinition, TriggerDefinition
from automate.core.expressions import as_text
from automate.core.expressions.checks import CHECKS
from connectors.sdk import Action, Trigger

MAX_CHARACTERS = 120
REFERENCE = re.compile(r"\{\{-?\s*(?:trigger\.|steps\.)?([^|}]{1,200}?)\s*(?:\|[^}]{0,200})?-?\}\}")


def summarise_step(step: StepDefinition, action: Action) -> str:
    config = step.config
    if step.type == "filter":
        text = _rules(config.get("rules"), " or " if config.get("match") == "any" else " and ")
    elif step.type == "transform":
        fields = config.get("fields")
        text = f"Set {', '.join(fields)}" if fields and isinstance(fields, dict) else as_text(fields or "")
    elif step.type == "delay":
        waits = {"for": "Wait {}", "until": "Wait until {}", "approval": "Wait for approval"}
        text = next((words.format(config[name]) for name, words in waits.items() if name in config), "")
    else:
        text = _from_template(action, config)
    return _plain(text) or action.help.partition("\n")[0]


def summarise_trigger(trigger: TriggerDefinition, declared: Trigger) -> str:
    if declared.kind == "webhook":
        return "A request to its secret address" if trigger.connector == "webhook" else declared.help.partition("\n")[0]
    first = next(iter(declared.inputs.fields), "")
    every = declared.kind == "schedule" and trigger.config.get("every")
    return (
        _plain(f"Every {as_text(every)}" if every else as_text(trigger.config.get(first)))
        or declared.help.partition("\n")[0]
    )


def _rules(rules: Any, joint: str) -> str:
    def words(rule: dict[str, Any]) -> str:
        check = CHECKS.get(str(rule.get("check")))
        value = as_text(rule.get("value")) if check and check.takes_value else ""
        return f"{as_text(rule['field'])} {check.label if check else '…'} {value}"

    usable = [rule for rule in rules if isinstance(rule, dict) and rule.get("field")] if isinstance(rules, list) else []
    return joint.join(map(words, usable))


def _from_template(action: Action, config: dict[str, Any]) -> str:
    named = set(re.findall(r"\{(\w+)\}", action.summary))
    if not named & config.keys():
        return "" if named else action.summary
    values = {name: action.inputs.fields[name].default for name in named & action.inputs.fields.keys()}
    values |= {name: config[name] for name in named & config.keys()}
    texts = {n: ", ".join(map(as_text, v)) if isinstance(v, list) else as_text(v) for n, v in values.items()}
    return action.summary.format_map(defaultdict(str, texts))


def _plain(text: str) -> str:
    return " ".join(REFERENCE.sub(r"\1", text[: MAX_CHARACTERS * 10]).split())[:MAX_CHARACTERS]
