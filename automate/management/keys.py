"""Making sure that a command has the key with which the installation's data was encrypted and signed."""

from django.utils import timezone
from django.utils.crypto import salted_hmac

from automate.core.errors import InvalidInput
from automate.engine.runner.leases import a_worker_is_up
from automate.models import Connection, Installation
from automate.models.transactions import writing

ADVICE = (
    "Set AUTOMATE_SECRET_KEY, or secret.key in the data folder, to that key, the same on every machine. "
    "If it is gone, or you mean to change it, run `serve --lost-key` once and enter the connections again."
)
UNREADABLE = "It was stored with another secret key. Edit it, and enter all its fields again."


def require_the_right_key() -> None:
    """With another key, a server would fail runs and links, and a backup or a new connection would be useless later."""
    if served_with := Installation.current().key_digest:
        if served_with != _digest():
            raise InvalidInput(f"The secret key is not the one that this database was last served with. {ADVICE}")
    elif (stored := list(Connection.objects.all())) and not any(map(_opens, stored)):
        raise InvalidInput(
            f"The secret key does not open the stored connections, which were saved with another. {ADVICE}"
        )


def claim_installation(lost_key: bool = False) -> None:
    """Under a lock, so that of two machines that start together with different keys, one is refused."""
    with writing():
        installation = Installation.locked()
        if not lost_key:
            require_the_right_key()
        elif installation.key_digest != _digest():
            _change_key()
        installation.key_digest = _digest()
        installation.save(update_fields=["key_digest"])


def _change_key() -> None:
    if a_worker_is_up():
        raise InvalidInput("A worker is still running with the other key. Use that key, or stop every machine first.")
    unreadable = [connection.pk for connection in Connection.objects.all() if not _opens(connection)]
    Connection.objects.filter(problem=UNREADABLE).update(broken_at=None, problem="")
    Connection.objects.filter(pk__in=unreadable).update(broken_at=timezone.now(), problem=UNREADABLE)


def _digest() -> str:
    return salted_hmac("automate.key", "", algorithm="sha256").hexdigest()


def _opens(connection: Connection) -> bool:
    try:
        connection.read_fields()
    except InvalidInput:
        return False
    return True
