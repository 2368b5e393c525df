"""What is kept of an OpenAPI file. It has no references, and its size is bounded."""

from typing import Any, Literal

from pydantic import BaseModel


class Slot(BaseModel):
    """An input, and its place in the request."""

    name: str
    key: str  # As the API spells it.
    place: Literal["path", "query", "header", "cookie", "property", "body"]
    type: str = ""  # As in JSON Schema, or `file`, `scalar`, `json` or `raw`. Empty if it may be anything.
    item_type: str = ""
    style: str = ""  # How a list or an object is spelled outside JSON.
    required: bool = False
    nullable: bool = False
    default: Any = None
    help: str = ""
    choices: list[Any] = []
    bounds: dict[str, Any] = {}
    slots: list["Slot"] = []  # The properties of an object.


class Endpoint(BaseModel):
    name: str
    label: str
    help: str
    method: str
    path: str
    server: str = ""  # Its own in the file, which holds only while nobody enters a base URL.
    slots: list[Slot]
    content_type: str = ""
    needs_body: bool = False
    needs_connection: bool = True
    gives_json: bool = False
    sample: Any = None


class Key(BaseModel):
    field: str
    name: str
    place: str


class Scheme(BaseModel):
    kind: Literal["none", "bearer", "basic", "api_key", "oauth2", "client_credentials"]
    help: str = ""
    keys: list[Key] = []
    token_url: str = ""
    authorize_url: str = ""
    scope: str = ""
    is_assumed: bool = False  # The file does not declare it.


class Blueprint(BaseModel):
    label: str
    description: str
    base_url: str
    base_url_is_from_file: bool = False
    schemes: dict[str, Scheme]
    endpoints: list[Endpoint]
    notes: list[str] = []  # What could not be imported as the file has it.

    @property
    def declared_kinds(self) -> set[str]:
        return {scheme.kind for scheme in self.schemes.values() if not scheme.is_assumed}
