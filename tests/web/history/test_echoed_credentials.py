"""A provider's error may repeat a credential that was typed into a step, and errors are shown in many places."""

import json

import pytest
from django.template.loader import render_to_string

from automate.history import alerts, announcing
from automate.models import Role, Run
from automate.triggers.polls.polling import check_now
from automate.web.live.feeds import Topic
from automate.workflows.connections import save_connection
from tests.support.fake_http import Reply
from tests.support.history import finish, later, published
from tests.support.triggers import live
from tests.support.workflows import action, transform, workflow

pytestmark = pytest.mark.django_db(transaction=True)


def refusing(url, secret, **options):
    return workflow(action("call", "http.http_request", {"url": url, "headers": {"X-Shop-Key": secret}}, **options))


@pytest.mark.parametrize("secret", ["sesame", "sesame-f3a9c1d27b6e4058"])
def test_lists_alerts_and_reports_hide_it_also_once_it_has_left_the_workflow(engine, fake_http, client_of, secret):
    url = fake_http.reply("/", 400, json={"error": f"Unknown: {secret}"})
    told = published(workflow(transform("tell"), name="Listener", trigger={"connector": "runs"}))
    [run] = finish(engine, published(refusing(url, secret)))
    published(refusing(url, "another"))
    announcing.announce(later())
    viewer = client_of("viewer")
    report = {"summaries": [{"failures": Run.objects.filter(pk=run["id"])}]}
    for text in (
        viewer.get("/").text,
        viewer.get("/runs/").text,
        Topic("runs", "", Role.VIEWER).content(),
        Topic("editor-run", str(run["id"]), Role.VIEWER).content()["bar"],
        alerts.alerts()[0].message,
        json.dumps(told.runs.get().event.payload),
        render_to_string("batches/email.txt", report),
        render_to_string("batches/email.html", report),
    ):
        assert "Unknown: [hidden]" in text
        assert "sesame" not in text
    assert secret in client_of("editor").get(f"/runs/{run['id']}/").text


def test_a_message_that_was_cut_short_in_it_hides_the_rest(engine, fake_http):
    opening = "127.0.0.1 answered 400 Bad Request: "
    url = fake_http.reply("/", 400, body="." * (290 - len(opening)) + "sesame-f3a9c1d27b6e4058")
    [run] = finish(engine, published(refusing(url, "sesame-f3a9c1d27b6e4058")))
    assert run["error"]["message"].endswith("sesame-f3a")
    assert "sesame" not in Topic("editor-run", str(run["id"]), Role.VIEWER).content()["bar"]


def test_the_apis_list_hides_it(served, fake_http):
    served.api("PUT", "/workflows/echoed", refusing(fake_http.reply("/", 400, json={"unknown": "sesame"}), "sesame"))
    served.run_when(served.api("POST", "/workflows/echoed/runs", {})["id"])
    [listed] = served.api("GET", "/runs?workflow=echoed")["items"]
    assert listed["error"]["message"].endswith('"[hidden]"}')


def test_a_failing_poll_hides_it(engine, fake_http):
    url = fake_http.script("/", Reply(json=[]), Reply(400, json={"error": "Unknown: sesame"}))
    check_now(live({"connector": "http", "event": "new_item", "config": {"url": f"{url}?api_key=sesame"}}))
    assert "Unknown: [hidden]" in alerts.alerts()[0].message


def test_why_a_connection_broke_is_for_editors(engine, fake_http, client_of):
    url = fake_http.reply("/", 401, json={"error": "Unknown: sesame"})
    save_connection("shop", "http", {"base_url": url, "auth": "bearer", "token": "f3a9c1d27b6e4058"})
    finish(engine, published(refusing(url, "sesame", connection="shop")))
    viewer, editor = client_of("viewer"), client_of("editor")
    for page in ("/", alerts.alerts()[0].path):
        assert "sesame" in editor.get(page).text
        assert "sesame" not in viewer.get(page).text
