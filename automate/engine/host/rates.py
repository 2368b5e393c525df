"""Keeps a connection's calls within its rate, and stops them all when its service asks for a pause.

Each call books a slot: a row with the time at which it leaves. That is what holds the rate, across machines.
Slots are booked just in time. A step that finds none is given a place in a queue, which is only a time to come back.
Times are the database's, as the machines' clocks may differ.
"""

from collections import deque
from contextlib import suppress
from functools import lru_cache
from time import monotonic, time
from typing import NamedTuple

from django.db import connection as database

from automate.core.attempts import MAX_ASKED_WAIT_SECONDS
from automate.core.errors import InvalidInput
from automate.core.wording import counted
from automate.engine import catalog
from automate.engine.db.driver import fetch
from automate.engine.db.storage import Database
from automate.models import Connection, Slot
from connectors.sdk import StepError
from connectors.sdk.queues import BUSY
from connectors.sdk.rates import Pacer, Rate

RATES_LOCK = 0x72617465
# With no rate to go by, the steps that a pause held up are let go this far apart, and not all at once.
SPACING_AFTER_PAUSE_SECONDS = 0.05
RECOVERY_SECONDS = 2
# Nothing is booked or paused for longer, so a later time was written by a clock that ran ahead.
HORIZON_SECONDS = MAX_ASKED_WAIT_SECONDS + 600
BOOKINGS_PER_REQUEST = 3


class Booking(NamedTuple):
    slot: Slot | None
    leaves_at: float  # By this process's monotonic clock.


class Gate:
    """One connection, for up to `calls` calls that ask together. Use it inside `writing()`, and `save` it."""

    def __init__(self, connection: Connection, calls: int = 1) -> None:
        self._connection, self._rate = connection, rate_of(connection)
        self._now, self._monotonic_now = _lock_and_read_clock(), monotonic()
        self._row = Connection.objects.filter(pk=connection.pk)
        self._stored = self._row.values_list("paused_until", "queued_until").first() or (None, None)
        self._paused_until, self._queued_until = map(self._if_in_force, self._stored)
        self._booked: list[Slot] = []
        self._free_times = self._find_free_times(self._rate, calls) if self._rate else deque[float]()

    @property
    def seconds_until_free(self) -> float:
        return max(self._now, self._paused_until, self._free_times[0] if self._rate else 0) - self._now

    @property
    def has_queue(self) -> bool:
        return self._queued_until > self._now and bool(self._rate or self._paused_until)

    def book(self, lead_seconds: float = 0) -> Booking:
        wait = max(self.seconds_until_free, lead_seconds)
        if not self._rate:
            self._queued_until = max(self._queued_until, self._now + SPACING_AFTER_PAUSE_SECONDS)
            return Booking(None, self._monotonic_now + wait)
        self._booked.append(slot := Slot(connection_id=self._connection.pk, at=self._now + wait))
        self._free_times.popleft()
        self._free_times.append(slot.at + _window(self._rate))
        return Booking(slot, self._monotonic_now + wait)

    def queue(self, patience_seconds: float) -> StepError:
        """Tells a step when to come back. One that cannot wait so long takes no place."""
        spacing = _window(self._rate) / self._rate.calls if self._rate else SPACING_AFTER_PAUSE_SECONDS
        wait = max(self._queued_until + spacing - self._now, self.seconds_until_free)
        if wait < patience_seconds:
            self._queued_until = self._now + wait
        return self.refusal(wait)

    def refusal(self, wait: float) -> StepError:
        name = self._connection.name
        if self._rate and self._paused_until <= self._now:
            calls = counted(self._rate.calls, "call")
            why = f"The connection '{name}' makes at most {calls} in {self._rate.seconds:,} s."
        else:
            why = f"The service behind the connection '{name}' asked for a pause."
        return StepError(BUSY, why, sent=False, postponed=True, retry_after=round(wait, 3))

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, self._now + min(seconds, MAX_ASKED_WAIT_SECONDS))

    def save(self) -> None:
        Slot.objects.bulk_create(self._booked)
        if (state := (self._paused_until or None, self._queued_until or None)) != self._stored:
            self._row.update(paused_until=state[0], queued_until=state[1])

    def _if_in_force(self, until: float | None) -> float:
        return until if until and -RECOVERY_SECONDS < until - self._now < HORIZON_SECONDS else 0

    def _find_free_times(self, rate: Rate, calls: int) -> deque[float]:
        """A call may leave one window after the call that lies `rate.calls` before it."""
        slots, window = Slot.objects.filter(connection=self._connection.pk), _window(rate)
        slots.filter(at__lt=self._now - window).delete()
        slots.filter(at__gt=self._now + HORIZON_SECONDS).delete()
        wanted = min(calls, rate.calls)
        taken = list(slots.order_by("-at").values_list("at", flat=True)[rate.calls - wanted : rate.calls])
        return deque([0.0] * (wanted - len(taken)) + [at + window for at in reversed(taken)])


class StoredPacer(Pacer):
    """It touches the database only for a connection that has a rate or was paused."""

    def __init__(self, connection: Connection, database: Database, booking: Booking | None = None) -> None:
        self._connection, self._database, self._booking = connection, database, booking
        self._tries, self._lead_seconds = 0, 0.0

    def book(self, within: float) -> float:
        while self._booking is None or self._is_missed(self._booking):
            if not is_gated(self._connection):
                return 0
            began = monotonic()
            self._booking = self._database.run(lambda: self._book_anew(within))
            # The next try leaves room for a commit as slow as this one.
            self._tries, self._lead_seconds = self._tries + 1, 2 * (monotonic() - began)
        return max(self._booking.leaves_at - monotonic(), 0)

    def spend(self) -> None:
        self._booking, self._tries, self._lead_seconds = None, 0, 0

    def release(self) -> None:
        if self._booking and self._booking.slot:
            self._database.run(self._free_slot)
        self.spend()

    def pause(self, seconds: float) -> None:
        def pause() -> None:
            gate = Gate(self._connection)
            gate.pause(seconds)
            gate.save()

        with suppress(StepError):
            self._database.run(pause)

    def _is_missed(self, booking: Booking) -> bool:
        """Sent late, as after a slow handshake, a request would crowd those of the next window."""
        if not (rate := rate_of(self._connection)) or self._tries >= BOOKINGS_PER_REQUEST:
            return False
        return monotonic() - booking.leaves_at > (_window(rate) - rate.seconds) / 2

    def _free_slot(self) -> None:
        if self._booking and self._booking.slot:
            _lock_and_read_clock()
            Slot.objects.filter(pk=self._booking.slot.pk).delete()

    def _book_anew(self, within: float) -> Booking:
        self._free_slot()
        gate = Gate(self._connection)
        if gate.seconds_until_free > within:
            raise gate.refusal(gate.seconds_until_free)
        booking = gate.book(self._lead_seconds)
        gate.save()
        return booking


def is_gated(connection: Connection) -> bool:
    return bool(connection.paused_until or rate_of(connection))


def rate_of(connection: Connection) -> Rate | None:
    return _rate(connection.connector, connection.sealed)


def forget_queues() -> None:
    """When steps leave their places, so that newcomers do not wait behind nobody. The others still come back."""
    if (with_queue := Connection.objects.filter(queued_until__isnull=False)).exists():
        _lock_and_read_clock()
        with_queue.update(queued_until=None)


@lru_cache(maxsize=1024)
def _rate(connector: str, sealed: str) -> Rate | None:
    try:
        return catalog.find_connector(connector).rate_for(Connection(sealed=sealed).read_fields())
    except (InvalidInput, ValueError):
        return None  # The call itself says what is wrong with its connection.


def _window(rate: Rate) -> float:
    """A little longer than the service's, since requests do not all take equally long to reach it."""
    return rate.seconds + min(rate.seconds * 0.05, 1)


def _lock_and_read_clock() -> float:
    if database.vendor == "sqlite":
        return time()
    # One lock for all connections: commits that each booked for several could otherwise deadlock.
    statement = f"SELECT extract(epoch FROM clock_timestamp()) FROM pg_advisory_xact_lock({RATES_LOCK})"
    return float(fetch(statement, ())[0][0])
