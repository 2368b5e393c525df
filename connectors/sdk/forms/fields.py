"""One input of an action or a connection: how it is declared, shown and converted."""

import dataclasses
import inspect
import ssl
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, Union, get_args, get_origin

import pydantic

from connectors.sdk.errors import StepError
from connectors.sdk.http.urls import parse_url
from connectors.sdk.values import LongDecimal, as_list, as_text, file_in, not_text, read_decimal, read_number
from connectors.sdk.values import is_file as is_file

if TYPE_CHECKING:
    from connectors.sdk.forms.inputs import Inputs

Escape = Literal["url", "json", "html", "sql"] | Callable[[str], str] | None

WIDGETS = {str: "text", int: "number", float: "number", bool: "boolean", list: "list", dict: "mapping"}
EXPECTED = {
    "string_type": "must be text",
    "int_type": "must be a whole number",
    "int_parsing": "must be a whole number",
    "int_from_float": "must be a whole number",
    "float_type": "must be a number",
    "float_parsing": "must be a number",
    "bool_type": "must be true or false",
    "bool_parsing": "must be true or false",
    "dict_type": "must be a set of names and values",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le}",
    "string_too_long": "must be at most {max_length} characters long",
    "too_long": "must have at most {max_length} items",
    "value_error": "{error}",
}


@dataclass(frozen=True)
class Field:
    """What a parameter's type cannot say. Put it in `Annotated`."""

    label: str = ""
    help: str = ""
    _: dataclasses.KW_ONLY
    multiline: bool = False
    secret: bool = False
    advanced: bool = False  # Seldom needed, so a form may fold it away.
    nullable: bool = False  # Null is a value of its own, not a blank. The function gets NULL for it.
    null_clears: bool = False  # For names and values, in an action that takes `clear`; see clearing.py.
    options: Callable[..., Iterable[Any]] | None = None  # Fills a dropdown from the account; see Option.
    widget: str = ""
    escape: Escape = None
    escape_by: Callable[[Mapping[str, Any]], Escape] | None = None
    min: float | None = None
    max: float | None = None
    max_length: int | None = None


class Input:
    def __init__(self, parameter: inspect.Parameter) -> None:
        self.parameter = parameter.name
        self.name = parameter.name.removesuffix("_")
        self.required = parameter.default is parameter.empty
        self.default = None if self.required else parameter.default
        self.type, self._notes = _unwrap(parameter.annotation)
        self._field = field = next((note for note in reversed(self._notes) if isinstance(note, Field)), Field())
        self.label = field.label or as_label(self.name)
        self.help, self.secret, self.escape = field.help, field.secret, field.escape
        self.advanced, self.options, self.has_options = field.advanced, field.options, bool(field.options)
        self.nullable, self.null_clears = field.nullable, field.null_clears
        self.choices: tuple[Any, ...] = get_args(self.type) if get_origin(self.type) is Literal else ()
        self.many = get_origin(self.type) is list
        self.group: Inputs | None = None
        self.widget = field.widget or self._natural_widget()

    @property
    def fields(self) -> dict[str, "Input"]:
        """The inputs inside a group, or inside each item of a list of groups."""
        return self.group.fields if self.group else {}

    @property
    def depends_on(self) -> list[str]:
        """The other inputs that its options are listed for."""
        names = inspect.signature(self.options).parameters if self.options else ()
        return [name.removesuffix("_") for name in names if name != "ctx"]

    @property
    def item_type(self) -> Any:
        return get_args(self.type)[0] if self.many else self.type

    def escape_in(self, config: Mapping[str, Any]) -> Escape:
        """How mapped data is escaped in this input of a step, which may depend on the step's other inputs."""
        return self._field.escape_by(config) if self._field.escape_by else self.escape

    def convert(self, value: Any) -> Any:
        """The value as the function wants it. A ValueError ends a sentence that begins with the input's name."""
        if (self.choices or self.item_type is str) and (file := file_in(value)):
            raise ValueError(f"must be text. {not_text(file).removesuffix('.')}")
        if self.choices:
            return self._choose(value)
        if self.many:
            value = as_list(value)
        elif self.type is str and (self.widget == "multiline" or not isinstance(value, dict | list)):
            value = as_text(value)
        elif self.widget == "number" and isinstance(value, bool):
            raise ValueError("must be a number")
        try:
            return self._validate(value)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            wording = EXPECTED.get(first["type"])
            problem = wording.format(**first.get("ctx", {})) if wording else f"is not valid: {first['msg']}"
            if first["loc"] and self.widget in ("list", "mapping"):
                place = first["loc"][0]
                problem = f"{f'item {place + 1}' if isinstance(place, int) else f'entry “{place}”'} {problem}"
            raise ValueError(problem) from None

    @cached_property
    def _validate(self) -> Callable[[Any], Any]:
        field = self._field
        bounds = pydantic.Field(ge=field.min, le=field.max, max_length=field.max_length)
        config = pydantic.ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)
        declared = self.type
        if self.item_type in (int, float):
            number: Any = Annotated[self.item_type, pydantic.WrapValidator(_with_every_digit)]
            declared = list[number] if self.many else number
        annotation: Any = Annotated[declared, bounds, *self._notes]
        return pydantic.TypeAdapter(annotation, config=config).validator.validate_python

    def _choose(self, value: Any) -> Any:
        spelling = as_text(value).strip().lower()
        for choice in self.choices:
            if as_text(choice).lower() == spelling:
                return choice
        raise ValueError(f"must be one of {', '.join(map(as_text, self.choices))}")

    def _natural_widget(self) -> str:
        if self.choices:
            return "choice"
        if dataclasses.is_dataclass(self.type):
            return "group"
        return "multiline" if self._field.multiline else WIDGETS.get(get_origin(self.type) or self.type, "json")


def _unwrap(annotation: Any) -> tuple[Any, list[Any]]:
    """Split `Annotated[X | None, ...]` or `Annotated[X, ...] | None` into X and its notes."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        inner, notes = _unwrap(arguments[0])
        return inner, [*notes, *arguments[1:]]
    if origin in (Union, UnionType) and len(others := [item for item in arguments if item is not NoneType]) == 1:
        return _unwrap(others[0])
    return Any if annotation is inspect.Parameter.empty else annotation, []


def as_label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _with_every_digit(value: Any, validate: Callable[[Any], Any]) -> Any:
    """pydantic would make a plain float of it, and knows no grouped thousands."""
    given = repr(value) if isinstance(value, LongDecimal) else value
    if isinstance(value, str) and (written := read_number(value)) is not None:
        given = format(written, "f")
    number = validate(given)
    return read_decimal(str(given).strip()) if isinstance(number, float) and type(given) in (str, int) else number


def _check_file(value: Any) -> Any:
    if not is_file(value):
        raise ValueError("must be a file, such as {{ files.report }} or the output of a download")
    return value


def _check_url(url: str) -> str:
    try:
        parsed = parse_url(url) if url else None
    except StepError:
        raise ValueError("must be an address that begins with https:// or http://") from None
    if parsed and parsed.login:
        raise ValueError("must not hold a user name or password")
    return url.strip()


def _check_certificate(text: str) -> str:
    try:
        if text:
            ssl.PEM_cert_to_DER_cert(text.strip())
    except ValueError:
        raise ValueError("must be a certificate in PEM form, from its BEGIN line to its END line") from None
    return text


File = Annotated[dict[str, Any], pydantic.BeforeValidator(_check_file)]
Files = Annotated[list[File], pydantic.BeforeValidator(as_list)]
Address = Annotated[str, pydantic.AfterValidator(_check_url)]
BaseUrl = Annotated[Address, Field("Base URL", "The secret is sent to this server and no other.")]
Certificate = Annotated[
    str,
    pydantic.AfterValidator(_check_certificate),
    Field(
        "Private CA certificate",
        "In PEM form, if your own authority signed the server's.",
        multiline=True,
        advanced=True,
    ),
]
