"""A small service written with the SDK, as any connector's author would."""

import pytest

from connectors.sdk import BearerToken, Connector, Context, Effect, Paging, segment
from tests.connectors.calling import context, failure, perform
from tests.support.fake_http import Reply


def check_ok(response):
    if response.status == 200 and "problem" in response.json():
        raise response.error(f"Helpdesk says {response.json()['problem']}.")


helpdesk = Connector(
    "helpdesk", base_url="https://helpdesk.test", auth=BearerToken(), headers={"Version": 2}, check_response=check_ok
)


@helpdesk.action(effect=Effect.READ, sample="Missing invoice")
def get_subject(ctx: Context, ticket: str):
    """Look up a ticket's subject."""
    return ctx.http.get(f"/tickets/{segment(ticket)}").json()["subject"]


@helpdesk.action(effect=Effect.READ, sample=[])
def newest_tickets(ctx: Context):
    return next(ctx.http.pages("/tickets", Paging(items="data", cursor="data.-1.id", param="after")))


@helpdesk.action(effect=Effect.WRITE, sample={})
def reply_and_close(ctx: Context):
    ctx.http.post("/replies")
    return ctx.http.post("/close").json()


@pytest.fixture
def ctx(fake_http):
    return context(helpdesk, connection={"token": "t0ken-t0ken", "base_url": fake_http.url()})


def test_declarations_come_from_the_function_and_the_auth():
    action = helpdesk.actions["get_subject"]
    assert (action.label, action.help) == ("Get subject", "Look up a ticket's subject.")
    assert (action.needs_connection, action.speaks_http, helpdesk.connection.fields["token"].secret) == (
        True,
        True,
        True,
    )
    assert list(helpdesk.connection.fields) == ["token", "base_url", "ca_certificate", "rate_limit"]


def test_a_call_carries_the_token_and_the_connectors_headers(fake_http, ctx):
    fake_http.reply("/tickets/a%2Fb", json={"subject": "Hi"})
    assert perform(ctx, "get_subject", ticket="a/b") == "Hi"
    assert [fake_http.requests[0].headers[name] for name in ("Authorization", "Version")] == ["Bearer t0ken-t0ken", "2"]
    ctx.raw_response = True
    assert perform(ctx, "get_subject", ticket="a/b")["body"] == {"subject": "Hi"}


def test_pages_are_fetched_only_when_asked_for(fake_http, ctx):
    fake_http.reply("/tickets", json={"data": [{"id": 1}]})
    assert (perform(ctx, "newest_tickets"), len(fake_http.requests)) == ([{"id": 1}], 1)


def test_a_service_can_report_a_failure_in_its_own_way(fake_http, ctx):
    fake_http.reply("/tickets/1", json={"problem": "t0ken-t0ken is stale"})
    assert failure(perform, ctx, "get_subject", ticket=1).message == "Helpdesk says [redacted] is stale."


def test_a_rate_limit_is_waited_out_unless_that_would_repeat_a_write(fake_http, ctx):
    limit = Reply(429, headers={"Retry-After": 7})
    fake_http.script("/replies", limit, Reply(json={}))
    fake_http.script("/close", limit)
    before = failure(perform, ctx, "reply_and_close")
    assert (before.rate_limited, before.retry_after) == (True, 7)
    assert not failure(perform, ctx, "reply_and_close").rate_limited


def test_a_bug_in_a_connector_is_a_step_error(fake_http, ctx):
    fake_http.reply("/tickets/1", json={})
    assert (
        failure(perform, ctx, "get_subject", ticket=1).message
        == "Get subject met something unexpected: KeyError: 'subject'"
    )


def test_a_field_in_the_base_url_cannot_name_another_server():
    shop = Connector("shop", base_url="https://{shop}.shop.test")
    assert str(context(shop, connection={"shop": "mine"}).http.prepare("GET", "a").url) == "https://mine.shop.test/a"
    assert failure(context(shop, connection={"shop": "x.test/"}).http.prepare, "GET", "a").kind == "input"
