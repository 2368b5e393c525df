import requests

from automate.models import Connection
from automate.workflows.connections import save_connection
from automate.workflows.providers import begin_sign_in, finish_sign_in
from tests.support.fake_http import Reply
from tests.support.workflows import action, workflow


def test_signing_in_again_keeps_a_refresh_token_that_is_given_only_once(engine, provider):
    fields = provider.connection(refresh_token="", authorize_url=provider.server.url("/authorize"))
    connection = save_connection("api", "http", fields)
    for provider.rotates in (True, False):
        address, attempt = begin_sign_in(connection, "http://127.0.0.1/back")
        requests.get(address)
        finish_sign_in(attempt, "one-time-code")
    assert Connection.objects.get().read_token()[:2] == ["access-token-2", "refresh-token-1"]
    provider.access = None
    assert engine.run(workflow(action("call", "http.http_request", {"url": "me"}, connection="api")))["error"] is None


def test_a_write_is_retried_when_only_the_token_endpoint_had_trouble(engine, provider):
    save_connection("api", "http", provider.connection())
    provider.next_answers = [Reply(500), Reply(400, json={"error": "temporarily_unavailable"})]
    settings = {"retry": {"count": 2, "interval": "constant", "delay_ms": 1}}
    step = action("call", "http.http_request", {"url": "me", "method": "POST"}, connection="api", settings=settings)
    assert (engine.run(workflow(step))["status"], len(provider.server.to("/api/me"))) == ("succeeded", 1)
    assert Connection.objects.get().broken_at is None
