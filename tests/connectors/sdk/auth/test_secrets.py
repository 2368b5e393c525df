import base64
import json
from urllib.parse import quote

import pytest

from connectors.sdk import installed
from connectors.sdk.context import redactor_for
from tests.connectors.calling import context, failure, request
from tests.support.fake_http import Reply

SECRET = "s3cr3t/+ &key"
BASIC = base64.b64encode(f"ada:{SECRET}".encode()).decode()
KINDS = {
    "bearer": ({"token": SECRET}, f"Authorization: Bearer {SECRET}"),
    "basic": ({"username": "ada", "password": SECRET}, f"Authorization: Basic {BASIC}"),
    "header": ({"name": "X-Key", "value": SECRET}, f"X-Key: {SECRET}"),
    "query": ({"name": "key", "value": SECRET}, f"key={quote(SECRET, safe='')}"),
}
every_kind = pytest.mark.parametrize("auth", KINDS)


def connected(server, auth, **settings):
    return context(connection={"base_url": server.url("/v1"), "auth": auth, **KINDS[auth][0]}, **settings)


def seen(sent):
    return f"{sent.target}\n{sent.headers}"


@every_kind
def test_the_secret_is_sent_below_the_base_url(fake_http, auth):
    fake_http.reply("/v1/orders")
    for url in ("orders", "/orders", "//orders", fake_http.url("/v1/orders")):
        request(url, connected(fake_http, auth))
    assert [seen(sent).count(KINDS[auth][1]) for sent in fake_http.requests] == [1, 1, 1, 1]


@every_kind
def test_the_secret_never_reaches_another_origin(fake_http, other_http, auth):
    elsewhere = other_http.reply("/", json=[])

    def onwards(sent):
        return f"{elsewhere}?{sent.target.partition('?')[2]}"

    fake_http.script("/v1/moved", lambda sent: Reply(302, headers={"Location": onwards(sent)}))
    fake_http.script("/v1/list", lambda sent: Reply(json=[1], headers={"Link": f"<{onwards(sent)}>; rel=next"}))
    request(elsewhere, connected(fake_http, auth))
    request("moved", connected(fake_http, auth))
    request("list", connected(fake_http, auth), paginate={})
    assert [sent.target for sent in other_http.requests] == ["/", "/", "/"]
    assert not any(KINDS[auth][1] in seen(sent) for sent in other_http.requests)


@every_kind
def test_an_echoed_secret_is_redacted_from_outputs_and_errors(fake_http, auth):
    def echo(sent):
        return Reply(int(sent.path[-3:]), json={seen(sent): [seen(sent)]}, headers={"X-Echo": sent.target})

    fake_http.script("GET", echo)
    output = request("200", connected(fake_http, auth, raw_response=True))
    error = failure(request, "401", connected(fake_http, auth))
    for text in (str(output), error.message, str(error.body)):
        assert "[redacted]" in text
        assert "s3cr3t" not in text
        assert BASIC not in text
    assert error.__context__ is None


def test_shortening_an_error_leaves_no_half_of_a_secret(fake_http):
    fake_http.reply("/v1/x", 400, body="x" * 293 + SECRET)
    assert "s3c" not in failure(request, "x", connected(fake_http, "bearer")).message


@pytest.mark.parametrize("password", ["test", "postgres", "1234"])
def test_a_password_that_is_an_ordinary_word_garbles_no_data(fake_http, password):
    connection = {"base_url": fake_http.url(), "auth": "basic", "username": "ada", "password": password}
    data = {password: password, "author": f"A {password} order", "tags": [password, "latest"]}
    assert request(fake_http.reply("/", json=data), context(connection=connection)) == data
    error = failure(request, fake_http.reply("/no", 401, body=f"Wrong: {password}"), context(connection=connection))
    assert password not in f"{error.message} {error.body}"


@pytest.mark.parametrize(
    "fields",
    [
        {"auth": "bearer", "token": "sesame"},
        {"auth": "basic", "username": "ada", "password": "sesame"},
        {"auth": "header", "name": "X-Shop", "value": "sesame"},
        {"auth": "query", "name": "shop", "value": "sesame"},
    ],
    ids=lambda fields: fields["auth"],
)
def test_an_ordinary_word_is_redacted_where_it_is_echoed_as_a_credential(fake_http, fields):
    def echo(sent):
        parts = {"headers": {name.lower(): value for name, value in sent.headers.items()}, "query": sent.query}
        login = ["ada:sesame", {"password": "sesame"}] if "username" in fields else []
        return Reply(json=[seen(sent), parts, json.dumps(parts), login])

    output = request(fake_http.script("/", echo), context(connection={"base_url": fake_http.url(), **fields}))
    assert "sesame" not in str(output)
    assert all("[redacted]" in str(part) for part in output[:3])


@pytest.mark.parametrize(
    "fields", [{"auth": "bearer", "token": "{}"}, {"auth": "basic", "username": "ada", "password": "{}"}]
)
@pytest.mark.parametrize(
    ("secret", "echo", "shown"),
    [
        ("sesame", "Welcome, sesame!", "Welcome, [redacted]!"),
        ("48213377", 48213377, "[redacted]"),
        ("2024", ["2024", "2024-03-01", 2024], ["[redacted]", "2024-03-01", 2024]),
    ],
)
def test_a_short_secret_is_redacted_without_a_credentials_name(fake_http, fields, secret, echo, shown):
    connection = {"base_url": fake_http.url()} | {name: value.format(secret) for name, value in fields.items()}
    assert request(fake_http.reply("/", json={"seen": echo}), context(connection=connection)) == {"seen": shown}


def test_a_databases_password_garbles_no_row():
    row = {"orders": "orders", "note": "Two orders"}
    assert redactor_for(installed()["sql"], {"username": "shop", "password": "orders"}).in_data(row) == row


def test_a_key_given_as_the_user_name_is_a_secret(fake_http):
    connection = {"base_url": fake_http.url(), "auth": "basic", "username": "key_0123456789abcdef", "password": "x"}
    assert (
        request(fake_http.reply("/", json="x key_0123456789abcdef"), context(connection=connection)) == "x [redacted]"
    )


def test_a_login_in_the_address_is_sent_as_basic_and_not_shown(fake_http):
    output = request(fake_http.reply("/").replace("//", "//ada:p%40ss@"), context(raw_response=True))
    assert fake_http.requests[0].headers["Authorization"] == "Basic " + base64.b64encode(b"ada:p@ss").decode()
    assert output["url"] == fake_http.url("/")


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"auth": "bearer"}, "“token” is required"),
        ({"token": SECRET}, "Say in “auth”"),
        ({"auth": "bearer", "token": SECRET, "base_url": ""}, "“base_url” is required"),
        ({"base_url": "example.com"}, "begins with https://"),
        ({"ca_certificate": "/etc/ca.pem"}, "PEM"),
        ({"auth": "bearer", "token": "s3cr3t\nX-B: b"}, "line break"),
    ],
)
def test_an_unfit_connection_says_what_is_wrong_without_its_secret(fake_http, fields, complaint):
    error = failure(request, fake_http.url("/"), context(connection={"base_url": fake_http.url(), **fields}))
    assert complaint in error.message
    assert "s3cr3t" not in error.message
