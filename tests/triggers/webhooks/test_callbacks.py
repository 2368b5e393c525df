import gzip
import json
from datetime import timedelta
from threading import Event
from types import SimpleNamespace

import pytest
import requests
from django.utils import timezone

from automate.core.editing.draft import Draft
from automate.core.errors import InvalidInput
from automate.core.limits import MAX_BODY_BYTES
from automate.core.links import Target
from automate.engine import links
from automate.engine.host.files import read_file
from automate.engine.repair import cancel
from automate.history import repairs
from automate.models import Callback, LedgerEntry, Run, SavedFile
from automate.triggers.activation import activate
from automate.workflows.backtest import backtest
from automate.workflows.drafts import import_data
from automate.workflows.running import start_run
from automate.workflows.step_tests import StepTest
from tests.support.engine import Engine
from tests.support.fake_http import Reply
from tests.support.triggers import deliver, deliver_together, hook, live
from tests.support.workflows import approval, callback, delay, filter_step, post, transform, workflow

pytestmark = pytest.mark.usefixtures("triggers")

TELL = transform("tell", "{{ links.back }}")


def at(link):
    return SimpleNamespace(webhook_token=link.split("/")[-2])


def waiting(engine, *steps, status="waiting"):
    run = engine.run_when(engine.start(workflow(TELL, *steps), {}), status)
    return run["id"], at(run["steps"]["tell"]["output"])


def body_of(engine, run_id, key="back"):
    return engine.run_when(run_id, "succeeded")["steps"][key]["output"]["body"]


def test_the_first_callback_is_the_output_and_the_others_change_nothing(engine):
    run_id, link = waiting(engine, callback("back", "1h"))
    statuses = [answer.status for answer in deliver_together(link, [{"n": n} for n in range(4)])]
    assert sorted(statuses) == [200, 200, 200, 202]
    ended = engine.run_when(run_id, "succeeded")
    assert ended["steps"]["back"]["output"] == {"body": {"n": statuses.index(202)}, "timed_out": False}
    assert (deliver(link, {"n": 9}).status, engine.run_when(run_id)) == (200, ended)


def test_a_service_may_call_back_before_it_answers(engine, fake_http):
    answers = []
    url = fake_http.script("/", lambda asked: answers.append(deliver(at(asked.json["to"]), {"ok": 1})) or Reply(200))
    steps = post("ask", url, {"to": "{{ links.back }}"}), callback("back", after=["ask"])
    run = engine.run(workflow(*steps, post("tell", fake_http.reply("/next"), "{{ steps.back.body }}", after=["back"])))
    assert (run["status"], [answer.status for answer in answers]) == ("succeeded", [202])
    assert [request.json for request in fake_http.to("/next")] == [{"ok": 1}]


def test_a_callback_ends_its_wait_while_another_branch_is_calling(engine, fake_http):
    slow = post("slow", fake_http.reply("/slow", hold=(held := Event())), {"to": "{{ links.back }}"})
    steps = slow, callback("back"), post("next", fake_http.reply("/next"), {}, after=["back"])
    run_id = engine.start(workflow(*steps))
    assert deliver(at(fake_http.wait_for("/slow")[0].json["to"]), [1]).status == 202
    fake_http.wait_for("/next")
    held.set()
    assert body_of(engine, run_id) == [1]


def test_a_reply_sends_the_link_also_to_a_repeat_and_a_run_that_has_not_begun_keeps_its_callback():
    flow = live(hook(reply="{{ links.back }}", dedupe_key="{{ trigger.id }}"), callback("back"))
    [link] = {deliver(flow, {"id": 1}).text for _ in range(2)}
    assert deliver(at(link), {"ok": 1}).status == 202
    with Engine() as engine:
        assert body_of(engine, Run.objects.get().pk) == {"ok": 1}


def test_an_early_callback_outlasts_a_crash(site, fake_http):
    url = fake_http.script("/", Reply(200, hold=Event()), Reply(200))
    ask = post("ask", url, {"to": "{{ links.back }}"}, settings={"safe_to_repeat": True})
    server = site.serve()
    address = site.activate("early", workflow(ask, callback("back", after=["ask"])))
    run_id, link = requests.post(address).json()["run"], fake_http.wait_for("/")[0].json["to"]
    assert requests.post(link, data=b"x" * (MAX_BODY_BYTES + 1)).status_code == 413
    assert requests.post(link, json={"ok": 1}).status_code == 202
    server.kill()
    site.serve()
    assert site.run_when(run_id)["steps"]["back"]["output"]["body"] == {"ok": 1}


def test_a_failed_run_keeps_a_callback_for_its_retry_even_under_a_new_key(engine):
    run_id, link = waiting(
        engine, transform("typo", "{{ trigger.x }}"), callback("back", after=["typo"]), status="failed"
    )
    assert deliver(link, {"ok": 1}).status == 202
    activate(import_data(workflow(callback("renamed", number=3))))
    repairs.retry(Run.objects.get(), newest=True)
    assert body_of(engine, run_id, "renamed") == {"ok": 1}


def test_a_wait_times_out_and_a_late_callback_is_told_so(engine):
    run_id, link = waiting(engine, callback("back", "0s"), status="succeeded")
    assert engine.run_when(run_id)["steps"]["back"]["output"] == {"body": None, "timed_out": True}
    assert deliver(link, {}).status == 410


def test_nothing_is_kept_for_a_wait_that_is_overdue_cancelled_or_skipped(engine):
    _, overdue = waiting(engine, callback("back", "1h"))
    LedgerEntry.objects.filter(key="back").update(wake_at=timezone.now() - timedelta(seconds=1))
    run_id, cancelled = waiting(engine, callback("back"))
    cancel.cancel([run_id])
    never = filter_step("no", "{{ run.id }}", value=0)
    _, skipped = waiting(engine, never, callback("back", after=["no"]), delay("nap", "1h"))
    assert [deliver(link, {}).status for link in (overdue, cancelled, skipped)] == [410] * 3
    assert not Callback.objects.exists()


def test_a_callback_in_time_wins_although_no_worker_is_up_until_the_timeout():
    with Engine() as engine:
        run_id, link = waiting(engine, callback("back", "1h"))
    assert deliver(link, "in time").status == 202
    LedgerEntry.objects.filter(key="back").update(wake_at=timezone.now() - timedelta(seconds=1))
    with Engine() as engine:
        assert body_of(engine, run_id) == "in time"


def test_a_link_answers_nothing_else(engine, client):
    others = transform("others", ["{{ links.other }}", "{{ links.ask }}"])
    run_id, link = waiting(engine, others, callback("back"), callback("other"), approval("ask"))
    other, ask = map(at, LedgerEntry.objects.get(key="others").output)
    changed = SimpleNamespace(webhook_token=link.webhook_token.replace(".", "_0."))
    assert [deliver(link, method=method).status for method in ("GET", "HEAD", "PUT")] == [405] * 3
    assert [deliver(each, {}).status for each in (ask, changed)] == [404, 404]
    assert client.get(f"/approvals/{link.webhook_token}/").status_code == 404
    with pytest.raises(InvalidInput, match="Post to its link"):
        repairs.end_delay(Run.objects.get(pk=run_id), "back")
    assert deliver(other, {}).status == 202
    assert list(Callback.objects.values_list("number", flat=True)) == [4]


def test_a_body_is_read_as_a_webhooks_and_a_malformed_one_does_not_count(engine):
    run_id, link = waiting(engine, callback("back"))
    assert deliver(link, b"{oops").status == 400
    assert deliver(link, b"{}", headers={"content-encoding": "br"}).status == 415
    form = {"content_type": "application/x-www-form-urlencoded", "headers": {"content-encoding": "gzip"}}
    assert deliver(link, gzip.compress(b"state=d%C3%B6ne"), **form).status == 202
    assert body_of(engine, run_id) == {"state": "döne"}
    run_id, link = waiting(engine, callback("back"))
    assert [deliver(link, b"\xff\xd8", content_type="image/jpeg").status for _ in range(2)] == [202, 200]
    assert (read_file(body_of(engine, run_id)), SavedFile.objects.get().run_id) == (b"\xff\xd8", run_id)


def test_a_discarded_body_is_never_stored_readably_and_goes_when_the_run_ends(engine):
    back = callback("back", after=["nap"], settings={"discard_output": True})
    run_id, link = waiting(engine, delay("nap", "1h"), back)
    assert deliver(link, b"\xffsesame", content_type="image/png").status == 202
    assert "sesame" not in str([*Callback.objects.values(), bytes(SavedFile.objects.get().content)])
    repairs.end_delay(Run.objects.get(), "nap")
    assert engine.run_when(run_id, "succeeded")["steps"]["back"]["output"] == "[discarded]"
    assert (deliver(link, {}).status, Callback.objects.count(), SavedFile.objects.count()) == (200, 0, 0)


def test_a_simulation_does_not_wait_and_takes_no_callback(engine):
    steps = TELL, callback("back"), transform("use", "{{ steps.back.body.ok }}", ["back"])
    run = engine.run(workflow(*steps), simulate=True)
    assert (run["status"], run["steps"]["back"]["output"]["timed_out"]) == ("succeeded", False)
    assert deliver(at(run["steps"]["tell"]["output"]), {}).status == 410


def test_a_link_names_its_pass():
    run = Run.objects.get(pk=start_run(import_data(workflow(callback("back")))))
    token = links.token_for(run.pk, run.created_at.timestamp(), Target("callback", (1,)), "3/7")
    assert links.read(token, "callback") == (run, (1,), "3/7")


def test_a_file_run_in_the_foreground_takes_its_callback_from_the_server(site, fake_http):
    site.serve()
    url = fake_http.script("/", lambda asked: Reply(requests.post(asked.json["to"], json={"ok": 1}).status_code))
    file = site.write(workflow(post("ask", url, {"to": "{{ links.back }}"}), callback("back", "1m", after=["ask"])))
    assert json.loads(site.command("run", file).stdout)["steps"]["back"]["output"]["body"] == {"ok": 1}


def test_a_backtest_has_the_recorded_body_and_a_tested_step_a_stand_in_for_the_link(engine):
    def steps(value):
        return callback("back"), filter_step("ok", "{{ steps.back.body.ok }}", value=value, after=["back"])

    run_id, link = waiting(engine, *steps(1))
    deliver(link, {"ok": 1})
    engine.run_when(run_id, "succeeded")
    assert [backtest(import_data(workflow(TELL, *steps(value))), 10)["changed"] for value in (1, 2)] == [0, 1]
    draft = Draft((flow := Run.objects.get().workflow).draft(), 4)
    outputs = [StepTest(flow, draft, step).run().entries.get().output for step in draft.steps[:2]]
    assert outputs == ["[links.back]", {"body": {}, "timed_out": False}]
