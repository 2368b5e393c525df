"""What a runner's death means for its runs. Being there proves nothing: only a run that dies on trial is blamed."""

from datetime import timedelta

from django.db.models import F, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from automate.engine.repair import cancel
from automate.models import Crash, Lease, Run
from automate.models.runs import RECENT_CRASHES

CRASHES_TO_SUSPECT = 2
TRIALS_TO_FAIL = 3
# For this long, ordinary claims leave a suspect to its trial.
HELD_FOR_TRIAL = timedelta(seconds=15)
SET_ASIDE = (
    f"The worker died {TRIALS_TO_FAIL} times in a row while it tried this run by itself, so the run was stopped and "
    "others can go on. It may need more memory than the server has."
)


def record(lease: Lease) -> list[int]:
    """While the dead lease still owns its runs. Returns those that go on."""
    now, owned = timezone.now(), Run.objects.filter(owner_id=lease.pk)
    Crash.objects.filter(at__lte=now - RECENT_CRASHES).delete()
    Crash.objects.create(at=now, host=lease.host, number=Crash.objects.count() + 1)
    owned.update(crashes=Coalesce(F("crashes"), 0) + 1)
    if lease.trying:
        owned.filter(pk=lease.trying).update(failed_trials=Coalesce(F("failed_trials"), 0) + 1)
        if (guilty := owned.filter(pk=lease.trying, failed_trials__gte=TRIALS_TO_FAIL)).exists():
            clear(guilty)
            cancel.fail(owned.filter(pk=lease.trying), "internal", SET_ASIDE)
    return list(owned.order_by().values_list("id", flat=True))


def hold_suspects(run_ids: list[int]) -> None:
    suspects().filter(pk__in=run_ids).update(wake_at=timezone.now() + HELD_FOR_TRIAL)


def suspects() -> QuerySet[Run]:
    """The likeliest first."""
    found = Run.objects.filter(status="queued", owner=None, crashes__gte=CRASHES_TO_SUSPECT)
    size = F("event_bytes") + Coalesce(F("ledger_bytes"), 0)
    return found.order_by(F("failed_trials").desc(nulls_last=True), "-crashes", size.desc(), "id")


def clear(runs: QuerySet[Run]) -> None:
    runs.update(crashes=None, failed_trials=None)
