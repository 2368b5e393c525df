"""Storing, editing and deleting connections."""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from django.utils import timezone

from automate.core.errors import InvalidInput, Problem
from automate.engine import catalog
from automate.models import Connection, audit
from automate.models.transactions import writing
from automate.workflows.usage import users_of_connections
from connectors.sdk import Connector

# A token was given to one app, for one purpose. It outlives a change of the app's secret.
TOKEN_FIELDS = ("client_id", "scope", "refresh_token", "service_account_key")


class InvalidConnection(InvalidInput):
    """Each of its problems names a field of the connection, or none if it is about the connection's name."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__(" ".join(problem.message for problem in self.problems))


def save_connection(name: str, connector: str, fields: Any, replace: bool = True) -> Connection:
    """Store or replace a connection, calling nothing."""
    declared = catalog.find_connector(connector)
    _check(name, declared, fields)
    with writing():
        connection = Connection.objects.select_for_update().filter(name=name).first()
        if connection and not replace:
            raise InvalidConnection([Problem(f"There is already a connection named “{name}”.")])
        return _store(connection or Connection(name=name), declared, fields)


def edit_connection(connection: Connection, entered: Mapping[str, Any], keep: Collection[str]) -> Connection:
    """Replace its fields, but for the secrets named in `keep`. A secret is never kept for another address."""
    declared = catalog.find_connector(connection.connector)
    with writing():
        if not (current := Connection.objects.select_for_update().filter(pk=connection.pk).first()):
            raise InvalidInput("The connection has been deleted.")
        old = readable_fields(current)
        kept = {name: old[name] for name in keep if old.get(name)}
        if kept and _differ(declared, old, entered, declared.address_fields):
            raise InvalidConnection(
                Problem("The address has changed, so enter this again.", field=name) for name in kept
            )
        _check(current.name, declared, {**entered, **kept})
        return _store(current, declared, {**entered, **kept})


def delete_connection(connection: Connection) -> None:
    with writing():
        if live := [use.name for use in users_of_connections().get(connection.name, []) if use.live]:
            raise InvalidInput(f"Active workflows use this connection: {', '.join(live)}. Deactivate them first.")
        audit.record("deleted", connection)
        connection.delete()


def readable_fields(connection: Connection) -> dict[str, Any]:
    """None, if they were sealed with another key: such a connection can still be entered afresh."""
    with suppress(InvalidInput):
        return connection.read_fields()
    return {}


def _check(name: str, connector: Connector, fields: Any) -> None:
    if (declared := connector.connection) is None:
        raise InvalidInput(f"The connector '{connector.name}' takes no connection.")
    if not isinstance(fields, dict):
        raise InvalidInput(f"Give the connection's fields as a JSON object. It takes: {', '.join(declared.fields)}.")
    problems = [Problem(message, field=field) for field, message in declared.problems(fields, lambda _: False)]
    if not re.fullmatch(r"\S[^\x00-\x1f]{0,199}", name):
        problems.insert(0, Problem("A connection's name is one line of up to 200 characters."))
    if problems:
        raise InvalidConnection(problems)


def _store(connection: Connection, connector: Connector, fields: dict[str, Any]) -> Connection:
    old = readable_fields(connection) if connection.connector == connector.name else {}
    if (
        not old
        or connector.grant_for(old) != connector.grant_for(fields)
        or _differ(connector, old, fields, [*connector.address_fields, *TOKEN_FIELDS])
    ):
        connection.sealed_token, connection.renewing_until = "", None
        connection.token_number += 1
    if connection.broken_at and old != fields:
        connection.broken_at, connection.problem, connection.mended_at = None, "", timezone.now()
    connection.connector = connector.name
    connection.write_fields(fields)
    audit.record("changed" if connection.pk else "added", connection)
    connection.save()
    return connection


def _differ(connector: Connector, old: Mapping[str, Any], new: Mapping[str, Any], names: Collection[str]) -> bool:
    declared = connector.connection.fields if connector.connection else {}

    def spelled(fields: Mapping[str, Any], name: str) -> list[str]:
        return str(fields.get(name) or declared[name].default or "").split()

    return any(spelled(old, name) != spelled(new, name) for name in names if name in declared)
