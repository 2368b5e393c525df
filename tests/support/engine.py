"""The real engine inside the test process, on the test database."""

import threading

from django.db import connection

from automate.engine.runner.runner import Runner
from automate.engine.serializers import describe_run
from automate.models import Run
from automate.workflows.drafts import import_data
from automate.workflows.running import SAMPLE, start_run
from tests.support.waiting import eventually
from tests.support.workflows import ENDED


class Engine:
    """A runner on a thread of its own."""

    def __enter__(self):
        self.runner = Runner()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.runner.stop()
        self._thread.join()

    def _work(self):
        try:
            with self.runner:
                self.runner.run()
        finally:
            connection.close()

    def start(self, workflow, payload=SAMPLE, simulate=False):
        return start_run(import_data(workflow), payload, simulate, draft=True)

    def run_when(self, run_id, *statuses):
        """The run as the API gives it, once it has one of these statuses; by default, once it has ended."""
        wanted = statuses or ENDED
        return describe_run(eventually(Run.objects.filter(pk=run_id, status__in=wanted).first))

    def run(self, workflow, payload=SAMPLE, simulate=False):
        return self.run_when(self.start(workflow, payload, simulate))


def statuses(run):
    return {key: step["status"] for key, step in run["steps"].items()}
