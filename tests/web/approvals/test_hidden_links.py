"""Whoever has a run's link can answer for it, so a viewer must not get at it."""

from base64 import urlsafe_b64decode

import pytest

from automate.engine.host import table_rows
from automate.history import search_index
from automate.models import ApiToken, Event, SavedFile, SearchBlock, Table, User
from automate.models.transactions import writing
from automate.web.live.feeds import Topic
from tests.support.workflows import approval, callback, transform
from tests.web.approvals.asking import ask


def test_a_viewer_cannot_read_the_link_from_a_run(engine, client_of):
    run_id, link, _ = ask(engine, approval("a", "Answer at {{ run.approval_url }}"))
    for role in ("viewer", "editor"):
        client, token = client_of(role), ApiToken.issue(User.objects.get(username=role))
        paths = ["/approvals/", f"/runs/{run_id}/", f"/runs/{run_id}/download/", f"/api/v1/runs/{run_id}"]
        texts = [client.get(path, headers={"Authorization": f"Bearer {token}"}).text for path in paths]
        assert {link in text for text in [*texts, Topic("approvals", "1", role).content()]} == {role == "editor"}


def test_a_viewer_cannot_read_the_link_from_a_download_or_a_letter_at_a_time(engine, client_of):
    note = transform("note", {"url": "{{ run.approval_url }}"}, settings={"save_to_file": "note"})
    run_id, link, _ = ask(engine, note, approval("a", after=["note"]))
    value = f"/runs/{run_id}/value/?part=output&key=note"
    for role in ("viewer", "editor"):
        client = client_of(role)
        for path in (f"{value}&download", f"/runs/{run_id}/files/{SavedFile.objects.get().pk.hex}/"):
            assert "/approvals/" in client.get(path).text
            assert (link in client.get(path).text) == (role == "editor")
        assert [client.get(f"{value}&path={path}").status_code for path in ('["url"]', '["url",40]')] == [200, 404]


def test_a_link_stays_hidden_when_a_workflow_escapes_it_or_takes_it_apart(engine, client_of):
    text = """{{ run.approval_url | url_encode | url_encode }} {{ run.approval_url | split: "/" | last }}"""
    run_id, link, _ = ask(engine, approval("a", text))
    secret = link.partition(".")[2][:8]
    seen = {role: secret in client_of(role).get(f"/runs/{run_id}/download/").text for role in ("viewer", "editor")}
    assert seen == {"viewer": False, "editor": True}


@pytest.mark.parametrize("before", ["", "a", "ab"])
@pytest.mark.parametrize("encode", ["base64_encode", "base64_url_safe_encode"])
def test_a_link_stays_hidden_in_base64(engine, client_of, before, encode):
    run_id, link, _ = ask(engine, approval("a", f'{{{{ run.approval_url | prepend: "{before}" | {encode} }}}}'))

    def decoded_for(role):
        message = client_of(role).get(f"/runs/{run_id}/download/").json()["steps"]["a"]["input"]["approval"]["message"]
        return urlsafe_b64decode(message.replace("[hidden]", "") + "==").decode()

    assert link in decoded_for("editor")
    assert "." not in decoded_for("viewer").partition("/approvals")[2]


def test_no_search_tells_a_right_guess_at_a_link_from_a_wrong_one(engine, client_of, monkeypatch):
    run_id, link, _ = ask(engine, approval("a"))
    with writing():
        table_rows.add_row("links", {"url": link, "name": "findable"})
    Event.objects.update(payload={"url": link})
    start, _, secret = link.partition(".")
    searches = {
        f"/tables/{Table.objects.get().pk}/": "findable",
        "/workflows/refunds/steps/1/data/": "trigger.url",
        "/runs/": f"/runs/{run_id}/",
    }
    viewer = client_of("viewer")
    monkeypatch.setattr(search_index, "BLOCK_RUNS", 1)
    for _indexed in range(2):
        for path, found in searches.items():
            guesses = [start, secret[:8], f"{start}.{secret[:8]}", f"{start}.12345678"]
            known, alone, right, wrong = (found in viewer.get(path, {"q": guess}).text for guess in guesses)
            assert (known, alone, right) == (True, False, wrong)
        search_index.fill(float("inf"))
        assert SearchBlock.objects.count() == 1


def test_a_callbacks_link_is_on_the_runs_page_for_editors_alone(engine, client_of):
    encoded = [transform(f"b{n}", f'{{{{ links.back | prepend: "{"a" * n}" | base64_encode }}}}') for n in range(3)]
    run_id, *_ = ask(engine, transform("tell", "{{ links.back }}"), callback("back"), *encoded)
    secret = engine.run_when(run_id, "waiting")["steps"]["tell"]["output"].rpartition(".")[2][:8]
    for role in ("viewer", "editor"):
        client = client_of(role)
        page, whole = client.get(f"/runs/{run_id}/"), client.get(f"/runs/{run_id}/download/")
        assert "It waits for a POST" in page.text
        assert {secret in each.text for each in (page, whole)} == {role == "editor"}
        texts = [whole.json()["steps"][f"b{n}"]["output"].replace("[hidden]", "") + "==" for n in range(3)]
        assert {secret.encode() in urlsafe_b64decode(text) for text in texts} == {role == "editor"}
