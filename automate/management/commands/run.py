import signal
import sys
from argparse import ArgumentParser
from typing import Any

from automate.core import jsontext
from automate.engine.serializers import describe_run
from automate.management.base import AutomateCommand
from automate.management.inputs import about, read_input
from automate.management.keys import require_the_right_key
from automate.management.workflow_files import read_valid_workflow
from automate.workflows import running
from automate.workflows.validation import find_connection_problems


class Command(AutomateCommand):
    help = "Run a workflow file once, in the foreground, and print the run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")
        parser.add_argument(
            "--payload", metavar="JSON_FILE", help="- for standard input; default: the trigger's sample"
        )
        parser.add_argument("--simulate", action="store_true", help="call nothing and wait for nothing")

    def handle(self, *, file: str, payload: str | None, simulate: bool, **_: Any) -> None:
        definition = read_valid_workflow(file)
        if not simulate:
            require_the_right_key()
        with about(payload or file):
            data = jsontext.parse(read_input(payload)) if payload else running.sample_payload(definition)
        for problem in [] if simulate else find_connection_problems(definition):
            if problem.step:
                self.say(f"{file}: {problem}")
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        run = running.run_file(definition, data, simulate, self._on_wait)
        self.print_json(describe_run(run), indent=2)
        if run.status in ("failed", "cancelled"):
            self.say(f"The step '{run.error['step']}' failed: {run.error['message']}" if run.error else "Cancelled.")
            sys.exit(1)

    def _on_wait(self, awaited: str) -> None:
        self.say(f"Waiting {awaited}. Ctrl-C cancels the run.")
