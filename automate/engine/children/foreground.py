"""A run in the foreground sees its children through itself, for as long as no worker is up to do so."""

from time import time
from uuid import UUID

from django.db.models import Exists, OuterRef
from django.utils import timezone

from automate.engine.db import sql
from automate.engine.runner import leases
from automate.engine.runner.lanes import CLAIM_SIZE
from automate.models import ChildRun, Run


def claim_descendants(lease_id: UUID, root: int) -> list[sql.Claimed]:
    if leases.a_worker_is_up():
        return []
    is_descendant = Exists(ChildRun.objects.filter(run=OuterRef("pk"), root=root))
    due = Run.objects.filter(is_descendant, status__in=("queued", "waiting"), pk__gt=root, wake_at__lte=timezone.now())
    locked = due.select_for_update(of=["self"], no_key=True).order_by("wake_at")
    runs = locked.values_list("pk", "workflow", "version__concurrency")[:CLAIM_SIZE]
    taken = []
    for run_id, workflow_id, concurrency in list(runs):
        if not concurrency or sql.free_slots(workflow_id, concurrency) > 0:
            taken += sql.claim_own(lease_id, run_id, time())
    return taken
