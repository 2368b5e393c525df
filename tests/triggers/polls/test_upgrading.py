"""What version 0.1.0 remembered of a source still holds."""

import hashlib
import json
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from automate.models import SeenKey, TriggerState
from automate.triggers.polls.polling import check_now
from tests.support.dovecot import Dovecot
from tests.support.triggers import Listing, live, payload_ids, payloads
from tests.triggers.polls.test_feeds import follow, item, rss
from tests.triggers.polls.test_imap import arrives, refill, subjects, watch

pytestmark = pytest.mark.usefixtures("triggers")


def upgrade(flow, source, keys=(), cursor=None):
    """`source` is what was then digested to identify it."""
    identity = hashlib.sha256(json.dumps(source, separators=(",", ":")).encode()).hexdigest()
    TriggerState.objects.update(source=identity, cursor=cursor or {})
    SeenKey.objects.all().delete()
    for key in keys:
        flow.seen_keys.create(digest=hashlib.blake2b(f"{identity}\n{key}".encode(), digest_size=16).hexdigest())
    for operation in import_module("automate.migrations.0015_poll_cursors").Migration.operations:
        operation.code(apps, connection.schema_editor())


@pytest.mark.parametrize("config", [{}, {"key": "id"}, {"key": ["id"], "every": "5m"}])
def test_a_list_goes_on_from_its_keys(fake_http, config):
    source = Listing(fake_http)
    flow = live(source.trigger(**config))
    upgrade(flow, ["http", "new_item", "", {"key": "id", "url": source.url}], keys=[1, "b"])
    source.add(1, "b", 3)
    assert (check_now(flow).held, payload_ids()) == (0, [3])


def test_a_feed_goes_on_from_its_keys_and_holds_entries_that_shared_one(fake_http):
    old = [item("Edited", guid="1"), item("Linked", link="https://example.com/a"), item("Bare", day=1)]
    twins = [item(title, guid="same", link=f"/{title}") for title in "abc"]
    new = item("New", guid="2")
    flow = follow(fake_http, rss(), rss(new, *old, *twins[:2]), rss(*twins, new, *old))
    keys = ["1", "https://example.com/a", '["Bare","Mon, 01 Mar 2027 10:00:00 GMT"]', "same"]
    upgrade(flow, ["feed", "new_entry", "", {"url": fake_http.url("/feed")}], keys, {"If-None-Match": '"1"'})
    assert [check_now(flow).held for _ in range(2)] == [2, 0]
    assert [entry["title"] for entry in payloads()] == ["New", "c"]
    assert fake_http.requests[1].headers["If-None-Match"] is None


def test_a_mailbox_goes_on_from_its_position_and_still_knows_its_mail():
    with Dovecot() as dovecot, dovecot.client("old") as client:
        refill(client, {"Old": None})
        flow = watch(dovecot.connection("old"), folder="Orders")
        now = TriggerState.objects.get().cursor
        cursor = {"validity": now["validity"], "uid": 1, "tries": 0, "known": [[now["known"][0], 5]], "count": 1}
        cursor |= {"horizon": 4, "noticed_at": 0, "last_uid_then": 0, "horizon_then": 0, "expected": []}
        upgrade(flow, ["email", "new_email", "mail", {"folder": "Orders", "username": "old"}], cursor=cursor)
        arrives(client, "New", "Orders")
        assert check_now(flow)[1:] == (1, 0, None)
        refill(client, {"New": None, "Old": None})
        assert (check_now(flow)[1:], subjects()) == ((0, 0, None), ["New"])
