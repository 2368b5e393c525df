"""Lists whose pages do not say whether more follow."""

import pytest

from connectors.sdk.openapi import build_connector, read_blueprint
from tests.connectors.calling import context, failure, perform
from tests.support.fake_http import Reply

# For each parameter, how many items the API skips for a value of it.
WAYS = {
    "page": lambda value: (int(value) - 1) * 2,
    "pageIndex": lambda value: int(value) * 2,
    "offset": int,
    "starting_after": int,
    "cursor": lambda value: int(value.removeprefix("c")),
}


@pytest.fixture
def list_pets(fake_http):
    def list_pets(name, count, wrap=lambda pets: {"pets": pets, "cursor": "c2"}, **config):
        def page(request):
            skipped = WAYS[name](request.query[name][0]) if request.query else 0
            return Reply(json=wrap([{"id": number} for number in range(1, count + 1)][skipped : skipped + 2]))

        fake_http.script("/pets", page)
        operation = {"operationId": "list", "parameters": [{"name": name, "in": "query"}]}
        file = read_blueprint({"openapi": "3.0.0", "paths": {"/pets": {"get": operation}}}, fake_http.url())
        return perform(context(build_connector("pets", file)), "list", **config)

    return list_pets


@pytest.mark.parametrize("name", WAYS)
def test_a_first_page_never_passes_for_the_whole(list_pets, name):
    assert f"as its “{name}” shows. Fill in “paginate”" in failure(list_pets, name, 3).message
    assert len(list_pets(name, 2)["pets"]) == 2


def test_a_plain_list_is_looked_past_too(list_pets):
    assert "goes on" in failure(list_pets, "page", 3, list).message


def test_no_further_page_is_asked_for_when_the_author_or_the_page_has_said_enough(list_pets, fake_http):
    list_pets("page", 3, one_page=True)
    list_pets("page", 3, page=1)
    list_pets("page", 2, lambda pets: {"pets": pets, "meta": {"has_more": False}})
    list_pets("page", 2, lambda pets: {"pets": pets, "total": 2})
    assert len(fake_http.requests) == 4
