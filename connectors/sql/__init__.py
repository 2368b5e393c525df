from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

from pydantic import AfterValidator

from connectors.sdk import (
    Certificate,
    Connector,
    Context,
    Effect,
    Field,
    Keyed,
    KeyPaths,
    StepError,
    as_list,
    bad_input,
)
from connectors.sql.servers import read_url
from connectors.sql.statements import only_reads


def _check_url(url: str) -> str:
    read_url(url)
    return url


def _place(connection: Mapping[str, Any]) -> dict[str, Any]:
    """What tells one database from another. A new password or option does not."""
    server = read_url(connection["url"])
    return {"place": [server.host, server.port, server.database]}


def database(
    url: Annotated[
        str, AfterValidator(_check_url), Field("URL", "Such as postgresql://user:password@host/database.", secret=True)
    ],
    ca_certificate: Certificate = "",
) -> None: ...


sql = Connector(
    "sql",
    label="SQL",
    description="Query PostgreSQL, MySQL or MariaDB, and react to new rows.",
    color="#336791",
    connection=database,
    derive=_place,
    help="Make a database user that may do only what the workflows need. A server on the internet must show a "
    "trusted certificate, unless the URL ends in another choice such as ?sslmode=require.",
)

ROW = {"id": 1042, "email": "customer@example.com"}


@sql.test
def sign_in(ctx: Context) -> str:
    return f"Connected to {_execute(ctx, 'select version() as version')['rows'][0]['version'].split(' on ')[0]}."


@sql.poll(source=("place", "sql", "key"), sample=ROW)
def new_row(
    ctx: Context,
    sql: Annotated[str, Field("Query", "A SELECT. On a big table, ask for the last days only.", multiline=True)],
    key: Annotated[
        KeyPaths,
        Field("Key column", "One that tells rows apart. With id, updated_at a change is new too.", widget="text"),
    ] = "id",
) -> list[Keyed]:
    """Start a run for each row that a query has not given before, even one that was committed late."""
    rows = [Keyed.at(key, row) for row in _execute(ctx, sql)["rows"]]
    if len({str(row.key) for row in rows}) < len(rows):
        names = ", ".join(as_list(key))
        raise bad_input(f"Several rows have the same “{names}”, so some would be missed. Choose a unique key column.")
    return rows


def _effect(config: Mapping[str, Any]) -> Effect:
    with suppress(StepError):
        if config.get("changes_data") in (None, "", False) and only_reads(str(config.get("sql"))):
            return Effect.READ
    return Effect.WRITE


@sql.action(effect=_effect, sample={"rows": [ROW], "count": 1}, summary="{sql}")
def query(
    ctx: Context,
    sql: Annotated[str, Field("Statement", "Mapped data is bound as values.", multiline=True, escape="sql")],
    parameters: Annotated[dict[str, Any] | None, Field("Parameters", "A value for each :name in it.")] = None,
    changes_data: Annotated[
        bool, Field("Changes data", "For a SELECT that calls a function which writes.", advanced=True)
    ] = False,
) -> Any:
    """Run one statement. The output has its rows, and how many it gave or changed."""
    return _execute(ctx, sql, parameters, read_only=not changes_data and only_reads(sql))


def _execute(ctx: Context, sql: str, parameters: dict[str, Any] | None = None, read_only: bool = True) -> Any:
    from connectors.sql.running import execute

    return execute(ctx, sql, parameters or {}, read_only)
