from datetime import timedelta

from django.utils import timezone

from automate.triggers import recurring


def test_a_schedule_that_is_years_overdue_stays_due_but_has_few_beats_to_count(db):
    recurring.start("overdue", "Overdue", first_in_seconds=-200_000_000)
    recurring.start("coming", "Coming", first_in_seconds=45)
    recurring.skip_missed_beats()
    overdue, coming = (recurring.schedule_of(task).get().next_run - timezone.now() for task in ("overdue", "coming"))
    assert -timedelta(minutes=15) < overdue < timedelta(0)
    assert coming > overdue + timedelta(minutes=10)
