"""How a connection's fields become credentials on a request."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

from connectors.sdk.forms.fields import Field
from connectors.sdk.http.outgoing import Credentials
from connectors.sdk.network.urls import basic_token


class Auth(Protocol):
    @property
    def fields(self) -> Callable[..., Any]:
        """A function whose parameters are the fields that the connection needs."""

    def credentials(self, connection: Mapping[str, Any]) -> Credentials: ...


class NoAuth:
    def fields(self) -> None: ...

    def credentials(self, connection: Mapping[str, Any]) -> Credentials:
        return Credentials()


class BearerToken:
    def fields(self, token: Annotated[str, Field("Token", secret=True)]) -> None: ...

    def credentials(self, connection: Mapping[str, Any]) -> Credentials:
        return Credentials({"Authorization": f"Bearer {connection['token'].strip()}"})


class BasicAuth:
    def fields(
        self, username: Annotated[str, Field("User name")], password: Annotated[str, Field(secret=True)] = ""
    ) -> None: ...

    def credentials(self, connection: Mapping[str, Any]) -> Credentials:
        return Credentials({"Authorization": f"Basic {basic_token(connection['username'], connection['password'])}"})


@dataclass(frozen=True)
class HeaderKey:
    name: str

    def fields(self, api_key: Annotated[str, Field("API key", secret=True)]) -> None: ...

    def credentials(self, connection: Mapping[str, Any]) -> Credentials:
        return Credentials({self.name: connection["api_key"]})


class QueryKey(HeaderKey):
    def credentials(self, connection: Mapping[str, Any]) -> Credentials:
        return Credentials(query={self.name: connection["api_key"].strip()})
