from argparse import ArgumentParser
from typing import Any

from automate.core.errors import InvalidInput
from automate.core.wording import did_you_mean
from automate.management.base import AutomateCommand
from automate.models import Workflow
from automate.workflows import files
from automate.workflows.typed_secrets import TypedSecrets


class Command(AutomateCommand):
    help = "Print a workflow's draft as a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--replaced", action="store_true", help="the draft that was last replaced by an import")
        parser.add_argument("--as-typed", action="store_true", help="keep credentials that were typed into it")

    def handle(self, *, slug: str, replaced: bool, as_typed: bool, **_: Any) -> None:
        if not (workflow := Workflow.objects.filter(slug=slug).first()):
            slugs = Workflow.objects.values_list("slug", flat=True)
            raise InvalidInput(f"There is no workflow '{slug}'.{did_you_mean(slug, slugs)}")
        kept = workflow.replaced_drafts.first() if replaced else None
        if replaced and not kept:
            raise InvalidInput(f"No draft of '{slug}' has been replaced.")
        draft = kept.definition if kept else workflow.draft()
        self.stdout.write(files.export(draft, as_typed))
        if not as_typed and (left_out := TypedSecrets().left_out(draft)):
            self.say(f"These look like credentials and became blanks. {'. '.join(map(str, left_out))}.")
            self.say("Move them into connections in the editor, or add --as-typed to keep them.")
