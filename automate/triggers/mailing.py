"""Automate's own emails, sent through one of the team's connections."""

from contextlib import closing
from typing import Any

from automate.core.errors import InvalidInput
from automate.engine import catalog
from automate.engine.db.storage import Storage
from automate.models import Connection
from automate.triggers.host import TriggerHost
from connectors.sdk import StepError

SEND_SECONDS = 30


def send_mail(connection_name: str, letter: dict[str, Any], idempotency_key: str) -> None:
    """`letter` has the inputs of `send_email`. Raises InvalidInput if it cannot be sent."""
    if not (connection := Connection.objects.filter(name=connection_name, connector="email").first()):
        raise InvalidInput(f"There is no email connection '{connection_name}'.")
    email = catalog.find_connector("email")
    with closing(Storage()) as storage:
        ctx = TriggerHost(storage).context(
            email, connection.read_fields(), SEND_SECONDS, idempotency_key=idempotency_key
        )
        try:
            email.actions["send_email"].perform(ctx, letter)
        except StepError as error:
            raise InvalidInput(error.message) from None
