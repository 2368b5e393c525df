"""Webhook intake. Deliveries that arrive together share one commit, and each is answered only after it."""

from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from automate.core import jsontext
from automate.core.errors import InvalidInput
from automate.engine.sql import NewRun
from automate.engine.starting import enqueue
from automate.models import Workflow
from automate.models.transactions import writing
from automate.triggers.activation import is_webhook

SECRET_HEADERS = {"authorization", "proxy-authorization", "cookie"}


@dataclass(slots=True)
class Delivery:
    token: str
    method: str
    headers: dict[str, str]
    query: str
    body: bytes


class Answer(NamedTuple):
    status: int
    body: Any


def receive(deliveries: list[Delivery]) -> list[Answer]:
    active = Workflow.objects.filter(active=True, webhook_token__in={delivery.token for delivery in deliveries})
    hooks = {
        token: (workflow_id, version_id)
        for token, workflow_id, version_id, trigger in active.values_list(
            "webhook_token", "id", "published_id", "published__trigger"
        )
        if is_webhook(trigger)
    }
    outcomes = [_prepare(delivery, hooks.get(delivery.token)) for delivery in deliveries]
    runs = [outcome for outcome in outcomes if isinstance(outcome, NewRun)]
    with writing():
        ids = iter(enqueue(runs))
    return [Answer(202, {"run": next(ids)}) if isinstance(outcome, NewRun) else outcome for outcome in outcomes]


def _prepare(delivery: Delivery, hook: tuple[int, int] | None) -> NewRun | Answer:
    if not hook:
        return Answer(404, {"detail": "No active workflow has this address."})
    if delivery.method != "POST":
        return Answer(405, {"detail": "This webhook takes POST."})
    try:
        payload = _payload(delivery)
    except InvalidInput as error:
        return Answer(400, {"detail": str(error)})
    headers = {name: "[redacted]" if name in SECRET_HEADERS else value for name, value in delivery.headers.items()}
    request = {"method": delivery.method, "headers": headers, "query": dict(parse_qsl(delivery.query))}
    return NewRun(*hook, "webhook", jsontext.dumps(payload), jsontext.dumps({"scope": {"request": request}}))


def _payload(delivery: Delivery) -> Any:
    if not delivery.body:
        return {}
    if delivery.headers.get("content-type", "").partition(";")[0].strip().lower().endswith("json"):
        return jsontext.parse(delivery.body)
    return delivery.body.decode(errors="replace")
