import re
from typing import Any

from automate.core.errors import InvalidInput
from automate.engine import catalog
from automate.models import Connection
from automate.models.transactions import writing
from connectors.sdk import StepError


def save_connection(name: str, connector: str, fields: Any) -> Connection:
    """Store or replace a connection, calling nothing."""
    declared = catalog.find_connector(connector).connection
    if declared is None:
        raise InvalidInput(f"The connector '{connector}' takes no connection.")
    if not re.fullmatch(r"\S[^\x00-\x1f]{0,199}", name):
        raise InvalidInput("A connection's name is one line of up to 200 characters.")
    if not isinstance(fields, dict):
        raise InvalidInput(f"Give the connection's fields as a JSON object. It takes: {', '.join(declared.fields)}.")
    try:
        declared.check(fields)
    except StepError as error:
        raise InvalidInput(error.message) from None
    with writing():
        connection = Connection.objects.filter(name=name).first() or Connection(name=name)
        connection.connector = connector
        connection.write_fields(fields)
        connection.save()
    return connection
