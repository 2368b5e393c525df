"""Stored runs, without running them."""

import time
from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from automate.core import jsontext
from automate.engine.db import sql, tallies
from automate.history.filters import RunFilter
from automate.history.finding import Found
from automate.models import Run
from automate.models.runs import UNFINISHED
from automate.models.transactions import writing
from automate.triggers.activation import activate
from automate.workflows.drafts import import_data
from automate.workflows.running import start_run

FOR_EVER = float("inf")


def published(data):
    activate(stored := import_data(data))
    return stored


def store_runs(workflow, payloads, status="succeeded", mode="live", age=timedelta(0)):
    new = [
        sql.NewRun(workflow.pk, workflow.published_id, "webhook", jsontext.dumps(each), None, mode) for each in payloads
    ]
    with writing():
        ids = sql.insert_runs(new, time.time() - age.total_seconds())
        runs = Run.objects.filter(pk__range=(ids[0], ids[-1]), workflow=workflow)
        runs.update(status=status, wake_at=None, started_at=F("created_at"))
        if status not in UNFINISHED:
            runs.update(finished_at=F("created_at") + timedelta(milliseconds=20))
            tallies.record(ids)
    return ids


def finish(engine, workflow, *payloads):
    """Run the published version on each, and give the runs once they have ended."""
    ids = [start_run(workflow, payload) for payload in payloads or [{}]]
    return [engine.run_when(run_id) for run_id in ids]


def found(**filters):
    """The ids that match, having checked that the count agrees."""
    runs = Found(RunFilter(**filters))
    assert runs.count() == len(runs.ids())
    return runs.ids()


def later(**duration):
    return timezone.now() + timedelta(**duration)
