"""What a source holds when a trigger first reads it. That is read before the transaction that stores it."""

from collections.abc import Collection
from itertools import count
from typing import NamedTuple

from automate.models import TriggerState
from automate.triggers.polls.backlog import Backlog
from automate.triggers.polls.listing import Listing
from automate.triggers.polls.sifting import Listed, Sifted, sift
from automate.triggers.polls.sources import Source

# Later checks stop at the first page that is wholly known, so they never get this deep.
NEWEST_FIRST_PAGES = 50
MAY_BE_MISSED = "The source was changed, and the old one never gave this item."
MAY_HAVE_RUN = "The source was changed, and the old one may have given this item already."


class Baseline(NamedTuple):
    backlog: Backlog | None = None
    error: str = ""


class Earlier(NamedTuple):
    """The source that a trigger leaves for another of its kind, which may be the same one at a new address."""

    state: TriggerState
    last_listed: Collection[str] | None = None  # The contents that its last check read, if it had one.


def read(source: Source, earlier: Earlier | None) -> Backlog:
    """Raises StepError or InvalidInput."""
    listing, is_whole = Listing(), bool(earlier and source.trigger.config["include_existing"])
    for page in source.pages({}, baseline=not is_whole, earlier=earlier.state.cursor if earlier else None):
        listing.add_page(page)
        if source.stops_at_known_page and not is_whole and listing.pages == NEWEST_FIRST_PAGES:
            break
    everything = sift(listing.items, lambda _: set())
    new = _not_given(source, listing, everything.new, earlier) if earlier else []
    return Backlog(source, listing, Sifted(new, everything.keys))


def _not_given(source: Source, listing: Listing, items: list[Listed], earlier: Earlier) -> list[Listed]:
    """Only a person can tell whether the source is the same, so what may be missed or repeated waits for one."""
    known = source.known_to(earlier.state.pk, earlier.state.source)
    unknown = {item.place for item in sift(listing.items, known).new}
    includes_existing = source.trigger.config["include_existing"]
    items = [item for item in items if item.content not in (earlier.last_listed or ())]
    items = [item for item in items if includes_existing or item.place in unknown]
    if source.stops_at_known_page:
        pages = {item.page for item in items} | ({*range(listing.pages)} - {item.page for item in listing.items})
        first_known_page = next(page for page in count() if page not in pages)
        items = [item for item in items if item.page < first_known_page]

    def doubt(item: Listed) -> str:
        if not includes_existing:
            return MAY_BE_MISSED
        return item.in_doubt if item.place in unknown and earlier.last_listed is not None else MAY_HAVE_RUN

    return [item._replace(in_doubt=doubt(item)) for item in items]
