"""Retrying a run on a version other than the one it started with."""

import pytest

from automate.core.errors import InvalidInput
from automate.history import repairs
from automate.models import AuditEntry, LedgerEntry, Run
from automate.workflows.drafts import import_data
from tests.history.repairing import INTERRUPTED, broken, on_newest
from tests.support.engine import statuses
from tests.support.fake_http import Reply
from tests.support.history import finish, found, published
from tests.support.workflows import filter_step, post, transform, workflow


def test_the_newest_version_keeps_a_finished_write_even_if_renamed_or_filtered(engine, fake_http):
    url = fake_http.reply("/charge", json={"id": 7})
    finish(engine, published(workflow(post("charge", url, number=1), post("log", url), broken(["charge"]))))
    gate = filter_step("gate", "{{ trigger.go | default: false }}")
    run = on_newest(
        engine,
        post("pay", url, number=1),
        gate,
        post("log", url, after=["gate"]),
        transform("last", "{{ steps.pay.id }}", ["pay"]),
    )
    assert (run["status"], run["version"], run["steps"]["last"]["output"]) == ("succeeded", 2, 7)
    assert (statuses(run)["log"], len(fake_http.requests)) == ("succeeded", 2)
    assert run["steps"]["last"]["history"][0]["error"]["kind"] == "mapping"
    assert AuditEntry.objects.filter(action="retried").count() == 1


def test_a_renamed_write_is_not_repeated_when_a_new_step_takes_its_key(engine, fake_http):
    charge, notify = fake_http.reply("/charge", json={"id": 7}), fake_http.reply("/notify", json={})
    finish(engine, published(workflow(post("call", charge), broken(["call"]))))
    published(workflow(post("charge", charge, number=1), broken(["charge"])))
    run = on_newest(engine, post("charge", charge), transform("last", after=["charge"]), post("call", notify))
    assert [request.path for request in fake_http.requests] == ["/charge", "/notify"]
    assert (run["status"], run["steps"]["charge"]["output"]) == ("succeeded", {"id": 7})


def test_steps_that_swap_their_keys_keep_their_own_entries(engine):
    finish(engine, published(workflow(transform("a", 1), transform("b", 2), broken())))
    for first, second in [("x", "y"), ("b", "a")]:
        steps = transform(first, 1, number=1), transform(second, 2, number=2), transform("last")
        published(workflow(*steps))
    run = on_newest(engine, *steps)
    assert {key: step["output"] for key, step in run["steps"].items()} == {"b": 1, "a": 2, "last": {"from": "last"}}


def test_a_renamed_step_keeps_its_idempotency_key_and_a_replaced_one_is_refused(engine, fake_http):
    url, safe = fake_http.script("/pay", Reply(500), Reply(json={})), {"safe_to_repeat": True}
    finish(engine, published(workflow(post("call", url, settings=safe))))
    LedgerEntry.objects.update(**INTERRUPTED)
    with pytest.raises(InvalidInput, match="might make it again"):
        on_newest(engine, post("another", url, settings=safe))
    assert on_newest(engine, post("pay", url, settings=safe, number=1))["status"] == "succeeded"
    first, second = (request.headers["Idempotency-Key"] for request in fake_http.requests)
    assert first == second


def test_the_newest_version_of_a_drafts_run_is_the_draft(engine):
    published(workflow(transform("last", "published")))
    run_id = engine.run(workflow(broken()))["id"]
    import_data(workflow(transform("last", "mended")))
    repairs.retry(Run.objects.get(), newest=True)
    assert engine.run_when(run_id)["steps"]["last"]["output"] == "mended"


def test_a_step_that_is_gone_or_of_another_kind_stays_on_record(engine, fake_http):
    finish(engine, published(workflow(post("call", fake_http.reply("/x", json={"id": 7})), broken(["call"]))))
    run = on_newest(engine, transform("call", "new"), transform("last", "{{ steps.call }}", ["call"]))
    assert [step["output"] for step in run["steps"].values()] == ["new", "new", {"id": 7}]


def test_the_newest_version_is_refused_if_it_might_repeat_a_write(engine, fake_http):
    url = fake_http.reply("/charge", json={})
    finish(engine, published(workflow(post("charge", url), broken(["charge"]))))
    with pytest.raises(InvalidInput, match="'charge' has already made its call"):
        on_newest(engine, post("charge", url, for_each=[1]), transform("last", after=["charge"]))
    assert (Run.objects.get().version.number, len(found(status="failed"))) == (1, 1)


def test_the_newest_version_cannot_read_what_the_old_one_discarded(engine, fake_http):
    url = fake_http.reply("/x", json={})
    finish(engine, published(workflow(post("fetch", url, settings={"discard_output": True}), broken(["fetch"]))))
    with pytest.raises(InvalidInput, match="was discarded"):
        on_newest(engine, post("fetch", url), transform("last", "{{ steps.fetch }}", ["fetch"]))
