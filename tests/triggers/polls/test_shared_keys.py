import pytest

from automate.triggers.polls.polling import check_now
from tests.support.triggers import Listing, live, payload_ids, payloads

pytestmark = pytest.mark.usefixtures("triggers")


def at_noon(*ids, **more):
    return [{"id": each, "at": "12:00", **more} for each in ids]


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize("answers", [["ab", "abc", "abc"], ["a", "ba", "cba", "cba"], ["aab", "abcc"]])
def test_items_that_differ_but_share_a_key_each_run_once(fake_http, answers, newest_first):
    source = Listing(fake_http)
    flow = live(source.trigger(key="at", newest_first=newest_first))
    for ids in answers:
        source.items = at_noon(*ids)
        assert check_now(flow).held == 0
    assert sorted(payload_ids()) == ["a", "b", "c"]


def test_one_that_may_be_an_edit_of_another_is_held_with_the_reason(fake_http):
    source = Listing(fake_http)
    source.items = at_noon("a", "b")
    flow = live(source.trigger(key="at"))
    source.items = at_noon("a") + at_noon("b", paid=True)
    assert ([check_now(flow).held for _ in range(2)], payloads()) == ([1, 0], [])
    assert "key does not tell it from another" in flow.held_items.get().reason


def test_items_on_different_pages_are_neither_missed_nor_run_twice(fake_http):
    source = Listing(fake_http, per_page=1)
    flow = live(source.trigger(key="at"))
    source.items = at_noon("a", "b")
    assert check_now(flow).held == 1
    source.items = at_noon("c", "a", "b")
    assert (check_now(flow).held, payload_ids()) == (0, ["a", "c"])


@pytest.mark.parametrize("key", [["id", "edit.at"], "id, edit.at", "[id, edit.at]"])
def test_a_list_of_paths_makes_a_change_new(fake_http, key):
    source = Listing(fake_http)
    flow = live(source.trigger(key=key))
    for number, at in [(1, None), (1, None), (1, "09:00"), (2, "09:00"), (1, "09:00")]:
        source.items = [{"id": number, "edit": {"at": at}}]
        check_now(flow)
    source.items = [{"id": 3}]
    assert ("no “edit.at”" in check_now(flow).error, payload_ids()) == (True, [1, 1, 2])
