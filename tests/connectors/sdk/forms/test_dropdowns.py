from typing import Annotated

from connectors.sdk import BearerToken, Connector, Context, Effect, Field, Option, installed
from connectors.sdk.dropdowns import list_options
from tests.connectors.calling import context, failure

boards = Connector("boards", base_url="https://boards.test", auth=BearerToken())


def columns(ctx: Context, board: int):
    return [Option(column["id"], column["name"]) for column in ctx.http.get(f"/boards/{board}").json()]


@boards.action(effect=Effect.WRITE, sample={})
def add_card(ctx: Context, board: int, column: Annotated[str, Field(options=columns)], title: str):
    """Add a card."""


COLUMN = boards.actions["add_card"].inputs.fields["column"]


def options(server, **config):
    return list_options(context(boards, connection={"token": "t0ken-t0ken", "base_url": server.url()}), COLUMN, config)


def test_options_are_listed_for_the_inputs_they_depend_on(fake_http):
    fake_http.reply("/boards/7", json=[{"id": "a", "name": "Doing t0ken-t0ken"}])
    assert COLUMN.depends_on == ["board"]
    assert options(fake_http, board="7", title="x") == [("a", "Doing [redacted]")]
    assert failure(options, fake_http).message == "“board” is required."


def test_every_service_lists_an_api_request_last():
    services = [each for each in (boards, *installed().values()) if each.is_service]
    assert {list(service.actions)[-1] for service in services} == {"api_request"}
    assert [boards.actions["api_request"].effect_of({"method": method}) for method in ("GET", "PUT")] == [
        "read",
        "write",
    ]
