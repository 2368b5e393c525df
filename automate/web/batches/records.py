"""One batch: its figures, and its records as a table or as CSV."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from automate.core import jsontext
from automate.core.csvtext import write_exactly
from automate.core.errors import InvalidInput
from automate.core.triggers import totals
from automate.core.values import as_text, shorten
from automate.models import Batch, BatchRecord, Event, Run
from automate.triggers import batches
from automate.web import live, shown
from automate.web.batches.rows import loaded, rows_of
from automate.web.responses import attachment, go_to

PAGE_SIZE = 50
SHOWN_COLUMNS = 30
CELL_CHARACTERS = 200
# Past this, the remaining fields share a column, or records that use ids as keys would make the file explode.
CSV_COLUMNS = 500


def show(request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(Batch, pk=pk)
    return render(request, "batches/batch.html", {"batch": batch, "key": f"{pk} {request.GET.get('page', '')[:10]}"})


@require_POST
def release(request: HttpRequest, pk: int) -> HttpResponse:
    batches.release_up_to(pk, shown.up_to(request))
    return HttpResponse(status=204)


@require_POST
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    if (batch := batches.remove_record(pk)).count:
        return HttpResponse(status=204)
    messages.info(request, "That was the batch’s last record.")
    return go_to(request, "workflow-batches", batch.workflow.slug)


def download(request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(Batch, pk=pk)
    waiting = [
        jsontext.loads(payload) for payload in BatchRecord.objects.filter(batch=pk).values_list("payload", flat=True)
    ]
    # The batch is read again, so that a release in between is noticed.
    batch = get_object_or_404(Batch, pk=pk)
    if not (records := _released_records(batch) if batch.released_at else waiting):
        raise InvalidInput("This batch’s records went with its run, when history was cleaned up.")
    names, rows = _table(records, CSV_COLUMNS)
    # The byte order mark tells a spreadsheet that it is UTF-8.
    text = "\ufeff" + write_exactly([names, *rows])
    return attachment(text, f"{batch.workflow.slug}-batch-{pk}.csv", "text/csv; charset=utf-8")


def _released_records(batch: Batch) -> list[Any]:
    event = Event.objects.filter(pk=batch.run_id or 0).first()
    return list(event.payload["records"]) if event and event.payload else []


def _table(records: Sequence[Any], most_columns: int) -> tuple[list[str], list[list[Any]]]:
    flat = [dict(_cells(record if isinstance(record, dict) else {"value": record})) for record in records]
    paths = dict.fromkeys(path for record in flat for path in record)
    kept = dict.fromkeys(islice(paths, most_columns))
    names, rows = [".".join(path) for path in kept], [[record.get(path) for path in kept] for record in flat]
    if len(paths) > most_columns:
        names.append("other fields")
        for row, record in zip(rows, flat, strict=True):
            row.append({".".join(path): value for path, value in record.items() if path not in kept} or None)
    return names, rows


def _cells(record: dict[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, value in record.items():
        if isinstance(value, dict) and value:
            yield from _cells(value, (*above, name))
        else:
            yield (*above, name), value


def _revision(key: str) -> Any:
    *facts, run_id = Batch.objects.values_list("count", "size", "workflow__archived", "run").get(pk=int(key.split()[0]))
    return facts, run_id and Run.objects.filter(pk=run_id).values_list("status").first()


def _content(key: str) -> dict[str, Any]:
    pk, _, number = key.partition(" ")
    batch = loaded(Batch.objects.all()).get(pk=int(pk))
    listed: Any = _released_records(batch) if batch.released_at else batch.records.all()
    page = Paginator(listed, PAGE_SIZE).get_page(number)
    waiting = [None if batch.released_at else each for each in page]
    records = [each if batch.released_at else jsontext.loads(each.payload) for each in page]
    names, rows = _table(records, SHOWN_COLUMNS)
    texts = [[shorten(as_text(cell), CELL_CHARACTERS) for cell in row] for row in rows]
    return {
        "row": rows_of([batch])[0],
        "batch": batch,
        "fields": [(".".join(path), own) for path, own in totals.figures(batch.totals, batch.count)],
        "page": page,
        "columns": names,
        "records": list(zip(waiting, texts, strict=True)),
    }


live.register("batch", _revision, _content, "batches/_batch.html")
