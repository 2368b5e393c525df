"""A function's signature read as a form, and the checking of what is entered in it."""

import dataclasses
import difflib
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from connectors.sdk.errors import bad_input
from connectors.sdk.forms.fields import Input
from connectors.sdk.values import as_list

Problem = tuple[str, str]
# Looks at several inputs together. Its values may still hold expressions.
CrossCheck = Callable[[Mapping[str, Any]], Iterable[Problem]]
IsDynamic = Callable[[Any], bool]
# A null that was given, where None stands for nothing given.
NULL: Any = object()


class Inputs:
    """The parameters of the given functions. A parameter whose type is a dataclass is a group of further inputs."""

    def __init__(self, *functions: Callable[..., Any], cross_check: CrossCheck | None = None) -> None:
        parameters = [item for each in functions for item in inspect.signature(each, eval_str=True).parameters.values()]
        asked = [item for item in parameters if item.name != "ctx" and item.kind != item.POSITIONAL_ONLY]
        self.fields = {field.name: field for field in map(Input, asked)}
        self._cross_check = cross_check
        for field in self.fields.values():
            if dataclasses.is_dataclass(group := field.item_type) and isinstance(group, type):
                field.group = Inputs(group, cross_check=getattr(group, "cross_check", None))
        self._required = [name for name, field in self.fields.items() if field.required]
        self._defaults = {name: field.default for name, field in self.fields.items() if field.default is not None}

    def check(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Resolved values, converted to their declared types and completed with defaults."""
        problems: list[Problem] = []
        checked = self._read(values, None, "", problems)
        if problems:
            raise bad_input(" ".join(message for _, message in problems))
        return checked

    def problems(self, config: Mapping[str, Any], is_dynamic: IsDynamic) -> list[Problem]:
        """What can be seen to be wrong before a run. A nested field is named by its path, as in `paginate.items`."""
        problems: list[Problem] = []
        self._read(config, is_dynamic, "", problems)
        return problems

    def arguments(self, checked: Mapping[str, Any]) -> dict[str, Any]:
        """Checked values as keyword arguments for the function."""
        arguments = {}
        for name, value in checked.items():
            field = self.fields[name]
            if field.group and value is not NULL:
                groups = [field.item_type(**field.group.arguments(item)) for item in as_list(value)]
                value = groups if field.many else groups[0]
            arguments[field.parameter] = value
        return arguments

    def _read(
        self, values: Mapping[str, Any], is_dynamic: IsDynamic | None, prefix: str, problems: list[Problem]
    ) -> dict[str, Any]:
        given = {}
        for name, value in values.items():
            path = f"{prefix}{name}"
            if (field := self.fields.get(name)) is None:
                problems.append((path, f"There is no input “{path}”. {self._suggest(str(name))}"))
            elif value is None and field.nullable:
                given[name] = NULL
            elif not _is_blank(field, value):
                try:
                    given[name] = _convert(field, value, is_dynamic, path, problems)
                except ValueError as error:
                    given[name] = value
                    problems.append((path, f"“{path}” {error}."))
        for name in self._required:
            if name not in given:
                came_out_null = not is_dynamic and values.get(name, "") is None
                cause = " Its value was null." if came_out_null else ""
                problems.append((prefix + name, f"“{prefix}{name}” is required.{cause}"))
        checked = self._defaults | given
        if self._cross_check:
            problems.extend((prefix + name, message) for name, message in self._cross_check(checked))
        return checked

    def _suggest(self, name: str) -> str:
        if nearest := difflib.get_close_matches(name.lower(), self.fields, n=1):
            return f"Did you mean “{nearest[0]}”?"
        return f"The inputs are {', '.join(self.fields)}." if self.fields else "None is needed."


def parameter(name: str, annotation: Any, default: Any = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def taking(parameters: Iterable[inspect.Parameter], function: Callable[..., Any] | None = None) -> Callable[..., Any]:
    """A function with these parameters, for inputs that are known only at run time."""
    declared: Any = function or (lambda: None)
    declared.__signature__ = inspect.Signature(list(parameters))
    return declared


def _is_blank(field: Input, value: Any) -> bool:
    if field.required and field.many and value == []:
        return True
    return value is None or (value == "" and (field.required or field.type not in (str, Any)))


def _convert(field: Input, value: Any, is_dynamic: IsDynamic | None, path: str, problems: list[Problem]) -> Any:
    if is_dynamic and _holds_expression(value, is_dynamic) and not (field.group and isinstance(value, dict | list)):
        return value
    if not field.group:
        return field.convert(value)
    if field.many and not isinstance(value, list):
        raise ValueError("must be a list")
    groups = []
    for index, item in enumerate(value if field.many else [value]):
        if isinstance(item, dict):
            groups.append(
                field.group._read(item, is_dynamic, f"{path}.{index}." if field.many else f"{path}.", problems)
            )
        elif is_dynamic and isinstance(item, str) and is_dynamic(item):
            return value
        else:
            raise ValueError(f"must {'list items that ' * field.many}have the keys {', '.join(field.fields)}")
    return groups if field.many else groups[0]


def _holds_expression(value: Any, is_dynamic: IsDynamic) -> bool:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    return any(_holds_expression(item, is_dynamic) for item in value) if isinstance(value, list) else is_dynamic(value)


def at_most_one(values: Mapping[str, Any], *names: str) -> list[Problem]:
    given = [name for name in names if values.get(name) not in (None, "")]
    return [(given[1], f"Use either “{given[0]}” or “{given[1]}”, not both.")] if len(given) > 1 else []
