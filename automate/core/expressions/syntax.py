"""The one place that reaches into python-liquid: it parses, and its nodes become our tree."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import takewhile
from typing import Any

from liquid import Environment, Mode
from liquid.builtin import expressions as liquid
from liquid.builtin.content import ContentNode
from liquid.builtin.expressions import logical, primitive
from liquid.builtin.output import OutputNode
from liquid.builtin.tags import assign_tag, capture_tag, case_tag, for_tag, if_tag, liquid_tag, unless_tag
from liquid.exceptions import LiquidError
from liquid.token import TOKEN_EXPRESSION, Token

from automate.core.errors import ExpressionError
from automate.core.expressions import tree
from automate.core.expressions.filters import GUARDS, find_filter
from automate.core.expressions.notation import bracket_keys, read_key
from automate.core.values import describe

UNSUPPORTED_TAGS = ("include", "render", "tablerow", "cycle", "increment", "decrement", "ifchanged")
KEYED_BY_NAME = ("steps", "errors", "files")
GLOBAL_NAME = re.compile(r"trigger|steps|step\d+|errors|files|request|run|item|index")
MAX_CACHED_CHARACTERS = 10_000
CHECK_NAMES = {
    logical.EqExpression: "equals",
    logical.NeExpression: "not_equals",
    logical.GtExpression: "greater_than",
    logical.LtExpression: "less_than",
    logical.GeExpression: "at_least",
    logical.LeExpression: "at_most",
    logical.ContainsExpression: "contains",
}
EMPTINESS = {primitive.Empty: "empty", primitive.Blank: "blank"}


class Parser(Environment):
    logical_parentheses = True

    def setup_tags_and_filters(self, *, extra: bool = False) -> None:
        super().setup_tags_and_filters()
        for name in UNSUPPORTED_TAGS:
            del self.tags[name]
        # Otherwise {% else if x %} is silently read as {% else %}.
        for name in ("if", "unless"):
            vars(self.tags[name])["mode"] = Mode.STRICT

    def tokenizer(self) -> Callable[[str], Iterator[Token]]:
        tokenize = super().tokenizer()
        return lambda source: (
            token._replace(value=bracket_keys(token.value)) if token.kind == TOKEN_EXPRESSION else token
            for token in tokenize(source)
        )


PARSER = Parser()


def has_expression(text: Any) -> bool:
    return isinstance(text, str) and ("{{" in text or "{%" in text)


def parse(text: str) -> tree.Template:
    return _parse(text) if len(text) <= MAX_CACHED_CHARACTERS else _parse.__wrapped__(text)


def code_spans(text: str) -> list[tuple[int, int]]:
    """Where the expressions are in a text that parses."""
    tokens = Environment.tokenizer(PARSER)(text)
    return [(t.start_index, t.start_index + len(t.value)) for t in tokens if t.kind == TOKEN_EXPRESSION]


@lru_cache(maxsize=4096)
def _parse(text: str) -> tree.Template:
    try:
        reader = Reader()
        return tree.Template(reader.nodes(PARSER.from_string(text).nodes), tuple(reader.references))
    except LiquidError as error:
        line = text.count("\n", 0, error.token.start_index) if error.token else 0
        place = f"line {line + 1}, {describe(text.split(chr(10))[line].strip())}" if line else describe(text)
        raise ExpressionError(f"Bad expression syntax in {place}: {error.message}.") from None
    except RecursionError:
        raise ExpressionError(f"The expression {describe(text)} is nested too deeply.") from None


class Reader:
    """Translates nodes in the order they run, noting which names are local and which globals are read."""

    def __init__(self) -> None:
        self.references: list[tuple[tree.Reference, bool]] = []
        self.locals: dict[str, tree.Reference] = {}
        self.branches = 0
        self.loops = 0

    def nodes(self, nodes: list[Any]) -> tree.Block:
        return tuple(translated for node in nodes for translated in self.node(node))

    def block(self, block: Any, conditional: bool = True) -> tree.Block:
        if block is None:
            return ()
        before = set(self.locals)
        self.branches += conditional
        nodes = self.nodes(block.nodes)
        self.branches -= conditional
        # The block may not run, so a global name that it assigns may still be the global.
        self.locals = {k: v for k, v in self.locals.items() if k in before or not GLOBAL_NAME.fullmatch(k)}
        # The white space around tags that only compute is layout; a block of white space alone is meant.
        tags = tuple(node for node in nodes if not isinstance(node, str))
        return tags if block.blank and tags else nodes

    def node(self, node: Any) -> tree.Block:
        match node:
            case ContentNode():
                return (node.text,)
            case OutputNode():
                return (self.chain(node.expression),)
            case if_tag.IfNode() | unless_tag.UnlessNode():
                first = self.condition(node.condition)
                if isinstance(node, unless_tag.UnlessNode):
                    first = tree.Comparison("false", first)
                branches = [(first, self.block(node.consequence))]
                branches += [(self.condition(other.expression), self.block(other.block)) for other in node.alternatives]
                return (tree.If(tuple(branches), self.block(node.default)),)
            case case_tag.CaseNode():
                return (self.case(node),)
            case for_tag.ForNode():
                return (self.loop(node),)
            case for_tag.BreakNode() | for_tag.ContinueNode():
                if not self.loops:
                    raise ExpressionError("{% break %} and {% continue %} belong inside {% for %}.")
                return (tree.Jump(ends_loop=isinstance(node, for_tag.BreakNode)),)
            case assign_tag.AssignNode():
                chain = self.chain(node.expression)
                self.locals[node.name] = chain.head.origin if isinstance(chain.head, tree.Path) else ()
                return (tree.Assign(str(node.name), chain),)
            case capture_tag.CaptureNode():
                body = self.nodes(node.block.nodes)
                self.locals[node.name] = ()
                return (tree.Capture(str(node.name), body),)
            case liquid_tag.LiquidNode():
                return self.nodes(node.block.nodes)
        return ()  # a comment

    def case(self, node: Any) -> tree.If:
        branches, otherwise = [], None
        for when in node.blocks:
            if isinstance(when, case_tag.MultiExpressionBlockNode):
                tests = tuple(self.comparison("equals", node.expression, e) for e in when.expression.expressions)
                branches.append((tree.Logic(False, tests), self.block(when.block)))
            else:
                otherwise = when
        return tree.If(tuple(branches), self.block(otherwise))

    def loop(self, node: Any) -> tree.For:
        loop = node.expression
        name, items = str(loop.identifier), self.operand(loop.iterable)
        offset, limit = self.operand(loop.offset), self.operand(loop.limit)
        own = {name: items.origin if isinstance(items, tree.Path) else (), "forloop": ()}
        shadowed = {key: self.locals[key] for key in own if key in self.locals}
        self.locals |= own
        self.loops += 1
        body = self.block(node.block, conditional=False)
        self.loops -= 1
        self.locals = {key: origin for key, origin in self.locals.items() if key not in own} | shadowed
        return tree.For(name, items, offset, limit, loop.reversed, body, self.block(node.default))

    def condition(self, node: Any) -> tree.Condition:
        if isinstance(node, liquid.BooleanExpression):
            return self.condition(node.expression)
        if isinstance(node, logical.LogicalAndExpression | logical.LogicalOrExpression):
            sides = (self.condition(node.left), self.condition(node.right))
            return tree.Logic(isinstance(node, logical.LogicalAndExpression), sides)
        if type(node) in CHECK_NAMES:
            return self.comparison(CHECK_NAMES[type(node)], node.left, node.right)
        return tree.Comparison("true", self.operand(node, guarded=True))

    def comparison(self, check: str, left: Any, right: Any) -> tree.Comparison:
        for side, other in ((left, right), (right, left)):
            if type(other) in EMPTINESS and check in ("equals", "not_equals"):
                verb = "is" if check == "equals" else "not"
                return tree.Comparison(f"{verb}_{EMPTINESS[type(other)]}", self.operand(side, guarded=True))
        return tree.Comparison(check, self.operand(left, guarded=True), self.operand(right, guarded=True))

    def chain(self, node: Any) -> tree.Chain:
        filters = getattr(node, "filters", None) or []
        last_guard = max((index for index, call in enumerate(filters) if call.name in GUARDS), default=-1)
        head = self.operand(getattr(node, "left", None), guarded=last_guard >= 0)
        return tree.Chain(head, tuple(self.call(call, index <= last_guard) for index, call in enumerate(filters)))

    def call(self, node: Any, guarded: bool) -> tree.Call:
        given = [(getattr(argument, "name", ""), self.operand(argument.value, guarded)) for argument in node.args]
        call = tree.Call(node.name, tuple(v for name, v in given if not name), {name: v for name, v in given if name})
        find_filter(call.name).verify(call)
        return call

    def operand(self, node: Any, guarded: bool = False) -> tree.Operand:
        match node:
            case liquid.Path():
                return self.path(node, guarded)
            case primitive.RangeLiteral():
                return tree.Range(self.operand(node.start, guarded), self.operand(node.stop, guarded))
            case primitive.FloatLiteral() if node.value.is_integer():
                return tree.Literal(int(node.value))
            case primitive.Literal():
                return tree.Literal(node.value)
            case primitive.Empty() | primitive.Blank():
                return tree.Literal("")
            case primitive.Nil() | None:
                return tree.Literal(None)
        raise ExpressionError("Join comparisons with 'and' or 'or'.")

    def path(self, node: Any, guarded: bool) -> tree.Path:
        segments: list[Any] = [
            self.path(key, guarded) if isinstance(key, liquid.Path) else read_key(key) if isinstance(key, str) else key
            for key in node.path
        ]
        root = segments[0]
        if not isinstance(root, str):
            raise ExpressionError("A path starts with a name, such as trigger or steps.")
        if root in self.locals:
            return tree.Path(tuple(segments), self.locals[root])
        if root in KEYED_BY_NAME and len(segments) > 1 and isinstance(segments[1], int):
            segments[1] = str(segments[1])
        reference = tuple(takewhile(lambda key: not isinstance(key, tree.Path), segments))
        self.references.append((reference, not guarded and not self.branches))
        return tree.Path(tuple(segments), reference)
