from typing import Any

from daphne.management.commands import runserver

from automate.management.migrating import migrate_if_needed


class Command(runserver.Command):
    help = "Start daphne for development, reloading when the code changes. Run `qcluster` beside it."

    def check_migrations(self, *_: Any) -> None:
        migrate_if_needed()
