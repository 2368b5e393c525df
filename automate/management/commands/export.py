from argparse import ArgumentParser
from typing import Any

from automate.core.errors import InvalidInput
from automate.core.wording import did_you_mean
from automate.management.base import AutomateCommand
from automate.models import Workflow
from automate.workflows import files


class Command(AutomateCommand):
    help = "Print a workflow's draft as a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")

    def handle(self, *, slug: str, **_: Any) -> None:
        if not (workflow := Workflow.objects.filter(slug=slug).first()):
            slugs = Workflow.objects.values_list("slug", flat=True)
            raise InvalidInput(f"There is no workflow '{slug}'.{did_you_mean(slug, slugs)}")
        self.stdout.write(files.export(workflow.draft()))
