"""Polls that go by an item's time."""

import time
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest

from automate.models import TriggerState
from automate.triggers.polls import held_items
from automate.triggers.polls.polling import check_now
from connectors import airtable
from tests.connectors.services import (
    test_airtable,
    test_github,
    test_google_sheets,
    test_hubspot,
    test_jira,
    test_shopify,
    test_slack,
)
from tests.support.triggers import payloads

POLLS = [
    (test_airtable, "new_record"),
    (test_github, "new_issue"),
    (test_github, "new_pull_request"),
    (test_hubspot, "new_contact"),
    (test_jira, "new_issue"),
    (test_shopify, "order_created"),
    (test_slack, "new_message"),
]
every_poll = pytest.mark.parametrize(
    ("module", "event"), POLLS, ids=lambda value: getattr(value, "__name__", value).rpartition(".")[2]
)


@pytest.fixture
def watched(fake_http, transactional_db):
    def watch(module, event):
        service = module.Fake(fake_http, None)
        service.items = [{"n": 0, "at": datetime.now(UTC).replace(microsecond=0) - timedelta(seconds=30)}]
        service.add(1)
        service.watch(event)
        return service

    return watch


def numbers(service):
    return list(map(service.number_of, service.poll()))


@every_poll
def test_items_that_are_listed_late_run_however_many_known_ones_are_ahead(watched, module, event):
    service = watched(module, event)
    service.add(9)
    everything, service.items = service.items, service.items[:7] + service.items[9:]
    assert len(service.poll()) == 7
    service.items = everything
    assert (numbers(service), numbers(service)) == ([2, 3], [])


@every_poll
def test_an_item_that_is_dated_in_the_future_hides_no_other(watched, module, event):
    service = watched(module, event)
    service.add(2)
    service.items[0]["at"] += timedelta(days=3)
    following = service.items.pop(1)
    assert numbers(service) == [3]
    service.items.insert(1, following)
    assert numbers(service) == [2]


@every_poll
def test_a_list_that_is_all_in_the_future_hides_no_later_item(watched, module, event):
    service = watched(module, event)
    service.add(2)
    ahead, following = service.items[:2]
    ahead["at"] += timedelta(days=3)
    service.items = [ahead]
    assert numbers(service) == [3]
    service.items.append(following)
    assert numbers(service) == [2]


@every_poll
def test_what_came_while_the_service_moved_is_held(watched, module, event):
    service = watched(module, event)
    service.add(3)
    service.connect(base_url=service.server.url().replace("http:", "HTTP:"))
    assert (check_now(service.flow).held, payloads()) == (3, [])
    held_items.let_through(service.flow)
    assert list(map(service.number_of, payloads())) == [2, 3, 4]


def test_airtable_is_checked_well_within_a_free_plan(watched):
    watched(test_airtable, "new_record")
    state = TriggerState.objects.get()
    assert timedelta(days=31) / (state.poll_at - state.checked_at) < 400


def test_a_clock_that_runs_ahead_hides_no_airtable_record(watched, monkeypatch):
    service = watched(test_airtable, "new_record")
    with monkeypatch.context() as patch:
        patch.setattr(airtable, "time", Mock(time=lambda: time.time() + 86_400))
        service.poll()
    service.add(1)
    assert numbers(service) == [2]


def test_a_second_row_with_a_key_runs_wherever_it_is_put(watched):
    service = watched(test_google_sheets, "new_row")
    service.grid.insert(1, [1, "above"])
    assert [row["Email"] for row in service.poll()] == ["above"]
