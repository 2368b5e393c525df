"""Compiles a JSON structure with Liquid in its texts."""

from collections.abc import Callable, Mapping
from typing import Any

from automate.core import jsontext
from automate.core.errors import ExpressionError
from automate.core.expressions import tree
from automate.core.expressions.blocks import compile_block
from automate.core.expressions.context import Context, Evaluator, Scope, entry_point
from automate.core.expressions.escaping import Escape, escape_texts, join, parse_json
from automate.core.expressions.lookup import OMITTED, present
from automate.core.expressions.operands import compile_chain
from automate.core.expressions.pieces import Pieces, is_encoded
from automate.core.expressions.syntax import has_expression, parse
from automate.core.limits import MAX_DEPTH
from automate.core.values import Placeholder, as_text, describe

# A text this short costs no more than the expression that read it, so it is not counted.
SHORT_TEXT_CHARACTERS = 200


def compile_value(value: Any, escape: Escape = None) -> Callable[[Scope], Any]:
    """Results share their parts with the scope and with each other: do not change them in place."""
    return entry_point(compile_part(value, escape))


def compile_fields(config: Mapping[str, Any], escapes: Mapping[str, Escape]) -> Callable[[Scope], dict[str, Any]]:
    """Compile a step's config, with an escape for each top-level key that has one."""
    fields = [(key, _compile(value, escapes.get(key), 0)) for key, value in config.items()]
    return entry_point(_build_object(fields))


def compile_part(value: Any, escape: Escape = None, depth: int = 0) -> Evaluator:
    """Compile a value that will sit `depth` levels down in a larger result."""
    evaluate = _compile(value, escape, depth)
    return (lambda context: present(evaluate(context))) if isinstance(value, str) else evaluate


def _compile(value: Any, escape: Escape, depth: int) -> Evaluator:
    if has_expression(value):
        return _compile_text(value, escape, depth)
    if isinstance(value, str) and escape == "json":
        value = parse_json(value)
    elif isinstance(value, list | dict) and not _is_constant(value, depth):
        inner = None if escape == "json" else escape
        if isinstance(value, list):
            items = [_compile(item, inner, depth + 1) for item in value]
            return lambda context: [found for item in items if (found := item(context)) is not OMITTED]
        fields = [(key, _compile(item, inner, depth + 1)) for key, item in value.items()]
        if any(map(has_expression, value)):
            return _build_object_with_keys([(_compile(key, inner, 0), field) for key, field in fields])
        return _build_object(fields)
    return lambda context: value


def _is_constant(value: Any, depth: int) -> bool:
    if not isinstance(value, list | dict):
        return not has_expression(value)
    if depth >= MAX_DEPTH:
        raise ExpressionError(jsontext.TOO_DEEP)
    parts = [*value, *value.values()] if isinstance(value, dict) else value
    return all(_is_constant(part, depth + 1) for part in parts)


def _build_object(fields: list[tuple[str, Evaluator]]) -> Callable[[Context], dict[str, Any]]:
    def build(context: Context) -> dict[str, Any]:
        result = {}
        for key, field in fields:
            if (value := field(context)) is not OMITTED:
                result[key] = value
        return result

    return build


def _build_object_with_keys(fields: list[tuple[Evaluator, Evaluator]]) -> Evaluator:
    def build(context: Context) -> dict[str, Any]:
        result = {}
        for read_key, field in fields:
            if (key := read_key(context)) is not OMITTED and (value := field(context)) is not OMITTED:
                if (key := as_text(key)) in result:
                    raise ExpressionError(f"Two keys of one object both came out as {describe(key)}.")
                result[key] = value
        return result

    return build


def _compile_text(text: str, escape: Escape, depth: int) -> Evaluator:
    nodes = parse(text).nodes
    if len(nodes) == 1 and isinstance(nodes[0], tree.Chain) and escape != "sql":
        return _compile_lone(nodes[0], escape, depth)
    write = compile_block(nodes, escape == "html")
    has_tags = not all(isinstance(node, str | tree.Chain) for node in nodes)

    def render(context: Context) -> Any:
        scope, pieces = context.scope, Pieces()
        if has_tags:
            context.scope = scope.child()
        try:
            write(context, pieces)
        finally:
            context.scope = scope
        result = join(pieces, escape)
        context.add_to_result(result, depth)
        return result

    return render


def _compile_lone(chain: tree.Chain, escape: Escape, depth: int) -> Evaluator:
    read, raw = compile_chain(chain, escape == "html"), chain.raw
    escapes = escape not in (None, "url", "json") and not raw
    verbatim = not escapes and escape != "json"

    def evaluate(context: Context) -> Any:
        value = read(context)
        kind = type(value)
        if kind is int or (kind is str and verbatim and len(value) < SHORT_TEXT_CHARACTERS):
            return value
        if kind is float or kind is bool or kind is Placeholder or value is None or value is OMITTED:
            return value
        present(value)
        if escapes:
            value = escape_texts(value, escape)
        elif escape == "json" and isinstance(value, str) and (raw or is_encoded(value, "json")):
            value = parse_json(value)
        context.add_to_result(value, depth)
        return str(value) if isinstance(value, str) else value

    return evaluate
