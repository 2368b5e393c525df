from collections.abc import Collection, Iterator, Mapping
from typing import Any

from automate.core.expressions.checks import CHECKS
from automate.core.expressions.rules import compile_rules, rule_problems
from automate.core.steps.kind import YES, Comparison, Config, Done, Kind, Resolver
from automate.core.values import as_text

NO = "no"


class Filter(Kind):
    name = "filter"
    decision = "passed"
    own_fields = ("rules", "match")

    def outputs(self, config: Config) -> dict[str, str]:
        return {YES: "Yes", NO: "No"}

    def problems(self, config: Config, timezone: str) -> Iterator[tuple[str, str]]:
        if config.get("rules") is not None:
            yield from (("rules", text) for text in rule_problems(config["rules"], config.get("match") or "all"))

    def summary(self, config: Config) -> str:
        rules = config["rules"] if isinstance(config.get("rules"), list) else []
        usable = (rule for rule in rules if isinstance(rule, dict) and rule.get("field"))
        return (" or " if config.get("match") == "any" else " and ").join(map(_in_words, usable))

    def compile(self, config: Config, escapes: Mapping[str, Any]) -> Resolver:
        return compile_rules(config["rules"], config.get("match") or "all")

    def begin(self, config: Config, resolved: Any, now: float, timezone: str) -> Done:
        return Done(_as_compared(config, resolved), resolved)

    def exits(self, output: Any) -> Collection[str]:
        return (YES,) if output["passed"] else (NO,)

    def why_not(self, key: str, output: Any) -> str:
        return f"The filter '{key}' {'passed' if output['passed'] else 'did not pass'}."

    def verdict(self, output: Any) -> str:
        return "passed" if output["passed"] else "not_passed"

    def comparisons(self, given: Any, output: Any) -> list[Comparison]:
        rules = output.get("rules")
        return [Comparison("", output["passed"], rules)] if isinstance(rules, list) else []

    def is_dead_end(self, output: Any, linked: Collection[str]) -> bool:
        return not output["passed"] and NO not in linked


def _as_compared(config: Config, verdict: dict[str, Any]) -> Config:
    """The config with the values compared filled in. Rules that were never tried stay as written."""
    rules = list(config["rules"])
    for index, tried in enumerate(verdict["rules"]):
        rules[index] = rules[index] | {"field": tried.get("actual")}
        if "value" in rules[index]:
            rules[index]["value"] = tried.get("value")
    return config | {"rules": rules}


def _in_words(rule: dict[str, Any]) -> str:
    check = CHECKS.get(str(rule.get("check")))
    value = as_text(rule.get("value")) if check and check.takes_value else ""
    return f"{as_text(rule['field'])} {check.label if check else '…'} {value}"
