"""A file's security schemes, read as ways to sign in."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from connectors.sdk.auth.credentials import Auth, BasicAuth, BearerToken, NoAuth
from connectors.sdk.auth.oauth import ClientCredentials, OAuth2
from connectors.sdk.auth.one_of import OneOf, Way
from connectors.sdk.errors import StepError
from connectors.sdk.forms.fields import Field
from connectors.sdk.forms.inputs import parameter, taking
from connectors.sdk.http.outgoing import Credentials
from connectors.sdk.network.urls import parse_url
from connectors.sdk.openapi.blueprint import Key, Scheme
from connectors.sdk.openapi.document import (
    Document,
    Node,
    UnusableFile,
    mapping,
    prose,
    sequence,
    snake_case,
    text,
    unique_name,
)

MAX_SCHEMES = 20
LABELS = {
    "none": "None",
    "bearer": "Bearer token",
    "basic": "User name and password",
    "oauth2": "OAuth 2: sign in",
    "client_credentials": "OAuth 2: client credentials",
}


def read_schemes(document: Document, requirements: list[Node], base_url: str) -> dict[str, Scheme]:
    """Those of the file, then a bearer token and none, since files often leave out what the API accepts."""
    declared = list(mapping(mapping(document.root.get("components")).get("securitySchemes")).items())[:MAX_SCHEMES]
    resolved = {name: document.resolve(scheme) for name, scheme in declared}
    found = list(_keys(resolved, requirements))
    for name, scheme in resolved.items():
        scopes = {text(scope): None for needed in requirements for scope in sequence(needed.get(name))}
        found += _others(scheme, " ".join(scopes), base_url)
    # A secret tells which way is meant when the connection does not say, so the way without one comes last.
    schemes: dict[str, Scheme] = {}
    for each in [*found, Scheme(kind="bearer", is_assumed=True), Scheme(kind="none", is_assumed=True)]:
        if each.kind == "api_key" or each.kind not in schemes:
            schemes[unique_name(each.kind, schemes)] = each
    return schemes


def _keys(schemes: dict[str, Node], requirements: list[Node]) -> Iterator[Scheme]:
    usable = [name for name, scheme in schemes.items() if scheme.get("type") == "apiKey" and text(scheme.get("name"))]
    fields: dict[str, str] = {}
    for name in usable:
        wanted = "api_key" if len(usable) == 1 else snake_case(name).removesuffix("_key") + "_key"
        fields[name] = unique_name(wanted, fields.values(), "api")
    # Keys that one requirement names are sent together.
    groups = dict.fromkeys(filter(None, (tuple(name for name in usable if name in needed) for needed in requirements)))
    for group in list(groups)[:MAX_SCHEMES] or [(name,) for name in usable]:
        keys = [
            Key(field=fields[name], name=schemes[name]["name"], place=text(schemes[name].get("in"))) for name in group
        ]
        yield Scheme(kind="api_key", keys=keys, help=prose(schemes[group[0]].get("description")))


def _others(scheme: Node, scope: str, base_url: str) -> Iterator[Scheme]:
    help, flows = prose(scheme.get("description")), mapping(scheme.get("flows"))
    if scheme.get("type") == "http":
        yield Scheme(kind="basic" if text(scheme.get("scheme")).lower() == "basic" else "bearer", help=help)
    for name in ("authorizationCode", "clientCredentials"):
        flow = mapping(flows.get(name))
        token_url, authorize_url = text(flow.get("tokenUrl")), text(flow.get("authorizationUrl"))
        if token_url and (authorize_url or name == "clientCredentials"):
            token_url = _absolute(base_url, token_url)
            yield Scheme(
                kind="oauth2" if name == "authorizationCode" else "client_credentials",
                help=f"The file has the client's secret sent to {token_url}",
                token_url=token_url,
                authorize_url=authorize_url and _absolute(base_url, authorize_url),
                scope=scope,
            )


def _absolute(base_url: str, address: str) -> str:
    try:
        return str(parse_url(base_url).follow(address))
    except StepError:
        raise UnusableFile(f"An OAuth address in the file is not an HTTP address: {prose(address)}") from None


@dataclass(frozen=True)
class Keys:
    keys: list[Key]

    @property
    def fields(self) -> Any:
        return taking(parameter(key.field, Annotated[str, Field(key.name, secret=True)]) for key in self.keys)

    def credentials(self, connection: Mapping[str, Any]) -> Credentials:
        def within(place: str) -> dict[str, str]:
            return {key.name: connection[key.field].strip() for key in self.keys if key.place == place}

        cookie = "; ".join(f"{name}={value}" for name, value in within("cookie").items())
        return Credentials(within("header") | ({"Cookie": cookie} if cookie else {}), within("query"))


def ways_of(schemes: dict[str, Scheme]) -> OneOf:
    def label(scheme: Scheme) -> str:
        return LABELS.get(scheme.kind) or f"API key ({', '.join(key.name for key in scheme.keys)})"

    return OneOf(**{name: Way(label(scheme), _auth(scheme), scheme.help) for name, scheme in schemes.items()})


def _auth(scheme: Scheme) -> Auth:
    # The header is the one place for the client's secret that the standard has every provider accept.
    oauth: Node = {"token_url": scheme.token_url, "scope": scheme.scope, "client_auth": "header"}
    match scheme.kind:
        case "api_key":
            return Keys(scheme.keys)
        case "oauth2":
            return OAuth2(**oauth, authorize_url=scheme.authorize_url)
        case "client_credentials":
            return ClientCredentials(**oauth)
        case "basic":
            return BasicAuth()
    return BearerToken() if scheme.kind == "bearer" else NoAuth()
