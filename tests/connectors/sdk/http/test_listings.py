from itertools import islice
from operator import itemgetter

from connectors.sdk import Paging
from connectors.sdk.listings import cursor_pages, recent
from tests.connectors.calling import context
from tests.support.fake_http import Reply


def test_a_cursor_is_followed_for_any_number_of_pages():
    pages = cursor_pages(context(), lambda cursor: ([{}], (cursor or 0) + 1))
    assert len(list(islice(pages, 2000))) == 2000


def test_max_pages_does_not_bind_the_poll_of_a_service(fake_http):
    ctx = context("github")
    ctx.is_poll = True
    url = fake_http.script("/", Reply(json=[1], headers={"Link": "<?p=2>; rel=next"}), Reply(json=[2]))
    assert ctx.http.all_items(url, Paging(max_pages=1)) == [1, 2]


def test_a_page_with_nothing_to_keep_is_still_given_so_that_the_next_gets_its_time():
    pages = [[{"at": 2, "wanted": False}], [{"at": 1, "wanted": True}]]
    assert list(recent(context(), pages, itemgetter("at"), itemgetter("wanted"))) == [[], pages[1]]
