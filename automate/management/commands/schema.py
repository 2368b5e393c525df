from typing import Any

from automate.management.base import AutomateCommand
from automate.workflows.schema import workflow_schema


class Command(AutomateCommand):
    help = "Print a JSON Schema of the workflow file, with this installation's connectors."

    def handle(self, **_: Any) -> None:
        self.print_json(workflow_schema(), indent=2)
