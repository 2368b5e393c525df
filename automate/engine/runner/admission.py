"""Which of a round's calls may leave. One that its connection holds back takes no thread, and is no attempt."""

from collections import defaultdict

from automate.core.attempts import seconds_left, spare_seconds
from automate.engine.execution.retry_policy import has_queued
from automate.engine.host.rates import Gate, is_gated
from automate.engine.runner.calls import Call
from automate.models import Connection
from automate.models.transactions import writing
from connectors.sdk.rates import BRIEF_SECONDS

# A step that comes back this much before its slot does not have to queue again.
EARLY_SECONDS = 0.3


def admit(calls: list[Call], may_jump_queue: bool) -> None:
    """Give each call its connection, and then its booking or, as its failure, the time to come back."""
    names = {call.entry.step.definition.connection for call in calls} - {""}
    # Read afresh for each call, so that a mended connection takes effect at once.
    connections = Connection.objects.in_bulk(names, field_name="name") if names else {}
    gated = defaultdict(list)
    for call in calls:
        call.connection = connections.get(call.entry.step.definition.connection)
        call.booking = call.failure = None
        if call.connection and is_gated(call.connection):
            gated[call.connection].append(call)
    if gated:
        with writing():
            for connection, asking in gated.items():
                gate = Gate(connection, len(asking))
                for call in asking:
                    _decide(gate, call, may_jump_queue)
                gate.save()


def _decide(gate: Gate, call: Call, may_jump_queue: bool) -> None:
    history, settings = call.entry.history, call.entry.step.settings
    is_next = may_jump_queue or has_queued(call.entry) or not gate.has_queue
    if is_next and gate.seconds_until_free <= (BRIEF_SECONDS if may_jump_queue else EARLY_SECONDS):
        call.booking = gate.book()
    else:
        call.failure = gate.queue(seconds_left(settings, history) + spare_seconds(settings, history))
