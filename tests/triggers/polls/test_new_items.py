import tracemalloc

import pytest

from automate.models import Run
from automate.triggers.polls import held_items
from automate.triggers.polls.polling import check_now
from tests.support.fake_http import Reply
from tests.support.triggers import Listing, live, payload_ids, payloads

pytestmark = pytest.mark.usefixtures("triggers")


def test_a_failing_page_loses_nothing_and_reading_stops_at_a_known_page(fake_http):
    source = Listing(fake_http, ids=range(0, -300, -1), per_page=50)
    flow = live(source.trigger(newest_first=True))
    source.add(*range(1, 131))
    failures = [Reply(500)]
    source.before_page = lambda number: failures.pop() if number == 2 and failures else None
    assert "500" in check_now(flow).error
    assert payload_ids() == []
    assert check_now(flow).found == 200
    assert payload_ids() == list(range(1, 131))


def test_a_source_of_unknown_order_is_read_to_its_end(fake_http):
    source = Listing(fake_http, ids=range(9), per_page=3)
    flow = live(source.trigger())
    source.items.append({"id": "last"})
    check_now(flow)
    assert payload_ids() == ["last"]


def test_only_the_key_decides_what_is_new(fake_http):
    source = Listing(fake_http)
    flow = live(source.trigger())
    first, second = {"id": 1, "at": "08:15"}, {"id": 2, "at": "08:15"}
    for source.items in ([first], [first, second, second], [], [{"id": "1", "at": "09:00"}, second]):
        check_now(flow)
    assert payloads() == [first, second]


def test_items_and_key_are_paths(fake_http):
    orders = [{"ref": {"no": 1}}]
    url = fake_http.script("/orders", lambda _: Reply(json={"data": {"orders": orders}}))
    flow = live({"connector": "http", "config": {"url": url, "items": "data.orders", "key": "ref.no"}})
    orders.append({"ref": {"no": 2}})
    check_now(flow)
    orders.append({"number": 3})
    assert "no “ref.no”" in check_now(flow).error
    assert payloads() == [{"ref": {"no": 2}}]


def test_seen_keys_outlive_history(fake_http):
    source = Listing(fake_http, ids="ab")
    flow = live(source.trigger(include_existing=True))
    check_now(flow)
    Run.objects.all().delete()
    assert check_now(flow).new == 0


@pytest.mark.parametrize(("decide", "runs"), [(held_items.let_through, 1001), (held_items.skip, 0)])
def test_a_flood_waits_for_a_person_even_if_the_source_drops_it(fake_http, decide, runs):
    source = Listing(fake_http)
    flow = live(source.trigger())
    source.add(*range(1001))
    assert check_now(flow).held == 1001
    source.items = [{"id": 0}]
    check_now(flow)
    assert payload_ids() == []
    assert (decide(flow), decide(flow)) == (1001, 0)
    assert payload_ids() == list(range(1000, 1000 - runs, -1))


def test_a_backlog_need_not_fit_in_memory(fake_http):
    source = Listing(fake_http, per_page=10)
    flow = live(source.trigger(hold_over=10))
    text = "x" * 50_000
    source.items = [{"id": number, "text": text} for number in range(600)]
    tracemalloc.start()
    try:
        assert check_now(flow).held == 600
        assert tracemalloc.get_traced_memory()[1] < 600 * len(text) / 3
    finally:
        tracemalloc.stop()
