"""The fields to extract: as a JSON Schema for the model, and as a check of what it answers."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from connectors.llm.answers import unusable
from connectors.sdk import Field, LongDecimal, as_text, parse_json

# For each type, its name in JSON Schema and what it is once parsed.
TYPES = {
    "text": ("string", (str,)),
    "number": ("number", (int, float, LongDecimal)),
    "boolean": ("boolean", (bool,)),
    "list": ("array", (list,)),
}


@dataclass(frozen=True)
class Wanted:
    name: Annotated[str, Field("Name")]
    type: Annotated[Literal["text", "number", "boolean", "list"], Field("Type")] = "text"
    description: Annotated[str, Field("Description", "Tells the model what to look for.")] = ""
    choices: Annotated[list[str] | None, Field("Choices", "For text: the only answers allowed.")] = None
    required: Annotated[bool, Field("Required", "Fail if the text does not hold it. Otherwise it is null.")] = False

    def schema(self) -> dict[str, Any]:
        # Null is always allowed, or the model would have to make up what the text does not say.
        schema: dict[str, Any] = {"type": [TYPES[self.type][0], "null"], "description": self.description}
        if self.type == "list":
            schema["items"] = {"type": "string"}
        if self.type == "text" and self.choices:
            schema["enum"] = [*self.choices, None]
        return schema

    def read(self, value: Any) -> Any:
        if value is None and self.required:
            raise unusable(f"The model found no “{self.name}” in the text.")
        if value is not None and type(value) not in TYPES[self.type][1]:
            raise unusable(f"The model gave {as_text(value)[:80]} for “{self.name}”, which is not of type {self.type}.")
        if isinstance(value, str) and self.choices and value not in self.choices:
            raise unusable(f"The model gave “{value[:80]}” for “{self.name}”, which is none of its choices.")
        return value


def schema_of(fields: list[Wanted]) -> dict[str, Any]:
    properties = {field.name: field.schema() for field in fields}
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def read_answer(answer: str, fields: list[Wanted]) -> dict[str, Any]:
    """Not every server enforces the schema. Left to itself, a model may think aloud, or wrap the object in words."""
    said = answer if answer.lstrip().startswith("{") else answer.rpartition("</think>")[2]
    try:
        found = parse_json(said[said.find("{") : said.rfind("}") + 1])
    except ValueError:
        found = None
    if not isinstance(found, dict) or not any(field.name in found for field in fields):
        raise unusable(f"The model did not answer with the fields, but with: {answer[:200]}")
    return {field.name: field.read(found.get(field.name)) for field in fields}
