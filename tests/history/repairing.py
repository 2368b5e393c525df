from automate.history import bulk, repairs
from automate.history.filters import RunFilter
from automate.models import Run
from tests.support.history import FOR_EVER, published
from tests.support.workflows import transform, workflow

INTERRUPTED = {"error": {"kind": "interrupted", "message": "The worker stopped."}, "effect": "unknown"}


def broken(after=()):
    return transform("last", "{{ trigger.missing }}", after)


def on_newest(engine, *steps):
    published(workflow(*steps))
    repairs.retry(run := Run.objects.get(), newest=True)
    return engine.run_when(run.pk)


def in_bulk(name, **filters):
    job = bulk.start(name, RunFilter(**filters), None)
    assert bulk.advance(job.pk, FOR_EVER)
    job.refresh_from_db()
    return job
