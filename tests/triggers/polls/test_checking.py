"""When a source is asked, and what happens when it is slow or fails."""

import threading
import time
from contextlib import closing

import pytest
from django.utils import timezone

from automate.core.errors import InvalidInput
from automate.engine.db.storage import Storage
from automate.models import TriggerState, Workflow
from automate.triggers import clock, host
from automate.triggers.activation import activate, deactivate
from automate.triggers.polls import sources
from automate.triggers.polls.polling import Check, check_now
from automate.triggers.watcher import Watcher
from automate.workflows.connections import save_connection
from connectors.sdk.network import transport
from tests.support.fake_http import Reply
from tests.support.triggers import Listing, live, payload_ids
from tests.support.waiting import eventually
from tests.support.workflows import transform

pytestmark = pytest.mark.usefixtures("triggers")


def test_an_inactive_workflow_leaves_its_source_alone(fake_http):
    flow = live(Listing(fake_http).trigger())
    assert clock.schedule_of(flow.pk).get().repeats == -1
    deactivate(flow)
    clock.tick(flow.pk)
    with pytest.raises(InvalidInput, match="not active"):
        check_now(flow)
    assert (clock.schedule_of(flow.pk).get().repeats, TriggerState.objects.get().poll_at) == (0, None)
    assert len(fake_http.requests) == 1


def test_a_poll_under_way_at_deactivation_commits_nothing(fake_http):
    source = Listing(fake_http)
    flow = live(source.trigger())
    source.add(1)
    with closing(Storage()) as storage:
        check = Check(flow.pk, storage)
        deactivate(flow)
        assert check() is None
    assert payload_ids() == []


def test_two_schedulers_and_a_repeated_import_give_one_run(fake_http):
    source = Listing(fake_http)
    live(source.trigger())
    deactivate(flow := live(source.trigger(), transform("other")))
    activate(flow)
    source.add(1)
    with Watcher(), Watcher():
        TriggerState.objects.update(poll_at=timezone.now())
        check_now(flow)
    assert (payload_ids(), clock.schedule_of(flow.pk).count()) == ([1], 1)


def test_a_hung_source_delays_no_other(fake_http):
    hung, healthy, release = Listing(fake_http, "/hung"), Listing(fake_http), threading.Event()
    live(hung.trigger(), name="Hung")
    live(healthy.trigger())
    hung.before_page = lambda _: Reply(json=[{"id": "late"}], hold=release)
    with Watcher():
        for number in (1, 2):
            healthy.add(number)
            TriggerState.objects.update(poll_at=timezone.now())
            eventually(lambda expected=number: len(payload_ids()) == expected)
        assert len(fake_http.to("/hung")) <= 2
        release.set()
        eventually(lambda: payload_ids() == [1, 2, "late"])


def test_a_sources_error_shows_no_secret(fake_http):
    save_connection("shop", "http", {"base_url": fake_http.url(), "auth": "bearer", "token": "top-secret-token"})
    fake_http.script("/items", Reply(json=[]), Reply(401, body="Unknown top-secret-token"))
    check_now(live({"connector": "http", "connection": "shop", "config": {"url": "items"}}))
    assert TriggerState.objects.get().error.endswith("Unknown [redacted]")


def test_the_schedule_of_a_deleted_workflow_removes_itself(fake_http):
    workflow_id = live(Listing(fake_http).trigger()).pk
    Workflow.objects.all().delete()
    clock.tick(workflow_id)
    assert not clock.schedule_of(workflow_id).exists()


def test_a_long_backlog_has_time_for_each_page_and_sits_out_a_rate_limit(fake_http, monkeypatch):
    source = Listing(fake_http, per_page=1)
    flow = live(source.trigger())
    source.add(1, 2, 3)
    refusals = [Reply(429, headers={"Retry-After": "0.01"})]
    source.before_page = lambda number: refusals.pop() if number == 3 and refusals else None
    # The check begins almost two minutes ago.
    monkeypatch.setattr(host, "monotonic", lambda: time.monotonic() - sources.PAGE_SECONDS + 30)
    left, exchange = [], transport.exchange
    monkeypatch.setattr(
        transport, "exchange", lambda *given: left.append(given[4] - time.monotonic()) or exchange(*given)
    )
    assert check_now(flow).new == 3
    assert [seconds > 30 for seconds in left] == [False, True, True, True]
