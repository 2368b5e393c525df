"""What a step or a trigger keeps when it is given another action, a custom action or a curl command."""

import json

import pytest

from automate.core.editing.draft import Draft
from automate.core.reading import read_step
from automate.workflows.custom_actions import save_custom_action
from automate.workflows.running import run_one_step, start_run
from automate.workflows.samples import Samples
from automate.workflows.versions import publish
from tests.support.workflows import action

SETTINGS = {"timeout": 5, "retry": True, "safe_to_repeat": True, "continue_on_error": True, "raw_response": True}
REQUEST = {"method": "DELETE", "url": "/cache", "query": {"all": "yes"}, "headers": {"X-Shop": "{{ item }}"}}
PURGE = action("call", "http.http_request", REQUEST, connection="old", settings=SETTINGS, for_each=[1], parallel=2)


def own(step):
    return {name: value for name, value in step.as_data().items() if name not in ("key", "number", "position", "at")}


def invoices(connection=""):
    step = read_step(action("list", "http.http_request", {"url": "/invoices"}, connection=connection))
    return own(step), f"custom:{save_custom_action(step, 'Invoices', '', None).pk}"


@pytest.mark.parametrize("connection", ["books", ""])
@pytest.mark.parametrize(("name", "which"), [("change_step", {"step": 1}), ("add", {"key": "call"})])
def test_a_custom_action_is_taken_exactly(editor_of, connection, name, which):
    editor, (saved, choice) = editor_of(PURGE), invoices(connection)
    editor.edit(name, choice=choice, **which)
    assert own(editor.steps["call"]) == saved


def test_a_request_is_not_carried_to_another_service(editor_of):
    editor = editor_of(PURGE)
    message = editor.edit("change_step", step=1, choice="github.api_request").json()["message"]
    assert own(editor.steps["call"]) == {"connector": "github", "action": "api_request", "settings": {"timeout": 5}}
    assert "Left out: method, url, query, headers, connection, for_each, retry," in message


def test_a_curl_command_is_not_looped_or_repeated_as_the_old_request_was(editor_of):
    editor, config = editor_of(PURGE), {"method": "POST", "url": "https://x.test/charges"}
    editor.edit("request", step=1, config=json.dumps(config))
    step = editor.steps["call"]
    assert (step.config, step.connection, step.for_each, step.settings.as_data()) == (config, "", None, {"timeout": 5})


@pytest.mark.parametrize(("value", "for_each"), [("{{ item }}", [1, 2]), ("same", None)])
def test_a_loop_stays_only_while_an_input_reads_it(editor_of, value, for_each):
    config = {"table": "t", "match": {"a": "{{ item }}"}, "values": {"b": value}}
    editor = editor_of(action("save", "tables.upsert_row", config, for_each=[1, 2], settings={"safe_to_repeat": True}))
    editor.edit("change_step", step=1, choice="tables.add_row")
    assert (editor.steps["save"].for_each, editor.steps["save"].settings.as_data()) == (for_each, {})


def test_choosing_the_same_action_changes_nothing(editor_of):
    assert not editor_of(PURGE).edit("change_step", step=1, choice="http.http_request").json()["changed"]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("mode", ["test", "live"])
@pytest.mark.parametrize("by_curl", [True, False])
def test_what_the_old_request_gave_is_no_sample_of_the_new_one(editor_of, fake_http, mode, by_curl):
    editor = editor_of(action("call", "http.http_request", {"url": fake_http.reply("/", json={"purged": 3})}))
    run_one_step(editor.workflow, "call", {}, {})
    if mode == "live":
        editor.workflow.runs.update(mode=mode)
        editor.workflow.steps.update(sample=None, sampled_at=None)

    def recorded():
        return Samples(editor.workflow, Draft(editor.workflow.draft(), 2)).recorded(["call"])

    editor.edit("enter", step=1, fields={"config.method": "POST"})
    assert recorded()["call"].value == {"purged": 3}
    if by_curl:
        editor.edit("request", step=1, config='{"url": "https://x.test"}')
    else:
        editor.edit("change_step", step=1, choice=invoices()[1])
    assert recorded() == {}


def test_another_services_trigger_starts_without_the_old_inputs(editor_of):
    editor = editor_of(trigger={"connector": "http", "event": "new_item", "config": {"url": "https://x.test/?k=1"}})
    assert "Left out: url." in editor.edit("change_trigger", choice="feed.new_entry").json()["message"]
    editor.workflow.refresh_from_db()
    assert editor.workflow.trigger == {"connector": "feed", "event": "new_entry"}


@pytest.mark.django_db(transaction=True)
def test_the_published_triggers_events_are_no_sample_of_another_trigger(editor_of):
    editor = editor_of()
    publish(editor.workflow)
    editor.edit("change_trigger", choice="feed.new_entry")
    editor.workflow.refresh_from_db()
    start_run(editor.workflow, {"from": "the webhook"})
    assert "from" not in Samples(editor.workflow, Draft(editor.workflow.draft(), 1)).trigger.value
