"""The django-q2 schedules. Their tasks are short and safe to repeat, and take at most one id."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django_q.models import Schedule

from automate.models.transactions import writing


def schedule_of(task: str, subject_id: int | None = None) -> QuerySet[Schedule]:
    return Schedule.objects.filter(func=task, args=subject_id)


def start(task: str, name: str, subject_id: int | None = None, minutes: int = 1, first_in_seconds: int = 0) -> None:
    """Call inside `writing()`."""
    same = schedule_of(task, subject_id)
    settings = {"name": name[:100], "schedule_type": Schedule.MINUTES, "minutes": minutes}
    # One that is running keeps its beat, or frequent changes would put off its task for ever.
    if not same.exclude(repeats=0).update(**settings):
        settings |= {"repeats": -1, "next_run": timezone.now() + timedelta(seconds=first_in_seconds)}
        if not same.update(**settings):
            Schedule.objects.create(func=task, args=subject_id, **settings)


def skip_missed_beats() -> None:
    """After a long stop, django-q2 would count through every missed minute while it holds the write lock."""
    lately = timezone.now() - timedelta(minutes=10)
    with writing():
        Schedule.objects.filter(schedule_type=Schedule.MINUTES, next_run__lt=lately).update(next_run=lately)
