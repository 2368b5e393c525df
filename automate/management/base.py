"""What all of Automate's commands share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import DatabaseError

from automate.core import jsontext
from automate.core.errors import InvalidInput
from automate.core.limits import MAX_BODY_BYTES, MEGABYTE
from automate.management.migrating import migrate_if_needed

BAD_INPUT = 2
INTERRUPTED = 130


class AutomateCommand(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color"
    }  # fmt: skip

    def execute(self, *args: Any, **options: Any) -> None:
        try:
            migrate_if_needed()
            super().execute(*args, **options)
        except InvalidInput as error:
            self.stderr.write(str(error))
            sys.exit(BAD_INPUT)
        except UnicodeEncodeError as error:
            if error.object not in options.values():
                raise
            raise CommandError(f"The argument {error.object!a} is not UTF-8 text.", returncode=BAD_INPUT) from None
        except DatabaseError as error:
            raise CommandError(f"The database cannot be used: {error}") from error
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)

    def print_json(self, value: Any, indent: int | None = None) -> None:
        self.stdout.write(jsontext.dumps(value, indent))

    def say(self, message: str) -> None:
        self.stderr.write(message, style_func=str)


def read_input(name: str) -> bytes:
    """A file, or standard input for "-"."""
    with sys.stdin.buffer if name == "-" else Path(name).open("rb") as source:
        content = source.read(MAX_BODY_BYTES + 1)
    if len(content) > MAX_BODY_BYTES:
        raise InvalidInput(f"It is over the limit of {MAX_BODY_BYTES // MEGABYTE} MB.")
    return content


@contextmanager
def about(name: str) -> Iterator[None]:
    """Name the file in each line of an error."""
    label = "standard input" if name == "-" else name
    try:
        yield
    except OSError as error:
        raise InvalidInput(f"{label}: {error.strerror}.") from None
    except InvalidInput as error:
        raise InvalidInput("\n".join(f"{label}: {line}" for line in str(error).splitlines())) from None
