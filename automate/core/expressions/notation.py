"""How a path is spelled, so that any key can be written."""

import re
from collections.abc import Iterable

KEY = r"[\w-]+\??"
# What is not code: a string, or a comment line inside {% liquid %}.
INERT = r"""'[^']*'|"[^"]*"|^[ \t]*\#.*"""
DOTTED_KEY = re.compile(rf"{INERT}|\.\.|-?\d+\.\d+|{KEY}|\.(?P<key>{KEY})", re.MULTILINE)
INDEX = re.compile(r"0|[1-9][0-9]{0,17}")
# Liquid's strings have no escapes, so a key in brackets may spell a character as \uXXXX.
CODE_POINT = re.compile(r"\\u([0-9a-fA-F]{4})")
UNWRITABLE = re.compile(r'["\x00-\x1f]|(?<=[}%])\}|\\(?=u)')


def bracket_keys(expression: str) -> str:
    """Turn `a.b` into `a["b"]`: after a dot, Liquid misreads keys such as `limit`, `in`, `0` and `2-fa`."""

    def bracket(match: re.Match[str]) -> str:
        if not (key := match["key"]):
            return match[0]
        return f"[{key}]" if INDEX.fullmatch(key) else f'["{key}"]'

    return DOTTED_KEY.sub(bracket, expression)


def read_key(written: str) -> str:
    return CODE_POINT.sub(lambda match: chr(int(match[1], 16)), written)


def write_key(key: str | int) -> str:
    if isinstance(key, int):
        return f"[{key}]"
    if re.fullmatch(KEY, key):
        return f".{key}"
    return '["' + UNWRITABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", key) + '"]'


def write_path(path: Iterable[str | int]) -> str:
    return "".join(map(write_key, path)).removeprefix(".")
