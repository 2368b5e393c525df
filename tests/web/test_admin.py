import re

import pytest
from django.apps import apps
from django.urls import reverse

from automate.engine.host.table_rows import add_row, find_rows
from automate.models import (
    ApiToken,
    AuditEntry,
    Connection,
    Event,
    HeldItem,
    LedgerEntry,
    Row,
    Run,
    Step,
    User,
    Version,
    Workflow,
)
from automate.models.transactions import writing
from automate.triggers.activation import activate, deactivate
from automate.web.admin import site
from automate.workflows.connections import save_connection
from automate.workflows.drafts import import_data
from tests.support.triggers import deliver, hook, live
from tests.support.workflows import transform, workflow


def url(model, page, *args):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{page}", args=args)


def test_every_model_has_pages_and_none_shows_a_secret(engine, owner):
    engine.run(workflow(transform("a")), {"total": 5})
    activate(stored := Workflow.objects.get())
    with writing():
        add_row("tasks", {"title": "Call"})
    ApiToken.issue(None)
    LedgerEntry.objects.update(sealed="discarded-output")
    Event.objects.update(context={"scope": {"request": {"headers": {"authorization": "senders-key"}}}})
    connection = save_connection("api", "http", {"auth": "bearer", "token": "s3cret", "base_url": "https://a.example"})
    secrets = ["s3cret", "discarded-output", "senders-key", connection.sealed, stored.webhook_token]
    secrets += [ApiToken.objects.get().digest, User.objects.get().password.rpartition("$")[2][:6]]

    for model in apps.get_app_config("automate").get_models():
        assert site.is_registered(model)
        pages = [url(model, "changelist") + query for query in ("", "?q=test", "?q=1")]
        pages += [url(model, "change", pk) for pk in model.objects.values_list("pk", flat=True)]
        for page in pages:
            response = owner.get(page)
            assert response.status_code == 200, page
            assert not [secret for secret in secrets if secret in response.text], page


@pytest.mark.parametrize(("model", "lookup"), [(Workflow, "webhook_token"), (User, "password"), (ApiToken, "digest")])
def test_a_secret_cannot_be_used_as_a_filter(owner, model, lookup):
    assert owner.get(url(model, "changelist"), {f"{lookup}__startswith": "a"}).status_code == 400


def test_history_and_steps_are_read_only(engine, owner):
    engine.run(workflow(transform("a")))
    for model in (Run, Version, LedgerEntry, Event, Step):
        pk = model.objects.get().pk
        for page in (url(model, "add"), url(model, "change", pk), url(model, "delete", pk)):
            assert owner.post(page, {"post": "yes"}).status_code == 403, page
    assert owner.post(url(Workflow, "delete", Workflow.objects.get().pk), {"post": "yes"}).status_code == 403


def test_a_workflow_is_edited_by_the_same_rules_as_a_file(owner):
    stored = import_data(workflow(transform("a"), concurrency=2))
    page = url(Workflow, "change", stored.pk)
    assert "Unknown time zone" in owner.post(page, {"name": "B", "timezone": "Mars"}).text
    assert owner.post(page, {"name": "B", "timezone": "UTC", "concurrency": "0"}).status_code == 200
    assert owner.post(page, {"name": "B", "timezone": "europe/oslo"}).status_code == 302
    edited = Workflow.objects.get()
    assert (edited.name, edited.timezone, edited.concurrency) == ("B", "Europe/Oslo", None)
    assert edited.revision == stored.revision + 1
    assert edited.draft().steps == stored.draft().steps


def test_an_edited_row_is_found_by_its_new_values(owner):
    add_row("tasks", {"title": "Call"})
    page = url(Row, "change", Row.objects.get().pk)
    assert "is a JSON object" in owner.post(page, {"values": "[1]"}).text
    owner.post(page, {"values": '{"title": "Write"}'})
    assert find_rows("tasks", {"title": "Write"}) == [{"title": "Write"}]


def test_an_owner_adds_users_but_cannot_leave_the_team_without_an_owner(owner):
    me = User.objects.get()
    owner.post(url(User, "add"), {"username": "ed", "role": "editor", "is_active": "on", "new_password": "12345678"})
    assert User.objects.get(username="ed").check_password("12345678")
    assert str(AuditEntry.objects.get()) == "owner added ed"
    assert "only owner" in owner.post(url(User, "change", me.pk), {"username": "owner", "role": "viewer"}).text
    assert owner.post(url(User, "delete", me.pk), {"post": "yes"}).status_code == 403


def test_a_connection_that_an_active_workflow_uses_cannot_be_deleted(client_of):
    owner, page = client_of("owner"), "/admin/automate/connection/"
    used = save_connection("signature", "webhook", {"secret": "s3cret"})
    flow = live(hook(connection="signature"))
    owner.post(f"{page}{used.pk}/delete/", {"post": "yes"})
    owner.post(page, {"action": "delete_selected", "_selected_action": used.pk, "post": "yes"})
    assert Connection.objects.filter(pk=used.pk).exists()
    deactivate(flow)
    owner.post(f"{page}{used.pk}/delete/", {"post": "yes"})
    assert not Connection.objects.filter(pk=used.pk).exists()


def test_deleting_a_workflow_counts_the_events_that_go_with_it_and_asks_again_if_more_came(triggers, owner):
    flow = live(hook({"count": 9}))
    for n in range(2):
        deliver(flow, {"n": n})
    HeldItem.objects.create(workflow=flow, payload="{}")
    deactivate(flow)
    asked = owner.get(page := url(Workflow, "delete", flow.pk)).text
    assert "Collected records that have not run: 2" in asked
    assert "Held items that have not run: 1" in asked
    HeldItem.objects.create(workflow=flow, payload="{}")
    for count, left in [(re.search(r'name="counted" value="(\d+)"', asked)[1], 1), ("4", 0)]:
        owner.post(page, {"post": "yes", "counted": count})
        assert Workflow.objects.count() == left


def test_deleting_rows_or_a_user_counts_what_goes(owner, client_of):
    for title in "ab":
        add_row("tasks", {"title": title})
    chosen = {"action": "delete_selected", "_selected_action": list(Row.objects.values_list("pk", flat=True))}
    assert "Rows: 2" in owner.post(url(Row, "changelist"), chosen).text
    client_of("editor")
    ApiToken.issue(editor := User.objects.get(username="editor"))
    assert "API tokens: 1" in owner.get(url(User, "delete", editor.pk)).text
