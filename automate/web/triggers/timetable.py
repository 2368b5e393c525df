from itertools import islice
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from automate.core.errors import InvalidInput
from automate.core.times import parse_zone
from automate.core.triggers.timetables import read_timetable

SHOWN_TIMES = 5


def preview(request: HttpRequest) -> HttpResponse:
    """A timetable in words, and its next times."""
    zone_name = request.GET.get("timezone") or "UTC"
    context: dict[str, Any]
    try:
        zone, timetable = parse_zone(zone_name), read_timetable(request.GET.dict(), zone_name)
        times = [moment.astimezone(zone) for moment in islice(timetable.times(timezone.now()), SHOWN_TIMES)]
        pattern = "%a %-d %b %Y, %H:%M" + ":%S" * (len({moment.second for moment in times}) > 1)
        context = {"timetable": timetable, "zone": zone, "times": [moment.strftime(pattern) for moment in times]}
    except InvalidInput as error:
        context = {"error": error}
    return render(request, "triggers/next_times.html", context)
