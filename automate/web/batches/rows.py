"""A batch as the pages show it."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from automate.core.errors import InvalidInput
from automate.core.triggers.batches import BatchRule
from automate.core.values import as_text
from automate.models import Batch, BatchRecord, Run
from automate.triggers import compiled

# Loaded beside a batch, without the large fields of its version.
RELATED = "workflow__published"
UNNEEDED = ("workflow__trigger", "workflow__published__content", "workflow__published__trigger")


class Row(NamedTuple):
    batch: Batch
    group: str
    rule: BatchRule | None
    status: str | None

    @property
    def nearness(self) -> float | None:
        """How far it has come towards the nearer of its count and its time, from 0 to 1."""
        batch = self.batch
        shares = [batch.count / self.rule.count] if self.rule and self.rule.count else []
        if batch.due_at and batch.due_at > batch.opened_at:
            shares.append((timezone.now() - batch.opened_at) / (batch.due_at - batch.opened_at))
        return round(min(max(shares), 1), 3) if shares else None


def loaded(batches: QuerySet[Batch]) -> QuerySet[Batch]:
    """With its last record from the same statement as its count, so that Release now takes what is shown."""
    last = BatchRecord.objects.filter(batch=OuterRef("pk")).order_by("-id").values("id")[:1]
    return batches.select_related(RELATED).defer(*UNNEEDED).annotate(last_record_id=Subquery(last))


def rows_of(batches: Iterable[Batch]) -> list[Row]:
    batches = list(batches)
    statuses = dict(Run.objects.filter(pk__in=[batch.run_id or 0 for batch in batches]).values_list("id", "status"))
    return [Row(batch, as_text(batch.group), _rule(batch), statuses.get(batch.run_id or 0)) for batch in batches]


def _rule(batch: Batch) -> BatchRule | None:
    with suppress(InvalidInput):
        if not batch.released_at and (version := batch.workflow.published):
            return compiled.of_version(version.pk, version.digest).batch
    return None
