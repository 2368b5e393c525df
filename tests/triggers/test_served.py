"""Triggers in real server processes."""

import requests

from tests.support.triggers import Listing, hook
from tests.support.waiting import eventually
from tests.support.workflows import transform, workflow


def triggers_of(site, slug):
    return [run["trigger"] for run in reversed(site.api("GET", f"/runs?workflow={slug}")["items"])]


def test_keys_and_held_records_survive_a_kill_and_django_q2_resumes_a_check(site, fake_http):
    source = Listing(fake_http, ids="ab")
    server = site.serve()
    site.activate("poll", workflow(transform("note"), trigger=source.trigger(include_existing=True)))
    url = site.activate("hook", workflow(transform("note"), trigger=hook({"count": 9}, dedupe_key="{{ trigger.e }}")))
    requests.post(url, json={"e": 1})
    eventually(lambda: len(triggers_of(site, "poll")) == 2)
    server.kill()

    source.add("c")
    site.command("shell", "-c", "Schedule.objects.update(next_run=Workflow.objects.first().created_at)")
    site.command("shell", "-c", "TriggerState.objects.update(poll_at=None)")
    site.serve()
    assert [requests.post(url, json={"e": e}).status_code for e in (1, 2)] == [202, 202]
    [run_id] = site.api("POST", "/workflows/hook/release")["runs"]
    assert site.run_when(run_id)["trigger"]["records"] == [{"e": 1}, {"e": 2}]
    eventually(lambda: triggers_of(site, "poll") == [{"id": "a"}, {"id": "b"}, {"id": "c"}])


def test_the_api_polls_catches_up_and_decides_on_a_flood(served, fake_http):
    source = Listing(fake_http)
    served.activate("api-poll", workflow(transform("note"), trigger=source.trigger(hold_over=2)))
    for number, (path, body) in enumerate([("", {"catch_up": False}), ("?catch_up=false", None), ("", None)]):
        served.api("POST", "/workflows/api-poll/deactivate")
        served.api("POST", "/workflows/api-poll/poll", expect=400)
        source.add(number)
        served.api("POST", f"/workflows/api-poll/activate{path}", body)
    served.api("POST", "/workflows/api-poll/poll")
    assert triggers_of(served, "api-poll") == [{"id": 2}]
    source.add(*"zyx")
    assert served.api("POST", "/workflows/api-poll/poll")["error"] is None
    first, second, _ = served.api("GET", "/workflows/api-poll/held")["items"]
    assert (first["data"], "flood limit" in first["reason"]) == ({"id": "x"}, True)
    for decision, count in [({"items": []}, 0), ({"start": False, "items": [second["id"]]}, 1), ({}, 2)]:
        assert served.api("POST", "/workflows/api-poll/held", {"start": True} | decision) == {"items": count}
    assert triggers_of(served, "api-poll")[1:] == [{"id": "x"}, {"id": "z"}]
    served.api("POST", "/workflows/api-poll/deactivate")


def test_a_schedule_fires_by_itself(served):
    served.activate(
        "each-second", workflow(transform("note"), trigger={"connector": "schedule", "config": {"every": 1}})
    )
    first, second, *_ = eventually(lambda: len(fired := triggers_of(served, "each-second")) > 1 and fired)
    served.api("POST", "/workflows/each-second/deactivate")
    assert second["previous_at"] == first["scheduled_at"]


def test_a_body_that_is_too_large_shows_among_the_refusals(served):
    url = served.activate("too-large", workflow(transform("note")))
    assert requests.post(url, data=bytes(10 * 2**20 + 1)).status_code == 413
    statuses = "print(*Refusal.objects.filter(workflow__slug='too-large').values_list('status', flat=True))"
    eventually(lambda: served.command("shell", "-v0", "-c", statuses).stdout == "413\n")


def test_an_import_with_one_unreadable_source_changes_nothing(site, fake_http):
    good = site.write(workflow(transform("note"), trigger=Listing(fake_http).trigger(), name="Good"), "good.json")
    broken = {"connector": "http", "config": {"url": fake_http.reply("/gone", 410)}}
    bad = site.write(workflow(transform("note"), trigger=broken, name="Bad"), "bad.json")
    assert "bad.json: trigger: Its source" in site.command("import", good, bad, "--activate", expect=2).stderr
    site.command("export", "good", expect=2)


def test_a_header_with_an_underscore_arrives_and_is_redacted_like_any_other(served):
    hook = served.activate("underscored", workflow(transform("seen", "{{ request.headers }}"), name="Underscored"))
    run_id = requests.post(hook, json={}, headers={"Event_Id": "7", "api_key": "k-123456789"}).json()["run"]
    seen = served.run_when(run_id)["steps"]["seen"]["output"]
    assert (seen["event_id"], seen["api_key"]) == ("7", "[redacted]")
