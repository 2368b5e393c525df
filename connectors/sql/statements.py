"""Turns what the author wrote into a statement with placeholders, and the values to bind to them.

The engine hands over each mapped value as JSON between ⟦ and ⟧. None of it ever becomes part of the statement, so a
quote misread here could cause an error but no injection.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from connectors.sdk.errors import bad_input
from connectors.sdk.values import as_text, read_decimal

HOLE = "\0"
READING = re.compile(r"(?:\s|\(|--[^\n]*|/\*.*?\*/)*+(select|with|values|table|show|describe)\b", re.I | re.S)
WRITING = re.compile(r"\b(insert|update|delete|merge|into)\b", re.I)
BEFORE_VALUE = (
    r"(?P<before>\b(?:(?:not\s+)?in\s*\(|(?:any|all|unnest)\s*\(|limit|offset|order\s+by)\s*)?"
    r"(?:\0|(?<![:\w]):(?P<name>[a-z_]\w*))"
)


class Syntax(NamedTuple):
    tokens: re.Pattern[str]
    placeholder: Callable[[int], str]
    empty_set: str


def syntax(comment: str, text: str, name: str, placeholder: Callable[[int], str], empty_set: str) -> Syntax:
    """The patterns are those of a dialect's comments, string literals and other quotations."""
    pattern = rf"(?P<comment>{comment})|(?P<text>{text})|(?P<quoted>{name})|{BEFORE_VALUE}"
    return Syntax(re.compile(pattern, re.I | re.S), placeholder, empty_set)


def only_reads(sql: str) -> bool:
    """A guess, which the database then enforces."""
    text, _ = _without_values(sql)
    return bool(READING.match(text)) and not WRITING.search(text)


def bind(sql: str, parameters: Mapping[str, Any], dialect: Syntax) -> tuple[str, list[Any]]:
    text, inserted = _without_values(sql)
    if not text.replace(HOLE, "").strip():
        raise bad_input("The statement itself cannot come from mapped data. Write it out, and map only its values.")
    mapped, values = iter(inserted), list[Any]()

    def place(value: Any) -> str:
        values.append(value)
        return f" {dialect.placeholder(len(values))} "

    def replace(token: re.Match[str]) -> str:
        if token["comment"]:
            return _filled(token[0], mapped, lambda _: "")
        if (token["text"] or token["quoted"]) and HOLE not in token[0]:
            return token[0]
        if token["text"] or token["quoted"]:
            return place(_literal(token, mapped))
        if token["name"] and token["name"] not in parameters:
            raise bad_input(f"The statement uses :{token['name']}, which is not among the “parameters”.")
        value = parameters[token["name"]] if token["name"] else next(mapped)
        before = token["before"] or ""
        word = "".join(before.lower().split())
        if word == "orderby":
            raise bad_input("Mapped data can stand for a value, but not for the column to order by.")
        if isinstance(value, list) and word in ("in(", "notin("):
            nothing = f"{'= any' if word == 'in(' else '<> all'} ({dialect.empty_set}"
            return before + ",".join(place(_plain(item)) for item in value) if value else nothing
        as_it_is = word in ("limit", "offset") or (isinstance(value, list) and word.endswith("("))
        return before + place(value if as_it_is else _plain(value))

    return dialect.tokens.sub(replace, text), values


def _plain(value: Any) -> Any:
    """Text, which the database reads as the column's type. To MySQL the number 0 would equal any word."""
    return value if value is None or isinstance(value, bool) else as_text(value)


def _literal(token: re.Match[str], mapped: Iterator[Any]) -> str:
    """A literal with data in it, such as '%{{ name }}%', is bound as a whole."""
    quote, inside = token[0][0], token[0][1:-1]
    if token["quoted"] or "\\" in inside:
        raise bad_input("Mapped data can stand for a value or in a plain 'text', but not in a name or beside escapes.")
    return _filled(inside.replace(quote * 2, quote), mapped, lambda value: "" if value is None else as_text(value))


def _filled(text: str, mapped: Iterator[Any], spell: Callable[[Any], str]) -> str:
    return re.sub(HOLE, lambda _: spell(next(mapped)), text)


def _without_values(sql: str) -> tuple[str, list[Any]]:
    parts, values, position = [], [], 0
    try:
        while (start := sql.find("⟦", position)) >= 0:
            parts.append(sql[position:start])
            value, end = json.JSONDecoder(parse_float=read_decimal).raw_decode(sql, start + 1)
            values.append(value)
            position = end + 1
    except ValueError:
        raise bad_input("The statement cannot hold the character ⟦. Pass such text as a parameter.") from None
    return HOLE.join(part.replace(HOLE, "") for part in [*parts, sql[position:]]), values
