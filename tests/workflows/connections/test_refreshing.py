import json
import threading
import time
from types import SimpleNamespace

import pytest
from django.db import OperationalError
from django.db import connection as database

from automate.engine.db.storage import Storage
from automate.engine.host.accounts import StoredAccount
from automate.models import Connection, LedgerEntry, Run
from automate.triggers.polls.polling import check_now
from automate.workflows.connections import edit_connection, save_connection
from automate.workflows.providers import try_connection
from connectors.sdk import installed
from connectors.sdk.auth import accounts
from tests.connectors.calling import context
from tests.support.fake_http import Reply
from tests.support.triggers import live
from tests.support.waiting import eventually
from tests.support.workflows import action, workflow


def calling(url="me", **options):
    return workflow(action("call", "http.http_request", {"url": url}, connection="api", **options))


def call(engine, **options):
    return engine.run(calling(**options))["steps"]["call"]


def stored_token():
    return Connection.objects.get().read_token()[:2]


@pytest.fixture
def api(transactional_db, provider):
    return save_connection("api", "http", provider.connection())


def test_ten_runs_on_two_workers_share_one_refresh_and_a_503_loses_nothing(site, provider):
    site.connect("api", "http", **provider.connection())
    site.serve()
    site.serve(only="workers")
    site.activate("call", calling())
    path = site.write(calling())
    provider.delay = 2
    # A run in the foreground is certain to be in another process, whichever worker claims the others.
    foreground = threading.Thread(target=lambda: outputs.append(site.command("run", path).stdout))
    outputs = []
    foreground.start()
    provider.server.wait_for("/token")

    def start():
        return site.api("POST", "/workflows/call/runs", {})["id"]

    runs = [start() for _ in range(10)]
    assert [site.run_when(run)["status"] for run in runs] == ["succeeded"] * 10
    foreground.join()
    assert json.loads(outputs[0])["status"] == "succeeded"
    assert len(provider.token_requests) == 1

    provider.access, provider.delay, provider.next_answers = None, 0, [Reply(503)]
    error = site.run_when(start())["steps"]["call"]["error"]
    assert (error["kind"], error["status"]) == ("http", 503)
    assert site.run_when(start())["status"] == "succeeded"
    assert [form["refresh_token"][-1] for form in provider.token_requests] == ["0", "1", "1"]


def test_a_token_is_renewed_before_it_is_stale_and_the_old_refresh_token_is_kept(engine, provider, api, monkeypatch):
    provider.lifetime, provider.rotates = 60, False
    call(engine)
    call(engine)
    assert provider.issued == 1
    provider.server.script(
        "/api/me", lambda request: Reply(json={"problem": "stale"} if "token-1" in str(request.headers) else {})
    )
    monkeypatch.setattr(accounts, "time", SimpleNamespace(time=lambda: time.time() + 70))
    assert call(engine)["output"] == {}
    assert len(provider.server.to("/api/me")) == 3
    assert stored_token() == ["access-token-2", "refresh-token-0"]


def test_the_new_refresh_token_is_on_disk_before_the_access_token_is_used(engine, provider, api):
    def look(_):
        try:
            return Reply(json=stored_token() == ["access-token-1", "refresh-token-1"])
        finally:
            database.close()

    provider.server.script("/api/me", look)
    assert call(engine)["output"] is True


def test_a_401_refreshes_once(engine, provider, api):
    call(engine)
    provider.access = None
    assert (call(engine)["status"], provider.issued) == ("succeeded", 2)
    provider.server.reply("/api/me", 401)
    assert (call(engine)["error"]["kind"], provider.issued) == ("connection", 3)


def test_a_short_timeout_does_not_lose_the_new_refresh_token(engine, provider, api):
    provider.delay = 1.2
    assert call(engine, settings={"timeout": 1})["error"]["kind"] == "timeout"
    eventually(lambda: stored_token() == ["access-token-1", "refresh-token-1"])


def test_a_token_whose_write_fails_is_kept_until_the_database_is_back(provider, api):
    failures = [OperationalError("The disk is full.")] * 2

    def flaky(execute, sql, *rest):
        if failures and sql.startswith("UPDATE") and "sealed_token" in sql:
            raise failures.pop()
        return execute(sql, *rest)

    with database.execute_wrapper(flaky):
        try_connection(api)
    assert (failures, stored_token()) == ([], ["access-token-1", "refresh-token-1"])


def test_a_worker_that_stops_waits_for_the_token_it_asked_for(provider, api):
    storage, provider.delay = Storage(), 0.3
    ctx = context(connection=installed()["http"].complete(api.read_fields()), account=StoredAccount(api, storage))
    threading.Thread(target=ctx.renew_token, daemon=True).start()
    provider.server.wait_for("/token")
    storage.close()
    assert stored_token() == ["access-token-1", "refresh-token-1"]


def test_a_lost_refresh_token_asks_for_a_new_sign_in(engine, provider, api):
    edit_connection(api, provider.connection(authorize_url=provider.server.url("/authorize")), keep=[])
    provider.refresh = "given-to-a-killed-worker"
    assert call(engine)["error"]["message"].endswith("Open the connection and sign in again.")
    assert Connection.objects.get().problem.endswith("sign in again.")


def test_a_refresh_under_way_cannot_overwrite_a_replaced_connection(engine, provider, api):
    answer = threading.Event()
    provider.next_answers = [Reply(json={"access_token": "of-the-old-app"}, hold=answer)]
    run = engine.start(calling())
    provider.server.wait_for("/token")
    edit_connection(api, provider.connection(refresh_token="", scope="other"), keep=[])
    answer.set()
    assert engine.run_when(run)["status"] == "succeeded"
    assert stored_token() == ["access-token-1", ""]


def test_tokens_are_stored_encrypted_and_never_shown(engine, provider, api):
    assert call(engine)["output"] == {"seen": "Bearer [redacted]"}
    provider.access = provider.refresh = None
    assert "[redacted]" in call(engine)["error"]["message"]
    everything = str([list(model.objects.values()) for model in (Connection, LedgerEntry, Run)])
    assert not [secret for secret in ("access-token", "refresh-token", "client-s3cret") if secret in everything]


def test_a_refused_grant_marks_the_connection_until_it_is_mended(engine, provider, api):
    provider.refresh = "another-token"
    error = call(engine)["error"]
    api.refresh_from_db()
    assert (error["kind"], error["sent"], api.problem) == ("connection", False, error["message"])
    assert "invalid_grant" in api.problem
    call(engine)
    assert Connection.objects.get().broken_at == api.broken_at
    mended = edit_connection(api, provider.connection(refresh_token="another-token"), keep=[])
    assert (mended.broken_at, mended.problem, call(engine)["status"]) == (None, "", "succeeded")


def test_a_rejected_key_marks_the_connection_until_it_is_accepted_again(engine, fake_http):
    save_connection("api", "http", {"base_url": fake_http.url(), "auth": "bearer", "token": "t0ken-t0ken"})
    fake_http.script("/me", Reply(403), Reply(401), Reply(200))
    outcomes = [((call(engine)["error"] or {}).get("kind"), bool(Connection.objects.get().broken_at)) for _ in range(3)]
    assert outcomes == [("http", False), ("connection", True), (None, False)]


def test_a_poll_shares_the_token_and_marks_a_dead_connection(engine, provider, api):
    provider.server.script("/api/items", provider.guarded(lambda _: []))
    flow = live({"connector": "http", "connection": "api", "config": {"url": "items"}})
    assert (call(engine)["status"], provider.issued) == ("succeeded", 1)
    provider.access = None
    assert (check_now(flow).error, stored_token()[1]) == (None, "refresh-token-2")
    provider.access = provider.refresh = None
    assert "invalid_grant" in check_now(flow).error
    assert Connection.objects.get().broken_at
