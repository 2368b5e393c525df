import pytest

from tests.connectors.calling import context, failure, request
from tests.support.fake_http import Reply


def targets(server):
    return [sent.target for sent in server.requests]


def test_link_headers_are_followed_even_past_an_empty_page(fake_http):
    url = fake_http.script(
        "/",
        Reply(json=[1, 2], headers={"Link": '</?p=9>; rel="last", </?p=2>; rel="next"'}),
        Reply(json=[], headers={"Link": "<?p=3>; rel=next"}),
        Reply(json=[3]),
    )
    assert request(url, query={"n": 2}, paginate={}) == [1, 2, 3]
    assert targets(fake_http) == ["/?n=2", "/?p=2", "/?p=3"]


def test_the_next_address_may_be_in_the_body(fake_http):
    url = fake_http.script(
        "/", Reply(json={"d": {"rows": [1]}, "@odata.next": "/?p=2"}), Reply(json={"d": {"rows": [2]}})
    )
    assert request(url, paginate={"items": "d.rows", "next_url": "@odata.next"}) == [1, 2]


def test_a_cursor_replaces_its_parameter_and_a_repeated_one_ends_the_list(fake_http):
    pages = [Reply(json={"rows": [n], "meta": {"next": cursor}}) for n, cursor in enumerate(["a+b", 0, 0])]
    paginate = {"items": "rows", "cursor": "meta.next", "param": "after"}
    assert request(fake_http.script("/", *pages), query={"q": "x"}, paginate=paginate) == [0, 1, 2]
    assert targets(fake_http) == ["/?q=x", "/?q=x&after=a%2Bb", "/?q=x&after=0"]


@pytest.mark.parametrize("end", [Reply(json=[]), Reply(404), Reply(json=[3])], ids=["empty", "absent", "repeated"])
def test_pages_are_counted_until_there_is_no_new_one(fake_http, end):
    url = fake_http.script("/", Reply(json=[1, 2]), Reply(json=[3]), end)
    assert request(url, query={"page": 0}, paginate={"page_param": "page", "max_pages": 2}) == [1, 2, 3]
    assert targets(fake_http) == ["/?page=0", "/?page=1", "/?page=2"]


def test_an_offset_counts_the_items_read(fake_http):
    url = fake_http.script("/", Reply(json=[1, 2]), Reply(json=[3]), Reply(json=[]))
    assert request(url, paginate={"offset_param": "skip"}) == [1, 2, 3]
    assert targets(fake_http) == ["/", "/?skip=2", "/?skip=3"]


@pytest.mark.parametrize("way", [{"page_param": "pg"}, {"cursor": "-1", "param": "pg"}])
def test_a_page_parameter_that_the_server_ignores_is_an_error(fake_http, way):
    assert "“pg”" in failure(request, fake_http.reply("/", json=[1]), paginate=way).message


@pytest.mark.parametrize("way", [{}, {"page_param": "p"}])
def test_running_out_of_pages_fails(fake_http, way):
    def endless(sent):
        return Reply(json=[sent.target], headers={"Link": f"</?p={len(fake_http.requests) + 1}>; rel=next"})

    error = failure(request, fake_http.script("/", endless), paginate={"max_pages": 3, **way})
    assert "more than 3 pages" in error.message


def test_a_wrong_path_names_the_keys_that_are_there(fake_http):
    error = failure(request, fake_http.reply("/", json={"orders": []}), paginate={"items": "order"})
    assert error.message == "The page has no list at “order”. Its keys are orders."


def test_a_wrong_path_to_the_cursor_does_not_cut_the_list_short(fake_http):
    url = fake_http.reply("/", json={"rows": [1], "meta": {"next_cursor": "a"}})
    error = failure(request, url, paginate={"items": "rows", "cursor": "next_cursor", "param": "after"})
    assert "its “meta.next_cursor” shows that the list goes on" in error.message


def test_a_failed_page_fails_the_step(fake_http):
    url = fake_http.script("/", Reply(json=[1]), Reply(500))
    assert failure(request, url, paginate={"page_param": "p"}).status == 500


def test_each_page_has_an_idempotency_key_of_its_own(fake_http):
    url = fake_http.script("/", Reply(json=[1]), Reply(json=[2]), Reply(json=[]))
    request(url, context(safe_to_repeat=True), method="POST", json={}, paginate={"page_param": "p"})
    assert len({sent.headers["Idempotency-Key"] for sent in fake_http.requests}) == 3


def test_a_short_429_between_pages_is_sat_out(fake_http):
    busy = Reply(429, headers={"Retry-After": "0.01"})
    url = fake_http.script("/", Reply(json=[1]), busy, busy, Reply(json=[2]), Reply(json=[]))
    assert request(url, paginate={"page_param": "p"}) == [1, 2]
    assert targets(fake_http) == ["/", "/?p=2", "/?p=2", "/?p=2", "/?p=3"]


def test_a_cursor_may_travel_in_the_body_as_with_graphql(fake_http):
    pages = [{"data": {"orders": {"nodes": [n], "pageInfo": {"endCursor": end}}}} for n, end in [(1, "a"), (2, None)]]
    url = fake_http.script("/", *(Reply(json=page) for page in pages))
    paginate = {"items": "data.orders.nodes", "cursor": "data.orders.pageInfo.endCursor", "param": "variables.after"}
    body = {"query": "{ orders }", "variables": {"first": 1}}
    assert request(url, method="POST", json=body, paginate=paginate | {"in": "body"}) == [1, 2]
    assert targets(fake_http) == ["/", "/"]
    assert fake_http.requests[1].json == {"query": "{ orders }", "variables": {"first": 1, "after": "a"}}


@pytest.mark.parametrize(
    ("body", "second", "content_type"),
    [
        ({"json": {"skip": 5}}, b'{"skip":7}', "application/json"),
        ({"form": {"q": "a b", "skip": 5}}, b"q=a%20b&skip=7", "application/x-www-form-urlencoded"),
        ({}, b'{"skip":2}', "application/json"),
    ],
)
def test_an_offset_may_travel_in_json_or_a_form(fake_http, body, second, content_type):
    url = fake_http.script("/", Reply(json=[1, 2]), Reply(json=[]))
    assert request(url, method="POST", paginate={"offset_param": "skip", "in": "body"}, **body) == [1, 2]
    assert (fake_http.requests[1].body, fake_http.requests[1].headers["Content-Type"]) == (second, content_type)


@pytest.mark.parametrize(
    ("config", "advice"),
    [
        ({"method": "POST", "json": {"q": 1}, "paginate": {"page_param": "p"}}, "set “in” to body"),
        ({"paginate": {"page_param": "p", "in": "body"}}, "GET request has no body"),
        ({"method": "POST", "body": "<q/>", "paginate": {"page_param": "p", "in": "body"}}, "a JSON body or a form"),
    ],
)
def test_a_parameter_in_the_wrong_place_is_named_as_such(fake_http, config, advice):
    assert advice in failure(request, fake_http.reply("/", json=[1]), **config).message
