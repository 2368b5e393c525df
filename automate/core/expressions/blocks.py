"""Compiles a template's text and tags to closures that write pieces."""

from collections.abc import Callable, Sequence
from typing import Any

from automate.core.expressions import tree
from automate.core.expressions.context import Context
from automate.core.expressions.filters.lists import as_list
from automate.core.expressions.filters.numbers import whole
from automate.core.expressions.lookup import present
from automate.core.expressions.operands import compile_chain, compile_condition, compile_operand, compile_range
from automate.core.expressions.pieces import Pieces
from automate.core.values import Placeholder
from connectors.sdk.values import is_file

# It returns the {% break %} or {% continue %} that cut it short, if any.
Writer = Callable[[Context, Pieces], tree.Jump | None]


def compile_block(nodes: tree.Block, in_html: bool) -> Writer:
    writers = [_compile_node(node, in_html) for node in nodes]

    def write(context: Context, pieces: Pieces) -> tree.Jump | None:
        for writer in writers:
            if jump := writer(context, pieces):
                return jump
        return None

    return write


def _compile_node(node: tree.Node, in_html: bool) -> Writer:
    match node:
        case str():
            return lambda context, pieces: pieces.write(node)
        case tree.Chain():
            read, raw = compile_chain(node, in_html), node.raw
            return lambda context, pieces: pieces.place(read(context), raw)
        case tree.Assign():
            read = compile_chain(node.value, in_html)
            return lambda context, pieces: context.scope.update({node.name: read(context)})
        case tree.Capture():
            return _compile_capture(node, in_html)
        case tree.If():
            return _compile_if(node, in_html)
        case tree.For():
            return _compile_for(node, in_html)
        case tree.Jump():
            return lambda context, pieces: node


def _compile_capture(node: tree.Capture, in_html: bool) -> Writer:
    body = compile_block(node.body, in_html)

    def write(context: Context, pieces: Pieces) -> tree.Jump | None:
        context.check_time()
        captured = Pieces()
        jump = body(context, captured)
        context.scope[node.name] = captured.capture()
        return jump

    return write


def _compile_if(node: tree.If, in_html: bool) -> Writer:
    branches = [(compile_condition(condition), compile_block(body, in_html)) for condition, body in node.branches]
    otherwise = compile_block(node.otherwise, in_html)

    def write(context: Context, pieces: Pieces) -> tree.Jump | None:
        return next((body for holds, body in branches if holds(context)), otherwise)(context, pieces)

    return write


def _compile_for(node: tree.For, in_html: bool) -> Writer:
    read_items = compile_range(node.items) if isinstance(node.items, tree.Range) else compile_operand(node.items)
    read_offset, read_limit = compile_operand(node.offset), compile_operand(node.limit)
    body, otherwise = compile_block(node.body, in_html), compile_block(node.otherwise, in_html)

    def write(context: Context, pieces: Pieces) -> tree.Jump | None:
        context.check_time()
        items = _sequence(present(read_items(context)))
        items = items[_count(read_offset(context)) :][: _count(read_limit(context))]
        if not items:
            return otherwise(context, pieces)
        scope = context.scope
        shadowed = {name: scope[name] for name in (node.name, "forloop") if name in scope}
        for index, item in enumerate(reversed(items) if node.reverse else items):
            context.check_time()
            scope[node.name] = item
            scope["forloop"] = _position(index, len(items), shadowed.get("forloop"))
            if (jump := body(context, pieces)) and jump.ends_loop:
                break
        for name in {node.name, "forloop"}:
            del scope[name]
        scope.update(shadowed)
        return None

    return write


def _sequence(value: Any) -> Sequence[Any]:
    if isinstance(value, dict) and not is_file(value):
        return [[key, item] for key, item in value.items()]
    return value if isinstance(value, range) else as_list(value)


def _count(value: Any) -> int | None:
    return None if present(value) is None or type(value) is Placeholder else max(whole(value), 0)


def _position(index: int, length: int, parent: Any) -> dict[str, Any]:
    return {
        "index": index + 1,
        "index0": index,
        "rindex": length - index,
        "rindex0": length - index - 1,
        "first": index == 0,
        "last": index == length - 1,
        "length": length,
        "parentloop": parent,
    }
