import time
from datetime import timedelta
from email.utils import formatdate

import pytest
from django.db import OperationalError
from django.utils import timezone

from automate.core import attempts
from automate.core.attempts import seconds_left, wait_before_retry
from automate.core.definition import Retry, Settings
from automate.engine.host import table_rows
from automate.models import LedgerEntry, Row, Run
from connectors.sdk import StepError
from tests.support.fake_http import FakeHttp, Reply
from tests.support.workflows import action, post, transform, workflow

QUICK = {"count": 2, "interval": "constant", "delay_ms": 1}


def test_a_retry_that_succeeds_hands_on_its_result(engine, fake_http):
    url = fake_http.script("/x", Reply(503), Reply(json={"v": 1}))
    call = post("call", url, settings={"retry": QUICK, "continue_on_error": True})
    run = engine.run(workflow(call, transform("next", "{{ steps.call.v }}", ["call"])))
    assert (len(fake_http.requests), run["steps"]["call"]["attempts"], run["steps"]["next"]["output"]) == (2, 2, 1)
    assert [attempt["error"]["status"] for attempt in run["steps"]["call"]["history"]] == [503]


def test_once_retries_run_out_the_run_continues_with_the_error(engine, fake_http):
    call = post("call", fake_http.reply("/x", 503), settings={"retry": QUICK, "continue_on_error": True})
    run = engine.run(workflow(call, transform("next", "{{ errors.call.status }}", ["call"])))
    assert (len(fake_http.requests), run["status"], run["steps"]["next"]["output"]) == (3, "succeeded", 503)


@pytest.mark.parametrize(
    ("method", "status", "settings", "requests"),
    [
        ("POST", 503, {}, 1),
        ("POST", 500, {"retry": QUICK}, 1),
        ("POST", 500, {"retry": QUICK, "safe_to_repeat": True}, 3),
        ("GET", 502, {"retry": QUICK}, 3),
        ("GET", 404, {"retry": QUICK}, 1),
        ("POST", 500, {"retry": QUICK | {"on_status": [500]}}, 3),
        ("POST", 503, {"retry": QUICK | {"on_status": [500]}}, 1),
    ],
)
def test_a_write_that_may_have_happened_is_not_retried_by_default(
    engine, fake_http, method, status, settings, requests
):
    config = {"method": method, "url": fake_http.reply("/x", status)}
    run = engine.run(workflow(action("call", "http.http_request", config, settings=settings)))
    assert (len(fake_http.requests), run["steps"]["call"]["error"]["kind"]) == (requests, "http")


def test_a_failure_to_connect_is_retried_but_a_dropped_write_is_not(engine, fake_http):
    with FakeHttp() as gone:
        closed = gone.url("/x")
    dropped = fake_http.reply("/x", raw=lambda connection: None)
    steps = [post(key, url, settings={"retry": QUICK}) for key, url in [("closed", closed), ("dropped", dropped)]]
    run = engine.run(workflow(*steps))
    assert [(step["error"]["kind"], step["attempts"]) for step in run["steps"].values()] == [
        ("network", 3),
        ("network", 1),
    ]


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured_without_holding_a_thread(engine, fake_http, as_date):
    header = formatdate(time.time() + 91, usegmt=True) if as_date else "90"
    url = fake_http.script("/x", Reply(429, headers={"Retry-After": header}), Reply(json={}))
    run_id = engine.start(workflow(post("call", url, settings={"retry": {}})))
    call = engine.run_when(run_id, "waiting")["steps"]["call"]
    assert call["wake_at"].timestamp() > time.time() + 60
    assert call["wake_at"] - call["started_at"] >= timedelta(seconds=80 if as_date else 90)
    assert not engine.runner.executions

    for model in (LedgerEntry, Run):
        model.objects.update(wake_at=call["started_at"])
    assert (engine.run_when(run_id)["status"], len(fake_http.requests)) == ("succeeded", 2)


def test_a_wait_past_the_timeout_fails_at_once(engine, fake_http):
    url = fake_http.reply("/x", 429, headers={"Retry-After": "90"})
    run = engine.run(workflow(post("call", url, settings={"retry": {}, "timeout": 30})))
    assert (run["steps"]["call"]["error"]["kind"], len(fake_http.requests)) == ("timeout", 1)


def test_a_timeout_ends_the_step_and_its_retries(engine, fake_http):
    run = engine.run(workflow(post("call", fake_http.reply("/x", delay=60), settings={"retry": QUICK, "timeout": 0.3})))
    assert (run["steps"]["call"]["error"]["kind"], run["steps"]["call"]["attempts"]) == ("timeout", 1)


def test_the_idempotency_key_is_the_same_on_every_attempt_and_differs_otherwise(engine, fake_http):
    url = fake_http.reply("/x", 503)
    settings = {"retry": QUICK, "safe_to_repeat": True}
    twice = workflow(post("one", url, settings=settings), post("many", url, settings=settings, for_each=[1, 2]))
    engine.run(twice), engine.run(twice)
    keys = [request.headers["Idempotency-Key"] for request in fake_http.requests]
    assert [keys.count(key) for key in set(keys)] == [3] * 6


def test_waits_double_from_200_ms():
    failure = StepError("http", "Busy.", status=503)
    waits = [wait_before_retry(Retry(count=3), failure, False, [{}] * earlier) for earlier in range(4)]
    assert waits == [0.2, 0.4, 0.8, None]


def test_a_service_rate_limit_is_waited_out_without_the_setting():
    assert wait_before_retry(None, StepError("http", "Slow down.", retry_after=30, rate_limited=True), False, []) == 30


def test_asked_waits_count_against_a_set_timeout_but_for_an_hour_not_against_the_default():
    def after_waiting(seconds, **settings):
        return seconds_left(Settings(**settings), [{"seconds": 1, "wait": seconds, "asked": seconds}])

    assert (after_waiting(600), after_waiting(600, timeout=700), after_waiting(4000)) == (119, 99, -281)


@pytest.mark.parametrize(("settings", "status", "rows"), [({}, "succeeded", 1), ({"timeout": 60}, "failed", 0)])
def test_an_outage_of_our_database_uses_up_only_a_set_timeout(engine, monkeypatch, settings, status, rows):
    outages, add_row = [OperationalError("the database system is shutting down")], table_rows.add_row

    def add_row_once_it_is_back(*arguments, **options):
        if outages:
            raise outages.pop()
        return add_row(*arguments, **options)

    monkeypatch.setattr(table_rows, "add_row", add_row_once_it_is_back)
    monkeypatch.setattr(attempts, "FIRST_RATE_LIMIT_WAIT_SECONDS", 600)
    step = action("row", "tables.add_row", {"table": "t", "values": {"id": 1}}, settings=settings)
    engine.run_when(run_id := engine.start(workflow(step)), "waiting", "failed")
    for model in (LedgerEntry, Run):
        model.objects.filter(status="waiting").update(wake_at=timezone.now())
    assert (engine.run_when(run_id)["status"], Row.objects.count()) == (status, rows)
