"""Keys that are decimals with more digits than a float holds."""

import pytest

from automate.models import SeenKey
from automate.triggers.polls.polling import check_now
from tests.support.triggers import deliver, hook, live, payloads

pytestmark = pytest.mark.usefixtures("triggers")

ROUNDED, FIRST, SECOND = "1.2345678901234568e16", "12345678901234567.89", "12345678901234567.88"


def upgrade():
    """As the migration leaves the keys that were there."""
    SeenKey.objects.update(rounded=True)


def runs_for(flow, *ids):
    return [bool(deliver(flow, f'{{"id": {each}}}'.encode()).json["run"]) for each in ids]


def test_ids_that_differ_in_their_last_digit_are_two():
    flow = live(hook(dedupe_key="{{ trigger.id }}"))
    assert runs_for(flow, ROUNDED, FIRST, SECOND, FIRST) == [True, True, True, False]


@pytest.mark.parametrize("key", ["{{ trigger.id }}", "order {{ trigger.id }}", "{{ trigger | json }}"])
def test_a_delivery_that_was_seen_rounded_stays_seen(key):
    flow = live(hook(dedupe_key=key))
    runs_for(flow, ROUNDED)
    upgrade()
    assert runs_for(flow, FIRST, SECOND, FIRST, ROUNDED) == [False, True, False, False]


def test_a_polled_item_that_was_seen_rounded_stays_seen(fake_http):
    def listing(*ids):
        return fake_http.reply("/", body="[" + ",".join(f'{{"id": {each}}}' for each in ids) + "]")

    flow = live({"connector": "http", "event": "new_item", "config": {"url": listing(ROUNDED)}})
    upgrade()
    listing(FIRST)
    assert check_now(flow).new == 0
    listing(SECOND, FIRST)
    check_now(flow)
    assert [repr(item["id"]) for item in payloads()] == [SECOND]
