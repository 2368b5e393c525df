from argparse import ArgumentParser
from typing import Any

from automate.core.graph import Graph
from automate.management.base import AutomateCommand, about, read_input
from automate.workflows import files
from automate.workflows.validation import require_valid


class Command(AutomateCommand):
    help = "Check a workflow file, and print its stages or every problem."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")

    def handle(self, *, file: str, **_: Any) -> None:
        with about(file):
            definition = files.read_checking_the_rest(files.parse_file(file, read_input(file)))
            require_valid(definition)
        self.print_json({"stages": Graph(definition.steps).stages})
