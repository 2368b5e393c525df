"""The `automate` command."""

import os
import sys

from django.core.management import BaseCommand, ManagementUtility


class Commands(ManagementUtility):
    def fetch_command(self, subcommand: str) -> BaseCommand:
        try:
            return super().fetch_command(subcommand)
        except SystemExit:
            sys.exit(2)  # Django gives 1 for an unknown command, which here means a failed run.


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "automate.settings")
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # JSON and YAML are UTF-8 in any locale.
    Commands(sys.argv).execute()
