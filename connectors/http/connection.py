"""A connection to any API, which chooses its own way to sign in."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from connectors.sdk import BaseUrl, BasicAuth, BearerToken, Certificate, Credentials, Field
from connectors.sdk.inputs import Problem

NEEDS = {"bearer": ("token",), "basic": ("username",), "header": ("name", "value"), "query": ("name", "value")}


class ChosenAuth:
    def fields(
        self,
        base_url: BaseUrl,
        auth: Annotated[Literal["none", "bearer", "basic", "header", "query"], Field("Authentication")] = "none",
        token: Annotated[str, Field("Token", "For bearer.", secret=True)] = "",
        username: Annotated[str, Field("User name", "For basic.")] = "",
        password: Annotated[str, Field("Password", "For basic.", secret=True)] = "",
        name: Annotated[str, Field("Name", "Of the header or query parameter.")] = "",
        value: Annotated[str, Field("Value", "Of the header or query parameter.", secret=True)] = "",
        ca_certificate: Certificate = "",
    ) -> None: ...

    def credentials(self, connection: Mapping[str, Any]) -> Credentials:
        match connection["auth"]:
            case "bearer":
                return BearerToken().credentials(connection)
            case "basic":
                return BasicAuth().credentials(connection)
            case "header":
                return Credentials(headers={connection["name"].strip(): connection["value"]})
            case "query":
                return Credentials(query={connection["name"].strip(): connection["value"].strip()})
        return Credentials()


def fields_fit_the_auth(connection: Mapping[str, Any]) -> Iterator[Problem]:
    auth = str(connection["auth"])
    for name in NEEDS.get(auth, ()):
        if not connection[name]:
            yield name, f"“{name}” is required when “auth” is {auth}."
    if auth == "none" and any(connection[name] for name in ("token", "password", "value")):
        yield "auth", f"Say in “auth” how the secret is sent: {', '.join(NEEDS)}."
