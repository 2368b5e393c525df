from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from automate.core.errors import InvalidInput
from automate.management import backups
from automate.management.base import AutomateCommand, about


class Command(AutomateCommand):
    help = "Write a consistent copy of everything, the encryption key included. The server can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")

    def handle(self, *, file: str, **_: Any) -> None:
        with about(file):
            target = Path(file).resolve()
            if target.parent == settings.DATA_DIR and target.name.startswith(("automate.sqlite3", "secret.key")):
                raise InvalidInput("That is this installation's own data. Choose another name.")
            backups.write(target)
        self.say(f"Wrote {file}. It includes the key to every stored connection, so keep it as safe as a password.")
