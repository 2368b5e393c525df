import html
import re

from django.utils.html import strip_tags

from automate.web.run_list import PAGE_SIZE
from automate.workflows.drafts import import_data
from automate.workflows.running import start_run
from tests.support.workflows import post, transform, workflow


def text_of(client, run):
    return html.unescape(strip_tags(client.get(f"/runs/{run['id']}/").text))


def test_a_run_shows_input_output_error_attempts_and_why_a_step_was_skipped(engine, owner, fake_http):
    url = fake_http.reply("/orders", 503, json={"why": "closed"})
    steps = [
        transform("double", {"twice": "{{ trigger.total | times: 2 }}"}),
        post("send", url, {"amount": "{{ steps.double.twice }}"}, ["double"], settings={"retry": {"count": 1}}),
        transform("confirm", after=["send"]),
    ]
    run = engine.run(workflow(*steps), {"total": 21})
    page = text_of(owner, run)
    for shown in ('"total": 21', '"twice": 42', '"amount": 42', '"why": "closed"', "2 attempts", "Earlier attempts"):
        assert shown in page
    assert run["steps"]["confirm"]["reason"] in page


def test_large_data_is_cut_short_on_the_page_and_whole_in_the_download(engine, owner):
    run = engine.run(workflow(transform("echo", {"text": "{{ trigger.text }}"})), {"text": "x" * 2_000_000})
    page = owner.get(f"/runs/{run['id']}/").text
    assert len(page) < 100_000
    assert "Only the start is shown" in page
    assert len(owner.get(f"/runs/{run['id']}/download/").json()["steps"]["echo"]["output"]["text"]) == 2_000_000


def test_a_long_loop_shows_its_failed_items_first(engine, owner):
    each = transform("each", {"n": "{{ item.n }}"}, for_each="{{ trigger }}")
    page = text_of(owner, engine.run(workflow(each), [{"n": 1}] * 150 + [{}]))
    assert "100 of 151 items" in page
    assert "Index 150" in page


def test_the_list_is_filtered_and_paged_newest_first(owner):
    busy, quiet = (import_data(workflow(transform("a"), name=name)) for name in ("Busy", "Quiet"))
    ids = [start_run(busy) for _ in range(PAGE_SIZE + 2)][::-1]
    start_run(quiet)

    def shown(query):
        page = owner.get(f"/runs/{query}").text
        older = re.search(r'href="(.*?)">Older', page)
        return [int(found) for found in re.findall(r'id="run-(\d+)"', page)], older and html.unescape(older[1])

    first, older = shown("?workflow=busy")
    assert first == ids[:PAGE_SIZE]
    assert shown(older) == (ids[PAGE_SIZE:], None)
    assert shown("?status=failed") == ([], None)
