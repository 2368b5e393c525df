"""Fitting stopped runs' ledgers to another version of their workflow."""

import secrets
from collections.abc import Sequence

from django.db.models import QuerySet

from automate.core.definition import StepDefinition
from automate.core.errors import InvalidInput
from automate.core.paths import ROOT
from automate.core.steps import kind_of
from automate.engine.repair import effects
from automate.models import Callback, ChildRun, LedgerEntry, Run, Version
from automate.models.runs import UNFINISHED

# Between a key and a suffix, in an entry whose step is not in the run's version. No step's key can have it.
RETIRED = "~"
ADVICE = "Retry on the run's own version, or run it again from the start."


def move(runs: Sequence[Run], version: Version) -> None:
    """A step keeps its entries while it is of the same kind. The other entries stay, but only as a record.

    Steps are known by their numbers, since a renamed step's key may have gone to another.
    """
    ledger, old_steps = LedgerEntry.objects.filter(run__in=runs), runs[0].version.definition.steps
    if ledger.exclude(sealed="").exists() or Callback.objects.filter(run__in=runs, is_discarded=True).exists():
        raise InvalidInput("The run holds discarded data, which another version might show. Retry on its own version.")
    old_kinds = {step.number: step.kind for step in old_steps}
    heirs = {step.number: step for step in version.definition.steps if old_kinds.get(step.number) == step.kind}
    newcomers = [step for step in version.definition.steps if step.number not in heirs]
    recorded = set(ledger.values_list("key", flat=True).distinct())
    renamed = {}
    for step in old_steps:
        heir = heirs.get(step.number)
        if heir and step.key in recorded:
            _fit(ledger.filter(key=step.key), step, heir)
        if step.key not in recorded or (heir and heir.key == step.key):
            continue
        entries, aside = ledger.filter(key=step.key), f"{step.key[:80]}{RETIRED}{secrets.token_hex(4)}"
        if heir:
            renamed[aside] = heir.key
        else:
            _refuse_if_repeated(entries, step, newcomers)
            entries.filter(attempts=0).delete()
            entries.filter(status__in=UNFINISHED).update(status="cancelled", wake_at=None)
        entries.update(key=aside)
    for aside, key in renamed.items():
        ledger.filter(key=aside).update(key=key)


def _fit(entries: QuerySet[LedgerEntry], step: StepDefinition, heir: StepDefinition) -> None:
    """What the step recorded must mean the same to its heir."""
    if heir.for_each != step.for_each:
        _forget_list(entries, step)
    kind = kind_of(step)
    if gone := kind.outputs(step.config).keys() - kind.outputs(heir.config).keys():
        for output in entries.filter(status="succeeded").values_list("output", flat=True):
            if taken := gone.intersection(kind.exits(output)):
                raise InvalidInput(f"'{step.key}' went on by '{min(taken)}', which the newest version lacks. {ADVICE}")


def _forget_list(entries: QuerySet[LedgerEntry], step: StepDefinition) -> None:
    """An unfinished loop starts afresh with its new list, unless that could repeat one of its writes."""
    unfinished = entries.filter(path=ROOT).exclude(status__in=("succeeded", "skipped"))
    items = entries.filter(run__in=unfinished.values("run")).exclude(path=ROOT)
    if _has_acted(items, step):
        raise InvalidInput(
            f"'{step.key}' has already sent some of its items, and the newest version gives it another list. {ADVICE}"
        )
    if unfinished.filter(status="running").exists():
        raise InvalidInput(f"'{step.key}' is under way, and the newest version gives it another list. {ADVICE}")
    items.delete()
    unfinished.update(input=None)


def _refuse_if_repeated(entries: QuerySet[LedgerEntry], step: StepDefinition, newcomers: list[StepDefinition]) -> None:
    if not (twin := next((new for new in newcomers if new.operation == step.operation), None)):
        return
    if _has_acted(entries, step):
        raise InvalidInput(
            f"'{step.key}' has already made its call, and '{twin.key}' in the newest version might make it again. "
            + ADVICE
        )


def _has_acted(entries: QuerySet[LedgerEntry], step: StepDefinition) -> bool:
    if ChildRun.objects.filter(parent__in=entries.values("run"), number=step.number or 0).exists():
        return True
    return any(effects.may_have_written(step, entry) for entry in entries.defer("output", "history"))
