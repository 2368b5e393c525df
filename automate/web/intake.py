"""/hooks/<token>: a bare ASGI consumer, outside Django's middleware."""

import asyncio
import logging
from functools import cache
from typing import Any

from automate.core import jsontext
from automate.engine.batching import Batcher
from automate.triggers import webhooks
from automate.triggers.webhooks import Answer, Delivery

PREFIX = "/hooks/"

log = logging.getLogger(__name__)


@cache
def _batcher() -> Batcher[Delivery, Answer]:
    return Batcher(webhooks.receive)


async def take_delivery(scope: dict[str, Any], receive: Any, send: Any) -> None:
    chunks = []
    while (message := await receive())["type"] == "http.request":
        chunks.append(message["body"])
        if not message.get("more_body"):
            break
    else:
        return
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    token = scope["path"].removeprefix(PREFIX).rstrip("/")
    delivery = Delivery(token, scope["method"], headers, scope["query_string"].decode(), b"".join(chunks))
    try:
        answer = await asyncio.wrap_future(_batcher().submit(delivery))
    except Exception as error:
        log.error("Cannot store a webhook delivery: %r", error)
        answer = Answer(503, {"detail": "The event could not be stored. Send it again."})
    body = jsontext.dumps(answer.body).encode()
    reply_headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": answer.status, "headers": reply_headers})
    await send({"type": "http.response.body", "body": body})
