"""YAML 1.2 in and out, restricted to what JSON can hold."""

import io
import math
import re
from typing import Any

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from automate.core.errors import InvalidInput
from automate.core.jsontext import TOO_DEEP, check_depth
from automate.core.limits import MAX_BODY_BYTES, MAX_DEPTH
from connectors.sdk.values import LongDecimal, read_decimal, whole_characters

TAG = "tag:yaml.org,2002:"
KNOWN_TAGS = {
    TAG + name for name in ("map", "seq", "str", "int", "float", "bool", "null", "timestamp", "value", "merge")
}
NEEDS_QUOTES = 'Put quotes around a value that starts with {{, as in "{{ trigger.id }}".'
# Postcodes and phone numbers would lose their leading 0 or + as numbers, so they stay text.
NUMBER_LIKE_TEXT = re.compile(r"\+|-?0[0-9]|.*_")


def parse(source: bytes) -> Any:
    """Read YAML from outside, or raise InvalidInput."""
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_DEPTH + 1
    try:
        documents = [node for node in yaml.compose_all(source) if node.tag != TAG + "null"]
        if len(documents) > 1:
            raise InvalidInput("The file holds several YAML documents. Put each workflow in its own file.")
        value = _Builder().build(documents[0]) if documents else None
    except (MaxDepthExceededError, RecursionError):
        raise InvalidInput(TOO_DEEP) from None
    except MarkedYAMLError as error:
        line = error.problem_mark.line
        raise InvalidInput(f"Not valid YAML, at line {line + 1}: {error.problem}.{_hint(source, line)}") from None
    except ReaderError as error:
        raise InvalidInput(f"Not UTF-8 text, at byte {error.position}: {error.reason}. Save it as UTF-8.") from None
    except (YAMLError, ValueError, AssertionError) as error:
        raise InvalidInput(f"Not valid YAML: {error}.") from None
    check_depth(value)
    return value


def _hint(source: bytes, line: int) -> str:
    lines = source.splitlines()
    if re.search(rb"[:-] +\{[{%]", b"".join(lines[line : line + 1])):
        return f" {NEEDS_QUOTES}"
    # The parser may stumble only on the line after.
    if re.search(rb"(?m)^ *\t|(?:^ *|[:-])\xc2\xa0", b"\n".join(lines[max(line - 1, 0) : line + 1])):
        return " There is a tab or a no-break space on or just above that line. Use plain spaces."
    return ""


def dumps(value: Any) -> str:
    yaml = YAML(typ="rt", pure=True)
    yaml.width = 1_000_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.ignore_aliases = lambda _: True
    yaml.representer.add_representer(
        tuple, lambda representer, pair: representer.represent_sequence(TAG + "seq", pair, flow_style=True)
    )
    yaml.representer.add_representer(str, _represent_text)
    yaml.representer.add_representer(
        LongDecimal, lambda representer, number: representer.represent_scalar(TAG + "float", repr(number))
    )
    text = io.StringIO()
    yaml.dump(value, text)
    return text.getvalue()


def _represent_text(representer: Any, text: str) -> Any:
    # Only double quotes keep every kind of line break and control character as it is.
    is_block = "\n" in text and text.replace("\n", "").isprintable() and text[0] not in " \n" and text[-2:] != "\n\n"
    style = "|" if is_block else None if text.isprintable() and "{{" not in text else '"'
    return representer.represent_scalar(TAG + "str", text, style=style)


class _Builder:
    """Turns nodes into values, counting as it goes, since a few aliases can stand for billions."""

    def __init__(self) -> None:
        self._room = 2 * MAX_BODY_BYTES

    def build(self, node: Node) -> Any:
        self._room -= 40 + len(node.value)
        if self._room < 0:
            raise InvalidInput("The file is too large once its YAML aliases are written out.")
        if node.tag not in KNOWN_TAGS:
            raise _at(node, f"The YAML tag {node.tag} is not supported. Put quotes around a text that starts with '!'.")
        if isinstance(node, MappingNode):
            return self._mapping(node)
        if isinstance(node, SequenceNode):
            return [self.build(item) for item in node.value]
        return _scalar(node)

    def _mapping(self, node: MappingNode) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise _at(key, NEEDS_QUOTES)
            if key.tag == TAG + "merge":
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    if not isinstance(source, MappingNode):
                        raise _at(key, "Only a mapping can be merged with <<.")
                    merged = self.build(source) | merged
            elif (name := _text(key)) in own:
                raise _at(key, f"The key '{name}' is there twice.")
            else:
                own[name] = self.build(value)
        return merged | own


def _scalar(node: Node) -> Any:
    match str(node.tag).removeprefix(TAG):
        case "null":
            return None
        case "bool":
            return node.value.lower() == "true"
        case "int" | "float" if NUMBER_LIKE_TEXT.match(node.value):
            return node.value
        case "int":
            return int(node.value, 0)
        case "float" if node.value[-1].isalpha() or not math.isfinite(float(node.value)):
            return node.value
        case "float":
            return read_decimal(node.value)
    return _text(node)


def _text(node: Node) -> str:
    # JSON, which is YAML too, writes an emoji as two escapes.
    return whole_characters(node.value)


def _at(node: Node, message: str) -> InvalidInput:
    return InvalidInput(f"Line {node.start_mark.line + 1}: {message}")
