import pytest

from automate.core.errors import InvalidInput
from automate.models import Run, Workflow
from automate.triggers.activation import activate, can_catch_up, deactivate
from automate.triggers.polls import held_items
from automate.triggers.polls.polling import check_now
from automate.workflows.connections import save_connection
from automate.workflows.drafts import import_data
from tests.support.fake_http import Reply
from tests.support.triggers import Listing, hook, live, payload_ids
from tests.support.workflows import transform, workflow

pytestmark = pytest.mark.usefixtures("triggers")


def test_what_exists_at_activation_starts_nothing(fake_http):
    source = Listing(fake_http, ids=range(1, 81))
    flow = live(source.trigger())
    source.add(81)
    assert check_now(flow) == (81, 1, 0, None)
    assert check_now(flow).new == 0
    assert payload_ids() == [81]


def test_existing_items_run_when_asked_for(fake_http):
    source = Listing(fake_http, ids=range(1, 81))
    flow = live(source.trigger(include_existing=True))
    check_now(flow)
    source.add(81)
    check_now(flow)
    assert payload_ids() == list(range(1, 82))


def test_an_item_that_came_before_publishing_runs_once_on_the_new_version(fake_http):
    source = Listing(fake_http)
    live(source.trigger())
    source.add("a")
    flow = live(source.trigger(hold_over=5, headers={"X-Team": "2"}), transform("note", {"text": "changed"}))
    check_now(flow)
    assert [run.version.number for run in Run.objects.all()] == [2]


def test_another_source_takes_a_new_baseline(fake_http):
    live(Listing(fake_http, ids=[1]).trigger())
    other = Listing(fake_http, "/other", ids=[2, 3])
    flow = live(other.trigger())
    other.add(1)
    check_now(flow)
    assert payload_ids() == [1]


@pytest.mark.parametrize("to_a_webhook", [False, True])
def test_the_last_items_of_a_source_that_is_left_run_on_the_version_that_read_it(fake_http, to_a_webhook):
    old = Listing(fake_http)
    live(old.trigger())
    old.add("last")
    flow = live(hook() if to_a_webhook else Listing(fake_http, "/items-v2", ids=["last"]).trigger())
    assert (payload_ids(), Run.objects.get().version.number, flow.held_items.count()) == (["last"], 1, 0)


def test_a_source_that_is_off_or_failing_gets_no_last_check(fake_http):
    off, failing = Listing(fake_http, "/off"), Listing(fake_http, "/failing")
    deactivate(live(off.trigger()))
    flow = live(failing.trigger())
    failing.before_page = lambda _: Reply(503)
    check_now(flow)
    live(hook())
    assert [sent.path for sent in fake_http.requests] == ["/off", "/failing", "/failing"]


def test_a_connection_that_moves_takes_a_new_baseline_but_a_new_secret_does_not(fake_http):
    first, second = Listing(fake_http, "/a/items"), Listing(fake_http, "/b/items", ids=["old"])
    save_connection("shop", "http", {"base_url": fake_http.url("/a"), "auth": "bearer", "token": "first-token"})
    flow = live({"connector": "http", "connection": "shop", "config": {"url": "items"}})
    for path, source, new_id in [("/a", first, 1), ("/b", second, "older"), ("/b", second, 2)]:
        save_connection("shop", "http", {"base_url": fake_http.url(path), "auth": "bearer", "token": "second-token"})
        source.add(new_id)
        check_now(flow)
    assert payload_ids() == [1, 2]


@pytest.mark.parametrize("by", ["its trigger", "its connection"])
@pytest.mark.parametrize(
    ("listed", "was_failing", "held"), [([4, 3, 2], False, [3, 4]), ([4, 3], True, [3, 4]), ([4, 3], False, [3, 4])]
)
def test_what_a_source_got_while_it_moved_is_held_for_a_person(fake_http, by, listed, was_failing, held):
    def point_at(folder, path):
        save_connection("shop", "http", {"base_url": fake_http.url(folder), "auth": "none"})
        return {"connector": "http", "connection": "shop", "config": {"url": path, "newest_first": True}}

    old = Listing(fake_http, "/old/items", ids=[2, 1])
    flow = live(point_at("/old", "items"))
    old.before_page = lambda _: Reply(410) if was_failing else None
    check_now(flow)
    new = Listing(fake_http, "/old/moved" if by == "its trigger" else "/new/items", ids=listed)
    if by == "its trigger":
        live(point_at("/old", "moved"))
    else:
        point_at("/new", "items")
    check_now(flow)
    assert (payload_ids(), held_items.let_through(flow)) == ([], len(held))
    new.add(5)
    check_now(flow)
    assert payload_ids() == [*held, 5]


def test_a_source_that_cannot_be_read_is_not_activated(fake_http):
    with pytest.raises(InvalidInput, match=r"not activated.*503"):
        live({"connector": "http", "config": {"url": fake_http.reply("/down", 503)}})
    assert list(Workflow.objects.values_list("active", "published")) == [(False, None)]


@pytest.mark.parametrize(("catch_up", "runs"), [(True, 6), (False, 0)])
def test_reactivating_catches_up_or_starts_from_now(fake_http, catch_up, runs):
    source = Listing(fake_http)
    deactivate(flow := live(source.trigger()))
    source.add(*range(6))
    assert can_catch_up(flow)
    activate(flow, catch_up=catch_up)
    assert check_now(flow).new == runs


def test_an_item_that_comes_just_after_the_last_check_is_held(fake_http):
    old, new = Listing(fake_http), Listing(fake_http, "/moved")
    live(old.trigger())
    new.before_page = lambda _: new.add("between")
    flow = live(new.trigger())
    assert (payload_ids(), held_items.let_through(flow), payload_ids()) == ([], 1, ["between"])


def test_starting_from_now_holds_nothing_of_another_source(fake_http):
    live(Listing(fake_http).trigger())
    flow = import_data(workflow(transform("note"), trigger=Listing(fake_http, "/other", ids=[1]).trigger()))
    activate(flow, catch_up=False)
    assert (check_now(flow).new, flow.held_items.count()) == (0, 0)


@pytest.mark.parametrize("include_existing", [False, True])
@pytest.mark.parametrize("newest_first", [False, True])
def test_another_key_repeats_and_holds_nothing(fake_http, include_existing, newest_first):
    source = Listing(fake_http, per_page=2)
    source.items = [{"id": number, "at": "09:00"} for number in range(7)]
    options = {"include_existing": include_existing, "newest_first": newest_first}
    check_now(live(source.trigger(**options)))
    flow = live(source.trigger(key=["id", "at"], **options))
    assert (check_now(flow).new, flow.held_items.count(), len(payload_ids())) == (0, 0, 7 * include_existing)


@pytest.mark.parametrize(("is_off", "ran", "held"), [(False, [1, 2, 3], 1), (True, [1, 2], 3)])
def test_including_existing_items_runs_none_again_at_a_changed_source(fake_http, is_off, ran, held):
    check_now(flow := live(Listing(fake_http, ids=[1, 2]).trigger(include_existing=True)))
    if is_off:
        deactivate(flow)
    new = Listing(fake_http, "/moved", ids=[1, 2, 3])
    new.items[1]["note"] = "Edited, or another item with that id"
    check_now(live(new.trigger(include_existing=True)))
    assert (payload_ids(), flow.held_items.count()) == (ran, held)
