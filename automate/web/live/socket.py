"""The WebSocket. A page sends the whole list of what it watches, whenever that list changes."""

from typing import Annotated, Any

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.http import HttpRequest, HttpResponse, parse_cookie
from django.urls import get_resolver
from pydantic import Field, TypeAdapter, ValidationError

from automate.web.live.feeds import FEEDS
from automate.web.live.hub import hub
from automate.web.live.rounds import Watch, Watcher, role_in_session

PATH = "/live/"
MAX_WATCHES = 50
MAX_MESSAGE_CHARACTERS = 100_000
SIGNED_OUT, MALFORMED = 4401, 4400

WATCHES: TypeAdapter[list[Watch]] = TypeAdapter(Annotated[list[Watch], Field(max_length=MAX_WATCHES)])


class LiveSocket(AsyncWebsocketConsumer):
    async def connect(self) -> None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]}
        self.watcher = Watcher(parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME, ""), None)
        if self.scope["path"] == PATH and self.watcher.session_key and _is_own_origin(headers):
            self.watcher.role = await hub.read(role_in_session, self.watcher.session_key)
        if not self.watcher.role:
            await self.close()
            return
        # Screens register their feeds as they are imported, and a page may reconnect before any request came.
        await hub.read(lambda: get_resolver().url_patterns)
        await self.accept()
        hub.join(self.watcher, self._deliver)

    async def receive(self, text_data: str = "", bytes_data: bytes = b"") -> None:
        try:
            watches = WATCHES.validate_json(text_data[:MAX_MESSAGE_CHARACTERS])
        except ValidationError:
            await self.close(MALFORMED)
            return
        known = {(watch.id, watch.feed, watch.key): watch for watch in self.watcher.watches}
        self.watcher.watches = [known.get((new.id, new.feed, new.key), new) for new in watches if new.feed in FEEDS]

    async def __call__(self, *args: Any) -> None:
        try:
            await super().__call__(*args)
        finally:
            if hasattr(self, "watcher"):
                hub.leave(self.watcher)

    async def _deliver(self, message: str | None) -> None:
        if message is None:
            hub.leave(self.watcher)
            await self.close(SIGNED_OUT)
        else:
            await self.send(message)


def _is_own_origin(headers: dict[str, str]) -> bool:
    """Browsers send cookies with a WebSocket that any site opens."""
    origin = headers.get("origin", "")
    return origin in settings.CSRF_TRUSTED_ORIGINS or origin.partition("://")[2] == headers.get("host")


def probe(request: HttpRequest) -> HttpResponse:
    """Tells a page that lost its socket whether the server is back and the user still signed in."""
    return HttpResponse(status=204)
