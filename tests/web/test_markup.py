"""Follows every link from the home page, with markup in all that people and senders can write."""

import re
from collections import Counter
from html.parser import HTMLParser
from urllib.parse import urljoin, urlsplit

from django.urls import is_valid_path, resolve

from automate.engine import approvals
from automate.engine.host import table_rows
from automate.models import ApiToken, User, Workflow
from automate.models.transactions import writing
from automate.team import invitations
from automate.triggers.activation import activate
from automate.workflows.connections import save_connection
from automate.workflows.drafts import import_data
from automate.workflows.running import start_run
from tests.support.workflows import action, approval, filter_step, post, transform, workflow
from tests.web.approvals.asking import link_to

MARKUP = """'" injected="1" </textarea></script></title><injected>"""
VISITS_PER_ROUTE = 4


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.links, self.names = [], set()
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *dict(attributes)}
        self.links += [value for name, value in attributes if name in ("href", "hx-get") and value and tag != "use"]


def fill_with_markup(engine, fake_http):
    """Returns the pages that no link leads to."""
    data, owner = {MARKUP: MARKUP, "text": MARKUP, "list": [MARKUP]}, User.objects.get()

    def draft(suffix):
        return workflow(
            transform("shape", data),
            filter_step("check", "{{ trigger.text }}", value=MARKUP),
            action("keep", "tables.add_row", {"table": MARKUP, "values": data | {"more": MARKUP + suffix}}),
            post("call", fake_http.reply("/call", 500, body=MARKUP), data, for_each="{{ trigger.list }}"),
            transform("typo", "{{ trigger.missing }}"),
            approval("ask", "{{ trigger.text }}"),
            trigger={"connector": "webhook", "sample": data},
            name=MARKUP,
            slug="markup",
        )

    save_connection(MARKUP, "http", {"auth": "header", "name": "X-Key", "value": "k", "base_url": "https://a.example"})
    activate(import_data(draft("")))
    answered, waiting = (engine.run_when(start_run(Workflow.objects.get(), data), "waiting")["id"] for _ in range(2))
    entry = approvals.waiting().get(run=answered)
    approvals.answer(entry.run, entry.pk, True, MARKUP, MARKUP)
    engine.run_when(answered)
    import_data(draft("changed"))
    with writing():
        table_rows.add_row(MARKUP, data)
    ApiToken.issue(owner, MARKUP)
    return [link_to(waiting), f"/join/{invitations.invite(owner, 'viewer', MARKUP)}/"]


def test_markup_stays_text_on_every_page(engine, fake_http, owner):
    queue, seen, visits, showing = ["/", *fill_with_markup(engine, fake_http)], set(), Counter(), set()

    def check(response, route):
        page = Page(response.text)
        assert "injected" not in page.names, route
        if "&lt;injected&gt;" in response.text:
            showing.add(route)
        return page

    while queue:
        address = queue.pop(0)
        path = urlsplit(address).path
        if address in seen or not is_valid_path(path) or not re.match(r"/(?!static/|assets/|hooks/|api/)", address):
            continue
        seen.add(address)
        visits[route := resolve(path).route] += 1
        if visits[route] <= VISITS_PER_ROUTE:
            response = owner.get(address, follow=True)
            if response.get("Content-Type", "").startswith("text/html"):
                queue += [urljoin(path, link).partition("#")[0] for link in check(response, route).links]
                check(owner.get(path, {"q": MARKUP, "page": MARKUP}, follow=True), "search")
    check(owner.post("/workflows/markup/backtest/"), "backtest")
    expected = {"workflows/", "runs/<int:run_id>/", "approvals/", "approvals/<token>/", "settings/", "backtest"}
    assert expected | {"tables/<int:table_id>/rows/<int:row_id>/", "settings/activity/", "tokens/"} <= showing
