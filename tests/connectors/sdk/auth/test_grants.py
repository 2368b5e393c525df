import json

import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey

from connectors.sdk import BearerToken, ClientCredentials, Connector, GoogleServiceAccount, OneOf, Way
from tests.connectors.calling import MemoryHost, context, failure, perform, request
from tests.support.fake_http import FakeHttp, Reply
from tests.support.oauth import CLIENT

service = Connector(
    "service",
    base_url="https://service.test",
    auth=OneOf(
        token=Way("Token", BearerToken()),
        app=Way("App", ClientCredentials(token_url="https://service.test/token", scope="read", header="X-Token")),
        robot=Way("Service account", GoogleServiceAccount(scope="sheets")),
    ),
)


def connected(server, **fields):
    return context(service, connection={"base_url": server.url("/api"), "token_url": server.url("/token"), **fields})


def test_client_credentials_go_in_the_body_and_the_token_in_the_named_header(provider):
    provider.server.script("/api/me", lambda sent: Reply(json=sent.headers["X-Token"] == provider.access))
    assert perform(connected(provider.server, **CLIENT), "api_request", url="me") is True
    assert provider.token_requests == [{"grant_type": "client_credentials", "scope": "read", **CLIENT}]


def test_a_service_account_sends_a_signed_assertion(fake_http):
    key = RSAKey.generate_key(2048)
    file = {"client_email": "robot@example.com", "private_key": key.as_pem(private=True).decode()}
    fake_http.reply("/token", json={"access_token": "robot-token", "expires_in": 3599})
    fake_http.reply("/api/me")
    for given in (file, json.dumps(file)):
        perform(connected(fake_http, service_account_key=given), "api_request", url="me")
    form, used = fake_http.requests[0].form, fake_http.requests[1]
    claims = jwt.decode(form["assertion"][0], key, ["RS256"]).claims
    assert form["grant_type"] == ["urn:ietf:params:oauth:grant-type:jwt-bearer"]
    assert [claims[name] for name in ("iss", "scope", "aud")] == [
        "robot@example.com",
        "sheets",
        fake_http.url("/token"),
    ]
    assert (claims["exp"] - claims["iat"], used.headers["Authorization"]) == (3600, "Bearer robot-token")


@pytest.mark.parametrize("key", ["nonsense", "[]", '{"private_key": "x", "client_email": "a"}', '{"private_key": 1}'])
def test_a_wrong_key_file_is_named_but_not_quoted(key):
    message = failure(service.connection.check, {"service_account_key": key}).message
    assert message == "“service_account_key” must be the whole JSON key file of a service account."


def test_a_chosen_way_needs_its_own_fields():
    assert "“client_secret” is required" in failure(service.connection.check, {"auth": "app", "client_id": "a"}).message
    assert "“token” is required" in failure(service.connection.check, {}).message


def test_the_token_request_passes_the_address_guard(provider):
    ctx = context(connection=provider.connection(), host=MemoryHost(targets=()))
    assert (failure(request, "me", ctx).kind, provider.server.requests) == ("blocked", [])


def test_neither_a_redirect_nor_another_address_gets_a_secret(provider):
    with FakeHttp() as other:
        provider.next_answers = [Reply(307, headers={"Location": other.reply("/")})]
        assert failure(request, "me", context(connection=provider.connection())).kind == "connection"
        request(other.url("/"), context(connection=provider.connection()))
        assert [(sent.body, sent.headers["Authorization"]) for sent in other.requests] == [(b"", None)]


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (Reply(200, json={"error": "bad_verification_code"}), "connection"),
        (Reply(404, body="<html>"), "connection"),
        (Reply(200, body="<html>"), "http"),
        (Reply(403, body="<html>"), "http"),
        (Reply(400, json={"error": "Access Denied", "error_description": "You have made too many requests"}), "http"),
        (Reply(400, json={"error": "temporarily_unavailable"}), "http"),
        (Reply(429), "http"),
        (Reply(502, body="<html>"), "http"),
    ],
)
def test_only_a_lasting_refusal_blames_the_connection(provider, answer, kind):
    provider.next_answers = [answer]
    error = failure(request, "me", context(connection=provider.connection()))
    assert (error.kind, error.sent, error.temporary) == (kind, False, kind == "http")


def test_a_connection_that_nobody_signed_in_to_says_so(provider):
    fields = provider.connection(refresh_token="", authorize_url=provider.server.url("/authorize"))
    assert "Nobody has signed in" in failure(request, "me", context(connection=fields)).message
