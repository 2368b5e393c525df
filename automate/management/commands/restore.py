from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from automate.management import backups
from automate.management.base import AutomateCommand, about


class Command(AutomateCommand):
    help = "Fill an empty installation, on either database, from a backup."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")

    def handle(self, *, file: str, **_: Any) -> None:
        with about(file):
            backups.restore(Path(file))
        self.say("Restored. Active workflows and unfinished runs go on when the server starts.")
