"""The new items of one reading, made ready outside the transaction that stores them all."""

from automate.core import jsontext
from automate.core.chunks import chunks
from automate.engine.db import sql
from automate.models import TriggerState
from automate.triggers import arrivals
from automate.triggers.arrivals import Arrival, key_digest
from automate.triggers.polls import held_items
from automate.triggers.polls.listing import Listing
from automate.triggers.polls.sifting import Sifted
from automate.triggers.polls.sources import Source
from automate.triggers.polls.spool import Spool

ITEMS_AT_ONCE = 50
KEYS_AT_ONCE = 10_000
FLOOD = "More items came at once than the flood limit allows, so they may be old ones."


class Backlog:
    """Raises InvalidInput if an item cannot be placed in a batch."""

    def __init__(self, source: Source, listing: Listing, sifted: Sifted) -> None:
        self.source, self._found, self._keys = source, len(listing.items), sifted.keys
        self._arrivals, self._places, self._wanted = Spool[Arrival](), list[int](), 0
        for item in sifted.new[::-1] if source.newest_first else sifted.new:
            payload = listing.payloads[item.place]
            run = sql.NewRun(None, 0, "poll", payload, started_by=item.started_by)
            key = key_digest(source.identity, item.key)
            arrival = Arrival(run, key, source.named_in(payload), in_doubt=item.in_doubt)
            if source.trigger.batch and not item.in_doubt:
                arrival.place(source.trigger, source.trigger.scope(jsontext.loads(payload)))
            self._wanted += arrival.wanted and not item.in_doubt
            self._places.append(self._arrivals.add(arrival))

    def store(self, current: TriggerState, version_id: int) -> int:
        """Call inside `writing()`, holding the lock. Gives how many were held."""
        flood = FLOOD if self._wanted > self.source.trigger.config["hold_over"] else ""
        new = held = 0
        for places in chunks(self._places, ITEMS_AT_ONCE):
            some = [self._arrivals[place] for place in places]
            for arrival in some:
                arrival.run = arrival.run._replace(workflow_id=current.pk, version_id=version_id)
                arrival.in_doubt = arrival.in_doubt or flood
            unseen = arrivals.unseen(some)
            held_items.hold(doubted := [arrival for arrival in unseen if arrival.wanted and arrival.in_doubt])
            arrivals.start([arrival for arrival in unseen if not arrival.in_doubt])
            new, held = new + len(unseen), held + len(doubted)
        for keys in chunks(self._keys, KEYS_AT_ONCE):
            sql.insert_keys((current.pk, key_digest(self.source.identity, key)) for key in keys)
        current.note_check(self.source.identity, self.source.cursor, self._found, new)
        return held
