"""A backup is one SQLite file, whichever database it came from, with the key in a table of its own.

Being a database, an old backup is brought up to date by the same migrations as any other.
"""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor

from automate import data_folder
from automate.core.errors import InvalidInput
from automate.engine.leases import a_worker_is_up
from automate.management.copying import copy_every_row
from automate.models import Connection, Run, Table, User, Workflow

KEY_TABLE = "backup_key"


def write(target: Path) -> None:
    """The file appears whole or not at all, readable by its owner only."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".backup-") as folder:
        draft = data_folder.private_file(Path(folder) / "draft")
        if connection.vendor == "sqlite":
            # Unlike a copy of the pages, this leaves behind whatever was deleted.
            connection.cursor().execute("VACUUM INTO %s", [str(draft)])
        else:
            with _migrated(draft) as copy, transaction.atomic():
                connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                copy_every_row(connection, copy)
        with closing(sqlite3.connect(draft)) as backup, backup:
            backup.execute(f"CREATE TABLE {KEY_TABLE} AS SELECT ? AS secret_key", [settings.SECRET_KEY])
        draft.replace(target)


def restore(source: Path) -> None:
    if any(model._default_manager.exists() for model in (Workflow, Run, User, Connection, Table)):
        raise InvalidInput("This installation is not empty. Restore into a new data folder or database.")
    if a_worker_is_up():
        raise InvalidInput("Stop this installation's server first.")
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR, prefix=".restore-") as folder:
        working = Path(shutil.copyfile(source, Path(folder) / "working"))
        key = _take_key(working)
        with _migrated(working) as copy:
            _adopt_key(key)
            if connection.vendor == "sqlite":
                copy.connection.backup(connection.connection)
            else:
                copy_every_row(copy, connection)


def refuse_newer_data(executor: MigrationExecutor) -> None:
    if executor.loader.applied_migrations.keys() - executor.loader.disk_migrations.keys():
        raise InvalidInput("This data was written by a newer version of Automate. Upgrade to open it.")


def _take_key(path: Path) -> str:
    try:
        with closing(sqlite3.connect(path)) as backup, backup:
            [(key,)] = backup.execute(f"SELECT secret_key FROM {KEY_TABLE}")
            backup.execute(f"DROP TABLE {KEY_TABLE}")
            if (verdict := backup.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(verdict)
    except sqlite3.DatabaseError as error:
        raise InvalidInput(f"This is not a whole Automate backup: {error}.") from None
    return str(key)


def _adopt_key(key: str) -> None:
    if not os.environ.get("AUTOMATE_SECRET_KEY"):
        data_folder.replace_secret_key(settings.DATA_DIR, key)
    elif key != settings.SECRET_KEY:
        raise InvalidInput(
            "AUTOMATE_SECRET_KEY is not this backup's key. Unset it, restore, "
            "and then give every machine the key in the data folder's secret.key."
        )


@contextmanager
def _migrated(path: Path) -> Iterator[BaseDatabaseWrapper]:
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": path}
    connections.settings["backup"] = connections.configure_settings({"default": database})["default"]
    try:
        refuse_newer_data(MigrationExecutor(connections["backup"]))
        call_command("migrate", database="backup", verbosity=0, skip_checks=True)
        yield connections["backup"]
    finally:
        connections["backup"].close()
