"""Credentials that someone typed or pasted into a step instead of a connection."""

import re
from collections.abc import Collection
from typing import Any

from automate.core.expressions import has_expression, reference_to
from automate.core.problems import BLANK

SECRET_NAME = re.compile(
    r"(?i)(?:^|[^a-z])(?:authorization|cookie|auth|pwd|sig|jwt)$|passw(?:or)?d$|passphrase$|secret(?:[-_]?key)?$"
    r"|(?:api|app|access|auth|private|subscription|functions|license)[-_]?key$"
    r"|(?<!page)(?<!page[-_])(?<!next)(?<!next[-_])(?<!sync)(?<!sync[-_])token$"
)
# A name and its value in an address, a form body or JSON text, and the login in an address.
IN_TEXT = re.compile(
    r"""(?P<lead>(?:^|[?&])(?P<parameter>[\w.-]{1,60})=|"(?P<member>[\w.-]{1,60})"\s{0,9}:\s{0,9}"|(?<=://))"""
    r"""(?P<value>(?(parameter)[^&#\s]+|(?(member)(?:\\.|[^"\\])+|[^/@\s:]{0,200}:[^/@\s]{0,200}(?=@))))"""
)


def is_secret_name(name: str, in_query: bool = False) -> bool:
    return bool(SECRET_NAME.search(name)) or (in_query and name.lower() in ("key", "appid"))


def withheld(config: dict[str, Any], declared: Collection[str] = ()) -> dict[str, Any]:
    """The config with a blank in place of each credential. `declared` names the inputs known to be secret."""
    return {name: _withhold(name, value, name in declared, name == "query") for name, value in config.items()}


def _withhold(name: str, value: Any, secret: bool, in_query: bool) -> Any:
    if isinstance(value, dict):
        return {key: _withhold(key, item, is_secret_name(key, in_query), False) for key, item in value.items()}
    if isinstance(value, list):
        return [_withhold(name, item, secret, in_query) for item in value]
    if secret and value not in (None, "", True, False) and not has_expression(value):
        return _blank(name)
    return IN_TEXT.sub(_withhold_in_text, value) if isinstance(value, str) else value


def _withhold_in_text(match: re.Match[str]) -> str:
    name = match["parameter"] or match["member"]
    if (
        "{{" in match["value"]
        or "{%" in match["value"]
        or (name and not is_secret_name(name, bool(match["parameter"])))
    ):
        return match[0]
    return match["lead"] + _blank(name or "login")


def _blank(name: str) -> str:
    return reference_to([BLANK, re.sub(r"\W", "_", name)])
