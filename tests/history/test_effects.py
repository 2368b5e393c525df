"""What became of a write is on its entry, and every retry goes by that."""

import pytest

from automate.core.errors import InvalidInput
from automate.history import repairs
from automate.models import LedgerEntry, Row, Run
from automate.workflows.running import start_run
from tests.history.repairing import broken, in_bulk, on_newest
from tests.support.fake_http import Reply
from tests.support.history import published
from tests.support.workflows import action, post, workflow

JSON = {"Content-Type": "application/json"}
DROPPED = Reply(raw=lambda _: None)


def run_published(engine, *steps, payload=None):
    return engine.run_when(start_run(published(workflow(*steps)), payload or {}))


def retried(engine):
    repairs.retry(run := Run.objects.get())
    return engine.run_when(run.pk)


@pytest.mark.parametrize(
    ("reply", "effect"),
    [
        (Reply(body="{broken", headers=JSON), "done"),
        (Reply(302, headers={"Location": "/next"}), "unknown"),
        (Reply(504), "unknown"),
        (Reply(502), "unknown"),
        (Reply(body="x", headers={"Content-Encoding": "br"}), "unknown"),
        (DROPPED, "unknown"),
    ],
)
def test_a_write_that_was_or_may_have_been_made_is_not_retried_in_bulk_but_can_be_marked_as_done(
    engine, fake_http, reply, effect
):
    fake_http.reply("/next", 500)
    run = run_published(engine, post("pay", fake_http.script("/pay", reply)))
    assert (run["steps"]["pay"]["effect"], in_bulk("retry").left_out) == (effect, 1)
    repairs.mark_done(Run.objects.get(), "pay", "", {"id": 1})
    assert (engine.run_when(run["id"])["status"], len(fake_http.to("/pay"))) == ("succeeded", 1)


@pytest.mark.parametrize(("method", "status"), [("POST", 400), ("POST", 503), ("POST", 500), ("GET", 504)])
def test_a_refused_write_and_any_read_are_retried_in_bulk(engine, fake_http, method, status):
    url = fake_http.script("/x", Reply(status), Reply(json={}))
    run = run_published(engine, action("call", "http.http_request", {"method": method, "url": url}))
    assert "effect" not in run["steps"]["call"]
    with pytest.raises(InvalidInput, match="may have been made"):
        repairs.mark_done(Run.objects.get(), "call", "", None)
    assert (in_bulk("retry").done, engine.run_when(run["id"])["status"]) == (1, "succeeded")


def test_a_later_refusal_does_not_clear_an_unknown_outcome(engine, fake_http):
    run_published(engine, post("pay", fake_http.script("/pay", DROPPED, Reply(400))))
    pay = retried(engine)["steps"]["pay"]
    assert (pay["error"]["status"], pay["effect"], in_bulk("retry").left_out) == (400, "unknown", 1)


def test_a_receipt_does_not_answer_for_another_action(engine):
    add = action("row", "tables.add_row", {"table": "t", "values": {"email": "a"}})
    run_published(engine, add, broken(["row"]))
    upsert = action("row", "tables.upsert_row", {"table": "t", "match": {"email": "a"}, "values": {"tag": "VIP"}})
    assert on_newest(engine, upsert)["steps"]["row"]["output"] == {
        "row": {"email": "a", "tag": "VIP"},
        "created": False,
    }
    assert Row.objects.get().values == {"email": "a", "tag": "VIP"}


def test_a_receipt_does_not_answer_for_other_input(engine):
    def add(email):
        return action("row", "tables.add_row", {"table": "t", "values": {"email": email}})

    run_published(engine, add("a"), broken(["row"]))
    LedgerEntry.objects.filter(key="row").update(status="failed", error={"kind": "timeout", "message": "Late."})
    row = on_newest(engine, add("b"))["steps"]["row"]
    assert (row["effect"], "with other input" in row["error"]["message"], Row.objects.count()) == ("done", True, 1)


LINES = {"lines": [{"n": 1, "ok": True}, {"n": 2, "ok": False}, {"n": 3, "ok": True}]}


def sending(url, for_each):
    return post("send", url, {"n": "{{ item.n }}"}, for_each=for_each)


def test_a_loop_that_has_sent_items_is_not_retried_with_another_list(engine, fake_http):
    url = fake_http.script("/x", lambda sent: Reply(400 if sent.json["n"] == 2 else 200, json={}))
    run_published(engine, sending(url, "{{ trigger.lines }}"), payload=LINES)
    with pytest.raises(InvalidInput, match="already sent some of its items"):
        on_newest(engine, sending(url, '{{ trigger.lines | where: "ok" }}'))
    assert len(fake_http.requests) == 3


def test_a_loop_that_has_sent_nothing_takes_the_new_list(engine, fake_http):
    run_published(engine, sending(fake_http.reply("/no", 404), "{{ trigger.lines }}"), payload=LINES)
    run = on_newest(engine, sending(fake_http.reply("/x", json={}), '{{ trigger.lines | where: "ok" }}'))
    assert (run["status"], [sent.json["n"] for sent in fake_http.to("/x")]) == ("succeeded", [1, 3])


@pytest.mark.parametrize(
    ("first", "amount", "is_new"),
    [
        (Reply(400), 5, True),
        (Reply(400), 50, False),
        (Reply(500), 5, False),
        (Reply(409), 5, False),
        (DROPPED, 5, False),
    ],
)
def test_the_idempotency_key_changes_only_with_the_input_and_after_refusals(engine, fake_http, first, amount, is_new):
    url = fake_http.script("/refunds", first, Reply(400))

    def refund(amount):
        return post("refund", url, {"amount": amount}, settings={"safe_to_repeat": True})

    run_published(engine, refund(50))
    on_newest(engine, refund(amount))
    retried(engine)
    before, after, again = (sent.headers["Idempotency-Key"] for sent in fake_http.requests)
    assert (before != after, after) == (is_new, again)
