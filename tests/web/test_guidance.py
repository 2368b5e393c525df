"""Where a person would otherwise be stuck, the page says what to do next."""

import re

import pytest
from django.utils import timezone

from automate.core.errors import InvalidInput
from automate.models import Cause, Connection, Refusal, TriggerState, Workflow
from automate.triggers import activation, sampling
from automate.workflows.connections import save_connection
from automate.workflows.drafts import import_data
from automate.workflows.providers import try_connection
from automate.workflows.running import start_run
from connectors.sdk.network.addresses import BLOCKED
from tests.support.history import published
from tests.support.workflows import action, delay, transform, workflow


@pytest.mark.parametrize("path", ["/", "/workflows/"])
def test_an_empty_installation_offers_the_gallery_to_those_who_may_edit(client_of, path):
    assert "Start from an example" in client_of("editor").get(path).text
    assert "Start from an example" not in client_of("viewer").get(path).text


def test_a_failed_run_says_that_its_fix_is_unpublished_and_then_retries_on_it(engine, owner):
    run_id = start_run(published(workflow(transform("a", {"n": "{{ trigger.typo }}"}))), {})
    engine.run_when(run_id, "failed")
    pages = f"/runs/{run_id}/", f"/runs/bulk/retry/?cause={Cause.objects.get().pk}"

    def hints():
        run, retry = (owner.get(path).text for path in pages)
        return "unpublished changes" in run, 'name="newest" checked' in retry

    assert hints() == (False, False)
    import_data(workflow(transform("a")))
    assert hints() == (True, False)
    published(workflow(transform("a")))
    assert hints() == (False, True)


def test_a_connection_that_failed_its_test_is_flagged_until_it_works(owner, smtp):
    import_data(workflow(action("send", "email.send_email", {"to": "a@example.com"}, connection="mail")))
    with pytest.raises(InvalidInput, match="its security"):
        try_connection(save_connection("mail", "email", smtp.connection | {"security": "starttls"}))
    assert "is broken" in owner.get("/workflows/test/publish/").text
    Connection.objects.update(sealed=save_connection("other", "email", smtp.connection).sealed)
    try_connection(Connection.objects.get(name="mail"))
    assert "is broken" not in owner.get("/workflows/test/publish/").text


def test_a_web_page_given_as_a_feed_names_its_feed(transactional_db, fake_http):
    page = '<html><head><link rel="alternate" type="application/rss+xml" href="/rss"></head></html>'
    url = fake_http.reply("/blog", body=page, headers={"Content-Type": "text/html"})
    with pytest.raises(InvalidInput, match=f"its feed: {fake_http.url('/rss')}"):
        sampling.fetch_recent(import_data(workflow(trigger={"connector": "feed", "config": {"url": url}})))


def test_an_alert_about_refusals_leads_to_the_trigger_and_can_be_dismissed(owner):
    flow = published(workflow())
    Workflow.objects.update(active=True)
    Refusal.objects.create(workflow=flow, status=401, reason="Wrong signature", at=timezone.now())
    assert 'href="/workflows/test/?step="' in owner.get("/").text
    owner.post("/workflows/test/refusals/clear/")
    assert "Wrong signature" not in owner.get("/").text


@pytest.mark.parametrize("path", ["/workflows/?archived", "/runs/", "/approvals/", "/batches/"])
def test_an_empty_list_leads_to_the_workflows_and_tells_a_viewer_who_can_fill_it(owner, client_of, path):
    assert 'href="/workflows/">Go to workflows' in owner.get(path).text
    assert "an editor" in client_of("viewer").get(path).text.lower()


@pytest.mark.parametrize("path", ["/alerts/email/", "/batches/reports/new/"])
def test_what_is_emailed_asks_for_an_email_connection_first(owner, smtp, path):
    assert "needs an email connection" in owner.get(path).text
    save_connection("mail", "email", smtp.connection)
    assert '<option value="mail"' in owner.get(path).text


def test_an_address_that_only_takes_a_post_still_answers_with_a_page(owner):
    response = owner.get("/logout/")
    assert (response.status_code, response["Allow"]) == (405, "POST")
    assert "Back to Automate" in response.text


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("/password/", "/"),
        ("/runs/bulk/retry/?workflow=test", "/runs/"),
        ("/workflows/test/publish/", "/workflows/test/"),
    ],
)
def test_a_dialog_opened_by_its_address_opens_on_its_page(owner, path, page):
    import_data(workflow())
    response = owner.get(path, headers={"Accept": "text/html"}, follow=True)
    assert response.redirect_chain == [(page, 302)]
    opener = f'hx-get="{path}" hx-target="#dialog" hx-trigger="load"'
    assert opener in response.text
    assert opener not in owner.get(page).text


def test_publishing_another_source_says_what_becomes_of_its_items(transactional_db, owner, fake_http):
    def draft(path, **options):
        config = {"url": fake_http.reply(path, body="[]", headers={"Content-Type": "application/json"}), **options}
        return import_data(workflow(transform("a"), trigger={"connector": "http", "config": config}))

    def dialog():
        return owner.get("/workflows/test/publish/").text

    activation.activate(draft("/old"))
    draft("/old", hold_over=5)
    assert "last check" not in dialog()
    import_data(workflow(transform("a")))
    assert re.search("stop polling.*first gets a last check", dialog(), re.S)
    draft("/new")
    assert re.search("first gets a last check.*hold items that the old one never gave.*start nothing", dialog(), re.S)
    TriggerState.objects.update(failures=1)
    assert re.search("no last check, since it is failing.*hold items", dialog(), re.S)
    draft("/new", include_existing=True)
    assert re.search("hold items that may have run.*run all of its items", dialog(), re.S)
    unreadable = {"connector": "http", "config": {"url": fake_http.reply("/typo", 404)}}
    with pytest.raises(InvalidInput, match="the changes were not published"):
        activation.activate(import_data(workflow(transform("a"), trigger=unreadable)))


def test_a_failure_shows_while_another_branch_waits_and_its_retry_leads_to_the_run(engine, owner):
    run_id = start_run(published(workflow(transform("a", {"n": "{{ trigger.typo }}"}), delay("wait", "1d"))), {})
    engine.run_when(run_id, "waiting")
    assert all("A step failed" in owner.get(path).text for path in ("/runs/", f"/runs/{run_id}/"))
    assert "still waiting on another branch" in owner.get("/runs/?status=failed").text
    assert owner.post(f"/runs/bulk/retry/?cause={Cause.objects.get().pk}").url == f"/runs/{run_id}/"


def test_a_connection_that_was_kept_out_leads_to_the_network_page_which_tests_it_again(owner, smtp, settings):
    allowed, settings.PRIVATE_TARGETS = settings.PRIVATE_TARGETS, []
    test = f"/connections/{save_connection('mail', 'email', smtp.connection).pk}/test/"
    assert 'href="/settings/network/"' in owner.post(test).text
    settings.PRIVATE_TARGETS = allowed
    assert test in owner.get("/settings/network/").text
    owner.post(test)
    assert test not in owner.get("/settings/network/").text


def test_a_broken_connection_is_reported_with_the_reason_of_its_latest_test(owner, smtp):
    mail = save_connection("mail", "email", smtp.connection | {"security": "starttls"})
    Connection.objects.update(broken_at=timezone.now(), problem=BLOCKED)
    assert "Network settings" not in owner.post(f"/connections/{mail.pk}/test/").text
    assert "its security" in owner.get("/").text
