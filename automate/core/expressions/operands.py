"""Compiles paths, filter chains and conditions to closures."""

from collections.abc import Callable
from typing import Any

from automate.core.errors import ExpressionError, InvalidInput
from automate.core.expressions import tree
from automate.core.expressions.checks import CHECKS
from automate.core.expressions.context import Context, Evaluator, check_list_size, check_text_size
from automate.core.expressions.files import TAKE_A_FILE, check_filter
from automate.core.expressions.filters import FILTERS, GUARDS
from automate.core.expressions.filters.numbers import to_json_number, whole
from automate.core.expressions.lookup import Missing, MissingField, is_sampled, look_up, placeholder_for
from automate.core.expressions.notation import write_path
from automate.core.values import Placeholder, is_empty, is_true
from connectors.sdk.values import CONTAINERS

# Filters hand these on untouched.
UNKNOWN = (Missing, Placeholder)


def _is_blank(value: Any) -> bool:
    return value is False or is_empty(value.strip() if isinstance(value, str) else value)


TESTS: dict[str, Callable[[Any], bool]] = {
    "true": is_true,
    "false": lambda value: not is_true(value),
    "is_blank": _is_blank,
    "not_blank": lambda value: not _is_blank(value),
}


def compile_operand(operand: tree.Operand) -> Evaluator:
    if isinstance(operand, tree.Path):
        return _compile_path(operand)
    if isinstance(operand, tree.Range):
        read = compile_range(operand)
        return lambda context: list(numbers) if type(numbers := read(context)) is range else numbers
    value = operand.value
    return lambda context: value


def compile_range(operand: tree.Range) -> Evaluator:
    read_first, read_last = compile_operand(operand.first), compile_operand(operand.last)

    def read(context: Context) -> Any:
        ends = read_first(context), read_last(context)
        if unknown := [end for end in ends if type(end) in UNKNOWN]:
            return unknown[0]
        first, last = map(whole, ends)
        check_list_size(last - first + 1)
        context.check_time()
        return range(first, last + 1)

    return read


def _without_link(run: Any) -> Any:
    return {name: run[name] for name in run if name != tree.APPROVAL_URL[1]} if isinstance(run, dict) else run


def _compile_path(path: tree.Path) -> Evaluator:
    keys, origin = path.segments, path.origin
    if any(isinstance(key, tree.Path) for key in keys):
        readers = [compile_operand(key if isinstance(key, tree.Path) else tree.Literal(key)) for key in keys]

        def read_dynamic(context: Context) -> Any:
            found = [read_key(context) for read_key in readers]
            return next((key for key in found if type(key) in UNKNOWN), None) or look_up(context.scope, found, origin)

        return read_dynamic
    if len(keys) == 1 and keys[0] in tree.KEYED_BY_NAME:
        # These grow as the run goes on: a step that kept the original would come to contain itself.
        return lambda context: dict(v) if isinstance(v := look_up(context.scope, keys, origin), dict) else v
    if keys == tree.APPROVAL_URL[:1] == origin:
        return lambda context: _without_link(look_up(context.scope, keys, origin))
    if any(isinstance(key, int) for key in keys):
        return lambda context: look_up(context.scope, keys, origin)

    def read(context: Context) -> Any:
        value: Any = context.scope
        try:
            for key in keys:
                value = value[key]
        except (KeyError, TypeError):
            return look_up(context.scope, keys, origin)
        return value

    return read


def compile_chain(chain: tree.Chain, in_html: bool) -> Evaluator:
    """The result may be Missing or a Placeholder."""
    read = compile_operand(chain.head)
    last_guard = max((index for index, call in enumerate(chain.calls) if call.name in GUARDS), default=-1)
    for index, (call, following) in enumerate(zip(chain.calls, [*chain.calls[1:], None], strict=False)):
        # A fraction stays exact from one arithmetic filter to the next, so a third times three is one.
        settles = FILTERS[call.name].arithmetic and not (following and FILTERS[following.name].arithmetic)
        read = _compile_call(read, call, chain.head, settles, in_html, is_guarded=index < last_guard)
    return read


def _compile_call(
    read: Evaluator, call: tree.FilterCall, head: tree.Operand, settles: bool, in_html: bool, is_guarded: bool
) -> Evaluator:
    known = FILTERS[call.name]
    function, takes_context, guards = known.function, known.takes_context, call.name in GUARDS
    timed, refuses_files = not (guards or known.arithmetic), call.name not in TAKE_A_FILE
    constants = [argument.value for argument in call.arguments if isinstance(argument, tree.Literal)]
    folded = len(constants) == len(call.arguments) and not call.options
    arguments = [compile_operand(argument) for argument in call.arguments]
    options = {name: compile_operand(option) for name, option in call.options.items()}
    fixed = {"in_html": in_html} if known.takes_in_html else {}

    def apply(context: Context, value: Any) -> Any:
        if type(value) in UNKNOWN and not guards:
            return value
        given, named = constants, fixed
        if not folded:
            given = [argument(context) for argument in arguments]
            named = {name: option(context) for name, option in options.items()} | fixed
            for argument in () if guards else (*given, *named.values()):
                if type(argument) in UNKNOWN:
                    return argument
        if timed:
            context.check_time()
        try:
            if refuses_files and (isinstance(value, CONTAINERS) or not folded):
                check_filter(call.name, value, *given, *named.values())
            result = function(context, value, *given, **named) if takes_context else function(value, *given, **named)
            if timed and isinstance(result, str):
                check_text_size(len(result))
            return to_json_number(result) if settles else result
        except InvalidInput as error:
            source, origin = (head.known_part, head.origin) if isinstance(head, tree.Path) else ((), ())
            lacks_field = isinstance(error, MissingField) and is_sampled(context.scope, origin)
            if lacks_field or (context.scope.sampled and _holds_placeholder(value)):
                return placeholder_for(source or [call.name])
            if is_guarded and isinstance(error, MissingField):
                return value if known.drops_matches else Missing(error.__str__)
            place = f"{write_path(source)} | " if source else ""
            raise ExpressionError(f"{place}{call.name}: {error}") from None

    if known.on_integers and folded and type(operand := constants[0]) is int:
        return _with_integer_shortcut(read, apply, known.on_integers, operand)
    return lambda context: apply(context, read(context))


def _with_integer_shortcut(
    read: Evaluator, apply: Callable[[Context, Any], Any], operate: Callable[[int, int], int], operand: int
) -> Evaluator:
    def evaluate(context: Context) -> Any:
        value = read(context)
        if type(value) is int and -(2**63) < (result := operate(value, operand)) < 2**63:
            return result
        return apply(context, value)

    return evaluate


def _holds_placeholder(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(_holds_placeholder, value.values() if isinstance(value, dict) else value))
    return type(value) is Placeholder


def compile_condition(condition: tree.Condition | tree.Operand) -> Evaluator:
    if isinstance(condition, tree.Logic):
        parts = [compile_condition(part) for part in condition.conditions]
        combine = all if condition.needs_all else any
        return lambda context: combine(part(context) for part in parts)
    if not isinstance(condition, tree.Comparison):
        read = compile_operand(condition)
        return lambda context: None if type(value := read(context)) is Missing else value
    name, read_left, read_right = condition.check, compile_condition(condition.left), compile_condition(condition.right)

    def holds(context: Context) -> bool:
        context.check_time()
        left, right = read_left(context), read_right(context)
        if type(left) is Placeholder or type(right) is Placeholder:
            return False
        return TESTS[name](left) if name in TESTS else CHECKS[name].apply(left, right, context.scope.timezone)[0]

    return holds
