"""The `automate` command."""

import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "automate.settings")
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # JSON and YAML are UTF-8 in any locale.
    execute_from_command_line(sys.argv)
