import pytest
from django.utils import timezone

from automate.core.errors import InvalidInput
from automate.core.reading import read_definition
from automate.history import alerts, repairs
from automate.models import LedgerEntry, Run
from automate.workflows.running import start_run
from automate.workflows.validation import find_problems
from tests.history.repairing import broken, on_newest
from tests.support.engine import statuses
from tests.support.fake_http import Reply
from tests.support.history import published
from tests.support.workflows import action, delay, fail, filter_step, post, transform, workflow

ANY = {"on": "any", "count": 2, "interval": "constant", "delay_ms": 1}


def handled(step, *more):
    key = step["key"]
    ways = transform("usual", after=[key]), transform("handler", f"{{{{ errors.{key} }}}}", [f"{key}.error"])
    return step, *ways, transform("merged", after=["usual", "handler"], join="any"), *more


@pytest.mark.parametrize(
    "step",
    [
        post("risky", "not an address"),
        post("risky", "not an address", for_each=[1, 2]),
        transform("risky", "{{ trigger.missing }}"),
        filter_step("risky", "{{ trigger.missing }}"),
        delay("risky", "{{ trigger.missing }}"),
    ],
    ids=["action", "loop", "transform", "filter", "delay"],
)
def test_a_failed_step_leads_on_by_its_error_output_and_the_run_succeeds(engine, step):
    run = engine.run(workflow(*handled(step)))
    assert statuses(run) == {"risky": "failed", "usual": "skipped", "handler": "succeeded", "merged": "succeeded"}
    error = run["steps"]["handler"]["output"]
    assert (run["status"], error["message"], error["effect"]) == (
        "succeeded",
        run["steps"]["risky"]["error"]["message"],
        "none",
    )
    assert alerts.alerts() == []


def test_a_step_that_succeeds_skips_its_handler_and_the_run_is_not_filtered(engine):
    run = engine.run(workflow(transform("fine"), transform("handler", after=["fine.error"])))
    assert (run["status"], run["steps"]["handler"]["reason"]) == ("succeeded", "The step 'fine' did not fail.")


def test_a_write_that_got_no_answer_still_raises_an_alert(engine, fake_http):
    run = engine.run(workflow(*handled(post("pay", fake_http.reply("/x", raw=lambda _: None)))))
    assert (run["status"], run["steps"]["handler"]["output"]["effect"]) == ("succeeded", "unknown")
    assert [alert.title for alert in alerts.alerts()] == ["pay failed with a network error"]


def test_an_interrupted_step_takes_neither_way(engine, fake_http):
    url = fake_http.reply("/x", 429, headers={"Retry-After": "90"})
    engine.run_when(run_id := engine.start(workflow(*handled(post("pay", url, settings={"retry": {}})))), "waiting")
    LedgerEntry.objects.update(status="running", waits_for=None)
    Run.objects.update(wake_at=timezone.now())
    run = engine.run_when(run_id)
    assert (run["error"]["kind"], run["steps"]["handler"]["status"]) == ("interrupted", "skipped")


def test_no_retry_takes_the_other_way(engine, fake_http):
    pay = post("pay", fake_http.script("/x", Reply(504), Reply(json={})))
    engine.run_when(start_run(published(workflow(*handled(pay, broken(["merged"])))), {}))
    with pytest.raises(InvalidInput, match="cannot take the other too"):
        repairs.mark_done(Run.objects.get(), "pay", "", None)
    run = on_newest(engine, *handled(pay))
    assert (run["status"], run["steps"]["usual"]["status"], len(fake_http.requests)) == ("succeeded", "skipped", 1)


def test_a_handler_can_fail_the_run_on_purpose(engine):
    run = engine.run(workflow(broken(), fail("stop", "No order: {{ errors.last.kind }}", ["last.error"])))
    assert run["error"] == {"step": "stop", "kind": "fail", "status": None, "message": "No order: mapping"}


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([transform("a"), transform("b", after=["a", "a.error"])], "can never run"),
        ([fail("a", "No."), transform("b", after=["a"])], "It has a.error."),
        ([post("a", "http://example.com", settings={"retry": ANY})], "could make this write twice"),
        ([transform("a", settings={"retry": {}})], "unless it has on: any"),
    ],
)
def test_what_cannot_work_is_named_before_a_run(db, steps, words):
    [problem] = find_problems(read_definition(workflow(*steps)))
    assert words in problem.message


def test_retry_on_any_repeats_a_step_after_any_failure(engine, fake_http):
    url = fake_http.script(
        "/x", Reply(404), Reply(body="{", headers={"Content-Type": "application/json"}), Reply(json=1)
    )
    read = action("read", "http.http_request", {"url": url}, settings={"retry": ANY})
    run = engine.run(workflow(read, transform("shape", "{{ trigger.missing }}", settings={"retry": ANY})))
    assert [(step["status"], step["attempts"]) for step in run["steps"].values()] == [("succeeded", 3), ("failed", 3)]
