from collections.abc import Collection, Iterator, Mapping
from typing import Any

from automate.core.expressions import Scope, has_expression
from automate.core.expressions.rules import compile_rules, rule_problems
from automate.core.steps.kind import ERROR, Comparison, Config, Done, Kind, Resolver
from automate.core.values import as_text
from automate.core.wording import did_you_mean

OTHER = "other"
CASE_KEYS = ("name", "rules", "match")
MAX_CASES = 50
MAX_NAME_CHARACTERS = 60


class Switch(Kind):
    name = "switch"
    decision = "matched"
    own_fields = ("cases", "every_match")

    def outputs(self, config: Config) -> dict[str, str]:
        return {name.lower(): name for name in map(name_of, cases_in(config)) if name} | {OTHER: "Other"}

    def problems(self, config: Config, timezone: str) -> Iterator[tuple[str, str]]:
        cases, taken = config.get("cases"), {OTHER, ERROR}
        if cases is None:
            return
        if not (isinstance(cases, list) and 0 < len(cases) <= MAX_CASES and cases == cases_in(config)):
            yield "cases", f"cases must be a list of 1 to {MAX_CASES} cases, each with a name and rules."
            return
        for number, case in enumerate(cases, 1):
            yield from (("cases", f"Case {number}: {problem}") for problem in _problems(case, taken))
            taken.add(name_of(case).lower())
        if not isinstance(config.get("every_match"), bool | None):
            yield "every_match", "every_match must be true or false."

    def summary(self, config: Config) -> str:
        return ", ".join(filter(None, map(name_of, cases_in(config))))

    def compile(self, config: Config, escapes: Mapping[str, Any]) -> Resolver:
        cases = [compile_rules(case["rules"], case.get("match") or "all") for case in config["cases"]]
        takes_all = _takes_all(config)

        def try_cases(scope: Scope) -> list[dict[str, Any]]:
            verdicts = []
            for case in cases:
                verdicts.append(case(scope))
                if verdicts[-1]["passed"] and not takes_all:
                    break
            return verdicts

        return try_cases

    def begin(self, config: Config, resolved: Any, now: float, timezone: str) -> Done:
        tried = list(zip(config["cases"], resolved, strict=False))
        cases = [{"name": case["name"]} | verdict for case, verdict in tried] + config["cases"][len(tried) :]
        matched = [name_of(case) for case, verdict in tried if verdict["passed"]]
        return Done(config | {"cases": cases}, {"matched": matched})

    def exits(self, output: Any) -> Collection[str]:
        return [name.lower() for name in output["matched"]] or (OTHER,)

    def can_take_both(self, config: Config, one: str, other: str) -> bool:
        return _takes_all(config) and OTHER not in (one, other)

    def why_not(self, key: str, output: Any) -> str:
        return f"The switch '{key}' matched {_matches(output)}."

    def describe_change(self, before: Any, after: Any) -> str:
        return f"It matched {_matches(before)}, and would match {_matches(after)}."

    def comparisons(self, given: Any, output: Any) -> list[Comparison]:
        cases = cases_in(given) if isinstance(given, dict) else []
        if not any("passed" in case for case in cases):
            return [Comparison(name, True, []) for name in output["matched"]]
        return [Comparison(name_of(case), case.get("passed"), case["rules"] * ("passed" in case)) for case in cases]


def cases_in(config: Config) -> list[Config]:
    cases = config.get("cases")
    return [case for case in cases if isinstance(case, dict)] if isinstance(cases, list) else []


def name_of(case: Config) -> str:
    return as_text(case.get("name")).strip()


def _matches(output: Any) -> str:
    return ", ".join(output["matched"]) or "no case"


def _takes_all(config: Config) -> bool:
    return config.get("every_match") is True


def _problems(case: Config, taken: Collection[str]) -> Iterator[str]:
    yield from (f"Unknown key '{key}'.{did_you_mean(str(key), CASE_KEYS)}" for key in case if key not in CASE_KEYS)
    name = name_of(case)
    if not name or len(name) > MAX_NAME_CHARACTERS or has_expression(name) or not name.isprintable():
        yield f"Give it a name of up to {MAX_NAME_CHARACTERS} characters, with no expression in it."
    elif name.lower() in taken:
        yield f"The switch already has an output called '{name}'."
    yield from rule_problems(case.get("rules"), case.get("match") or "all")
