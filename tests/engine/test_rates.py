import time
from itertools import pairwise

import pytest
from django.utils import timezone

from automate.core.errors import InvalidInput
from automate.engine.host import rates
from automate.engine.repair import cancel
from automate.models import Connection, LedgerEntry, Run, Slot
from automate.workflows.connections import save_connection
from automate.workflows.drafts import import_data
from automate.workflows.providers import try_connection
from automate.workflows.running import start_run
from connectors.sdk.rates import Rate
from tests.support.fake_http import Reply
from tests.support.rates import Limited
from tests.support.workflows import action, post, workflow

PAGES = {"items": "rows", "cursor": "next", "param": "after"}


@pytest.fixture
def shop(engine, fake_http):
    def connect(**fields):
        return save_connection("shop", "http", {"base_url": fake_http.url(), **fields})

    return connect


def start_many(count, *steps):
    stored = import_data(workflow(*steps))
    return [start_run(stored, {"n": n}, False, draft=True) for n in range(count)]


def time_passes():
    Slot.objects.all().delete()
    Connection.objects.update(paused_until=None, queued_until=None)
    for model in (LedgerEntry, Run):
        model.objects.filter(status="waiting").update(wake_at=timezone.now())


@pytest.mark.parametrize(
    ("text", "rate"),
    [("5/s", (5, 1)), (" 100 / M ", (100, 60)), ("5/2s", (5, 2)), ("9 per hour", (9, 3600)), ("1/day", (1, 86400))],
)
def test_a_rate_is_read_as_people_write_it(text, rate):
    assert Rate.parse(text) == rate


@pytest.mark.parametrize("text", ["5", "0/s", "5/0s", "5/month", "5/ms", "1.5/s", "5/2d", "-1/s", "999999/s"])
def test_a_connection_with_a_rate_that_cannot_be_kept_is_refused(db, text):
    with pytest.raises(InvalidInput, match="“rate_limit” must be"):
        save_connection("shop", "http", {"base_url": "https://shop.example.com", "rate_limit": text})


def test_runs_beyond_the_rate_wait_in_order_without_a_thread_or_an_attempt(engine, fake_http, shop):
    shop(rate_limit="3/m")
    fake_http.reply("/x", json={})
    ids = start_many(6, post("call", "/x", connection="shop"))
    calls = [engine.run_when(run_id, "waiting", "succeeded")["steps"]["call"] for run_id in ids]
    assert [(call["status"], call["attempts"]) for call in calls] == [("succeeded", 1)] * 3 + [("waiting", 0)] * 3
    assert calls[3]["history"][0]["error"]["message"] == "The connection 'shop' makes at most 3 calls in 60 s."
    assert calls[3]["wake_at"].timestamp() > calls[0]["started_at"].timestamp() + 60
    assert all((later["wake_at"] - call["wake_at"]).total_seconds() > 19 for call, later in pairwise(calls[3:]))
    assert (len(fake_http.requests), engine.runner.executions) == (3, {})

    time_passes()
    assert [engine.run_when(run_id)["steps"]["call"]["attempts"] for run_id in ids] == [1] * 6
    assert len(fake_http.requests) == 6


def test_the_items_of_a_parallel_loop_keep_the_rate(engine, fake_http, shop):
    shop(rate_limit="4/m")
    fake_http.reply("/x", json={})
    run_id = engine.start(workflow(post("call", "/x", connection="shop", for_each=list(range(7)), parallel=7)))
    engine.run_when(run_id, "waiting")
    assert len(fake_http.requests) == 4
    time_passes()
    assert (engine.run_when(run_id)["status"], len(fake_http.requests)) == ("succeeded", 7)


def test_a_service_keeps_its_own_rate_unless_the_connection_names_another(db):
    hook = {"webhook_url": "https://discord.com/api/webhooks/1/abc"}
    assert rates.rate_of(save_connection("chat", "discord", hook)) == (5, 2)
    assert rates.rate_of(save_connection("chat", "discord", hook | {"rate_limit": "1/s"})) == (1, 1)


def test_mail_keeps_the_rate_too(engine, smtp):
    server = {"host": "127.0.0.1", "port": smtp.port, "security": "none", "sender": "shop@example.com"}
    save_connection("mail", "email", server | {"rate_limit": "2/h"})
    ids = start_many(3, action("send", "email.send_email", {"to": "a@example.com", "text": "Hi"}, connection="mail"))
    assert [engine.run_when(each, "succeeded", "waiting")["status"] for each in ids] == ["succeeded"] * 2 + ["waiting"]
    assert Slot.objects.count() == 2


@pytest.mark.parametrize(("fields", "refused"), [({}, "failed"), ({"rate_limit": "100/s"}, "waiting")])
def test_a_429_pauses_every_run_and_is_sent_again_only_under_a_rate(engine, fake_http, shop, fields, refused):
    shop(**fields)
    fake_http.script("/x", Reply(429, headers={"Retry-After": "600"}), Reply(json={}))
    engine.run_when(engine.start(workflow(post("call", "/x", connection="shop"))), refused)
    other = engine.start(workflow(post("call", "/x", connection="shop"), name="Other"))
    call = engine.run_when(other, "waiting")["steps"]["call"]
    assert "asked for a pause" in call["history"][0]["error"]["message"]
    assert (len(fake_http.requests), call["wake_at"].timestamp() > time.time() + 500) == (1, True)
    with pytest.raises(InvalidInput, match="asked for a pause"):
        try_connection(Connection.objects.get())

    time_passes()
    assert engine.run_when(other)["status"] == "succeeded"


def test_after_a_pause_the_runs_do_not_all_call_at_once(engine, fake_http, shop):
    shop()
    Connection.objects.update(paused_until=time.time() + 600)
    ids = start_many(5, post("call", "/x", connection="shop"))
    times = [engine.run_when(run_id, "waiting")["steps"]["call"]["wake_at"].timestamp() for run_id in ids]
    assert times[-1] - times[0] > 0.1


def test_a_step_whose_turn_would_come_too_late_fails_unsent_and_takes_no_place(engine, fake_http, shop):
    shop(rate_limit="1/m")
    fake_http.reply("/x", json={})
    runs = [
        engine.run_when(each) for each in start_many(3, post("c", "/x", connection="shop", settings={"timeout": 30}))
    ]
    error = runs[2]["steps"]["c"]["error"]
    assert (error["kind"], error["sent"], len(fake_http.requests)) == ("timeout", False, 1)
    assert Connection.objects.get().queued_until is None


def test_nobody_waits_behind_cancelled_runs(engine, fake_http, shop):
    shop(rate_limit="1/m")
    fake_http.reply("/x", json={})
    ids = start_many(5, post("call", "/x", connection="shop"))
    engine.run_when(ids[-1], "waiting")
    cancel.cancel(ids)
    Slot.objects.all().delete()
    assert engine.run(workflow(post("call", "/x", connection="shop")))["status"] == "succeeded"


def test_what_a_clock_wrote_while_it_ran_a_day_ahead_holds_nothing_up(engine, fake_http, shop):
    tomorrow = time.time() + 86_400
    Slot.objects.create(connection=shop(rate_limit="1/m"), at=tomorrow)
    Connection.objects.update(paused_until=tomorrow, queued_until=tomorrow)
    fake_http.reply("/x", json={})
    assert engine.run(workflow(post("call", "/x", connection="shop")))["status"] == "succeeded"


def test_a_burst_is_all_delivered_to_a_server_that_allows_less_than_the_connection_says(engine, fake_http, shop):
    shop(rate_limit="100/s")
    fake_http.script("/x", server := Limited(10))
    ids = start_many(25, post("call", "/x", connection="shop"))
    assert ({engine.run_when(run_id)["status"] for run_id in ids}, len(server.accepted)) == ({"succeeded"}, 25)


def page(number, last=5):
    return Reply(json={"rows": [number], "next": None if number == last else f"c{number}"})


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize("refused_at", [1, 4])
def test_a_list_waits_out_a_long_429_without_a_thread_and_goes_on_from_that_page(engine, fake_http, method, refused_at):
    pages = [page(number) for number in range(1, 6)]
    pages.insert(refused_at - 1, Reply(429, headers={"Retry-After": "900"}))
    body = {"json": {"q": "x"}, "paginate": PAGES | {"in": "body"}} if method == "POST" else {"paginate": PAGES}
    config = {"method": method, "url": fake_http.script("/x", *pages), **body}
    run_id = engine.start(workflow(action("list", "http.http_request", config)))
    assert engine.run_when(run_id, "waiting")["steps"]["list"]["output"] is None
    assert not engine.runner.executions

    time_passes()
    assert engine.run_when(run_id)["steps"]["list"]["output"] == [1, 2, 3, 4, 5]
    asked = [
        sent.json.get("after") if method == "POST" else sent.query.get("after", [None])[0]
        for sent in fake_http.requests
    ]
    expected = [None, "c1", "c2", "c3", "c4"]
    assert asked == expected[:refused_at] + expected[refused_at - 1 :]
    assert LedgerEntry.objects.get().progress is None


def test_a_retry_of_a_list_begins_at_the_page_that_failed(engine, fake_http):
    url = fake_http.script("/x", page(1, 2), Reply(503), page(2, 2))
    step = action("list", "http.http_request", {"url": url, "paginate": PAGES}, settings={"retry": {}})
    assert (engine.run(workflow(step))["steps"]["list"]["output"], len(fake_http.requests)) == ([1, 2], 3)


def test_each_page_counts_towards_the_rate(engine, fake_http, shop):
    shop(rate_limit="3/m")
    fake_http.script("/x", *map(page, range(1, 6)))
    run_id = engine.start(
        workflow(action("list", "http.http_request", {"url": "/x", "paginate": PAGES}, connection="shop"))
    )
    engine.run_when(run_id, "waiting")
    assert len(fake_http.requests) == 3
    time_passes()
    assert (engine.run_when(run_id)["steps"]["list"]["output"], len(fake_http.requests)) == ([1, 2, 3, 4, 5], 5)


def test_cancelling_erases_the_pages_read_so_far(engine, fake_http):
    url = fake_http.script("/x", page(1), Reply(429, headers={"Retry-After": "900"}))
    run_id = engine.start(workflow(action("list", "http.http_request", {"url": url, "paginate": PAGES})))
    engine.run_when(run_id, "waiting")
    assert LedgerEntry.objects.get().progress
    cancel.cancel([run_id])
    assert LedgerEntry.objects.get().progress is None
