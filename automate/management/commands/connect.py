from argparse import ArgumentParser
from typing import Any

from automate.core import jsontext
from automate.management.base import AutomateCommand, about, read_input
from automate.workflows.connections import save_connection


class Command(AutomateCommand):
    help = "Store or replace a connection. Its fields come as a JSON object on standard input."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("connector")

    def handle(self, *, name: str, connector: str, **_: Any) -> None:
        with about("-"):
            fields = jsontext.parse(read_input("-"))
        save_connection(name, connector, fields)
        self.print_json({"name": name, "connector": connector})
