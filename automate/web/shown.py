"""What a page showed, carried in its form, so that the action takes that and nothing that came since.

Rows that are only ever added at the end are named by the last one's id, as `up_to`. Runs come and go in any order, so
`{{ ids|packed }}` lists them. A request that names nothing means all, as in the API.
"""

from collections.abc import Iterable
from itertools import accumulate, pairwise

from django import forms
from django.core import signing
from django.http import HttpRequest

from automate.core.errors import InvalidInput
from automate.web.forms import cleaned


class UpToForm(forms.Form):
    up_to = forms.IntegerField(required=False, min_value=0, max_value=2**62)


def up_to(request: HttpRequest) -> int | None:
    last_id: int | None = cleaned(UpToForm(request.POST))["up_to"]
    return last_id


def packed(ids: Iterable[int]) -> str:
    """As the gaps between them, which compress to a few bits each."""
    return signing.dumps([high - low for low, high in pairwise([0, *sorted(ids)])], salt=__name__, compress=True)


def run_ids(request: HttpRequest) -> list[int] | None:
    """Oldest first."""
    if "runs" not in request.POST:
        return None
    try:
        return list(accumulate(signing.loads(request.POST["runs"], salt=__name__)))
    except signing.BadSignature:
        raise InvalidInput("The form is out of date. Close it and open it again.") from None
