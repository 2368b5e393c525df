"""A source that reorders, repeats, pages and fails, read by a worker that dies at random points."""

import random
from contextlib import suppress

import pytest
from django.db import connection

from automate.engine.db import sql
from automate.engine.db.storage import Storage
from automate.models.transactions import writing
from automate.triggers import batches
from automate.triggers.polls.polling import check_now
from tests.support.fake_http import Reply
from tests.support.triggers import Listing, live, payloads


class Died(BaseException):
    """Like a kill, nothing on the way catches it."""


@pytest.mark.parametrize(
    ("seed", "newest_first", "batch"),
    [(1, False, None), (2, True, None), (3, False, {"count": 7}), (4, True, {"count": 3})],
)
def test_each_item_gets_exactly_one_run(triggers, fake_http, monkeypatch, seed, newest_first, batch):
    chance = random.Random(seed)
    source = Listing(fake_http, ids=range(-1, -20, -1), per_page=6)
    flow = live(source.trigger(batch, newest_first=newest_first))
    added, deaths = [], []

    def add(count):
        added.extend(fresh := range(len(added), len(added) + count))
        source.add(*fresh)

    def misbehave(number):
        if chance.random() < 0.1:
            add(1)  # Every later page shifts, and repeats an item.
        if chance.random() < 0.1 and not newest_first:
            chance.shuffle(source.items)
        return (
            chance.choice([Reply(500), Reply(body="[{"), Reply(raw=lambda _: None)]) if chance.random() < 0.04 else None
        )

    def sometimes_die(original):
        def statement(*arguments):
            if chance.random() < (0.01 if original is not insert else 0.08):
                deaths.append(original)
                raise Died
            return original(*arguments)

        return statement

    def in_this_thread(self, job):
        with writing():
            return job()

    insert = sql.insert
    with monkeypatch.context() as patch:
        source.before_page = misbehave
        patch.setattr(Storage, "run", in_this_thread)
        patch.setattr(sql, "insert", sometimes_die(insert))
        for _ in range(30):
            add(chance.choice([0, 1, 2, 9]))
            source.items.insert(0, source.items[0])
            with suppress(Died), connection.execute_wrapper(sometimes_die(lambda execute, *rest: execute(*rest))):
                check_now(flow)

    source.before_page = lambda _: None
    assert check_now(flow).error is None
    batches.release(flow.batches.all())
    records = [record for payload in payloads() for record in payload.get("records", [payload])]
    assert sorted(record["id"] for record in records) == added
    assert deaths
