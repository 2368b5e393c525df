"""/runs/<id>/: what each step really took and gave, live."""

from collections import defaultdict
from typing import Any

from django.db.models import Case, CharField, Count, QuerySet, Value, When
from django.db.models.functions import Left, NullIf
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from automate.core import jsontext
from automate.core.definition import StepDefinition
from automate.core.graph import Graph
from automate.engine import catalog
from automate.engine.reports import describe_run
from automate.models import Event, LedgerEntry, Run
from automate.models.runs import WHOLE_STEP
from automate.web import live
from automate.web.templatetags.values import SHOWN_CHARACTERS

MOST_STEPS_UNFOLDED = 20
MOST_ITEMS_SHOWN = 100
PAGE_CHARACTERS = 1_000_000


def show(request: HttpRequest, run_id: int) -> HttpResponse:
    return render(request, "runs/run.html", {"run": get_object_or_404(Run, pk=run_id)})


def download(request: HttpRequest, run_id: int) -> HttpResponse:
    """The whole run, with nothing cut short."""
    content = jsontext.dumps(describe_run(get_object_or_404(Run, pk=run_id)), indent=2)
    disposition = f'attachment; filename="run-{run_id}.json"'
    return HttpResponse(content, "application/json", headers={"Content-Disposition": disposition})


def _revision(run_id: str) -> Any:
    return Run.objects.values_list("revision").get(pk=int(run_id))


def _content(run_id: str) -> dict[str, Any]:
    run = Run.objects.select_related("version").get(pk=int(run_id))
    graph = Graph(run.version.definition.steps)
    item_entries = run.entries.exclude(item=WHOLE_STEP)
    item_counts = dict(item_entries.values_list("key").annotate(Count("pk")))
    failed_first = item_entries.order_by(Case(When(status="failed", then=0), default=1), "item")
    shown_items = list(failed_first.values_list("pk", flat=True)[:MOST_ITEMS_SHOWN]) if item_counts else []
    length = min(SHOWN_CHARACTERS, PAGE_CHARACTERS // (1 + len(graph.steps) + len(shown_items)))

    entries = {entry.key: entry for entry in _excerpts(run.entries.filter(item=WHOLE_STEP), length)}
    items = defaultdict(list)
    for entry in _excerpts(LedgerEntry.objects.filter(pk__in=shown_items).order_by("item"), length):
        items[entry.key].append(entry)
    unreached = LedgerEntry(status="cancelled" if run.has_ended else "queued", reason="")
    steps = [
        _describe(graph.steps[key])
        | {"entry": entries.get(key, unreached), "loop": items[key], "loop_size": item_counts.get(key, 0)}
        for stage in graph.stages
        for key in stage
    ]
    payload = Event.objects.filter(run=run).values_list(_start_of("payload", SHOWN_CHARACTERS), flat=True).first()
    return {"run": run, "steps": steps, "payload": payload, "unfolded": len(steps) <= MOST_STEPS_UNFOLDED}


def _excerpts(entries: QuerySet[LedgerEntry], length: int) -> QuerySet[LedgerEntry]:
    """The database cuts long values short, so a 50 MB output is never parsed for a page."""
    starts = {"input_text": _start_of("input", length), "output_text": _start_of("output", length)}
    return entries.defer("input", "output", "sealed").annotate(**starts)


def _start_of(column: str, length: int) -> NullIf:
    return NullIf(Left(column, length, output_field=CharField()), Value("null"))


def _describe(step: StepDefinition) -> dict[str, Any]:
    name, action = step.operation
    connector = catalog.connectors().get(name)
    declared = connector.actions.get(action) if connector else None
    return {"key": step.key, "connector": name, "label": declared.label if declared else action}


live.register("run", _revision, _content, "runs/_run.html")
