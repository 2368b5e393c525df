"""The django-q2 schedule that each timed workflow has, and its task, which is short and safe to repeat."""

from django.db.models import QuerySet
from django.utils import timezone
from django_q.models import Schedule

from automate.models import TriggerState, Workflow
from automate.models.transactions import writing
from automate.triggers import batches, recurring, schedules, state

TICK = f"{__name__}.tick"


def schedule_of(workflow_id: int) -> QuerySet[Schedule]:
    return recurring.schedule_of(TICK, workflow_id)


def start(workflow: Workflow) -> None:
    recurring.start(TICK, f"Trigger of {workflow.slug}", workflow.pk, first_in_seconds=45)


def stop(workflow: Workflow) -> None:
    schedule_of(workflow.pk).update(repeats=0)


def tick(workflow_id: int) -> None:
    """Have a check that was cut off made again. This or the watcher, whichever is first, fires a schedule or batch."""
    now = timezone.now()
    if not Workflow.objects.filter(pk=workflow_id).exists():
        with writing():
            schedule_of(workflow_id).delete()
        return
    _, trigger = state.published_trigger(workflow_id)
    unfinished = TriggerState.objects.filter(pk=workflow_id, workflow__active=True, poll_at=None)
    if trigger.kind == "poll" and unfinished.exists():
        with writing():
            unfinished.update(poll_at=now)
    if trigger.kind == "schedule":
        schedules.fire_due(now, pk=workflow_id)
    if trigger.batch:
        batches.release_due(now, workflow_id=workflow_id)
    if trigger.batch and trigger.definition.keep_history:
        batches.forget_old(workflow_id, now)
