"""Making runs: queued for any runner, or owned by the caller from the start."""

from collections.abc import Callable, Sequence
from time import time

from automate.engine import chains
from automate.engine.db import sql, wakeup
from automate.engine.db.sql import NewRun
from automate.engine.host import files
from automate.engine.runner import loading
from automate.engine.runner.runner import Runner
from automate.models import Run
from automate.models.transactions import writing


def enqueue(runs: Sequence[NewRun]) -> list[int]:
    """Call inside `writing()`, with whatever else must land together with the runs."""
    ids = sql.insert_runs(runs, time())
    files.record_uses(ids, runs)
    chains.link(ids, runs)
    wakeup.ring()
    return ids


def run_in_foreground(run: NewRun, on_wait: Callable[[float | None], None] = lambda _: None) -> Run:
    """Execute a run to its end in this process. If the process dies first, the run is cancelled."""
    with Runner(foreground=True) as runner:
        with writing():
            [run_id] = sql.insert_runs([run], time(), owner=runner.lease_id)
            files.record_uses([run_id], [run])
            [start] = loading.load(sql.claim_own(runner.lease_id, run_id, time()))
        runner.adopt(start)
        was_waiting = False
        while execution := runner.executions.get(run_id):
            is_waiting = execution.status == "waiting"
            if is_waiting and not was_waiting:
                on_wait(execution.wake_at)
            was_waiting = is_waiting
            runner.round()
        runner.stop()
        runner.run()  # A run that broke has yet to be recorded as failed.
    return Run.objects.get(pk=run_id)
