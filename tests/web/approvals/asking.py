from automate.core.links import Target
from automate.engine import approvals
from automate.engine.links import token_for
from automate.models import Run
from tests.support.workflows import workflow


def link_to(run_id):
    """A link for all of the run's approvals, as those were that are still in people's mail."""
    run = Run.objects.get(pk=run_id)
    numbers = [step.number for step in run.version.definition.steps if step.is_approval]
    return f"/approvals/{token_for(run_id, run.created_at.timestamp(), Target('approval', numbers))}/"


def ask(engine, *steps):
    """The run, its link, and the id of each approval."""
    run_id = engine.start(workflow(*steps, name="Refunds"), {"card": "4242", "total": 80})
    engine.run_when(run_id, "waiting")
    ids = dict(approvals.waiting().filter(run=run_id).values_list("key", "id"))
    return run_id, link_to(run_id), ids
