"""The loop behind all live pages of a process: one thread and one database connection, and only while watched."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from django.db import Error, connection

from automate.web.live.rounds import Watcher, news_for

Result = TypeVar("Result")
Send = Callable[[str | None], Coroutine[Any, Any, None]]

TICK_SECONDS = 0.08
LONGEST_PAUSE_SECONDS = 2
# After a costly round it rests this many times as long, so that open pages leave the processor to the engine.
REST_FACTOR = 7

log = logging.getLogger(__name__)


class Hub:
    def __init__(self) -> None:
        self._watchers: dict[Watcher, Send] = {}
        self._thread = ThreadPoolExecutor(1, "live")
        self._task: asyncio.Task[None] | None = None

    def join(self, watcher: Watcher, send: Send) -> None:
        self._watchers[watcher] = send
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._run())

    def leave(self, watcher: Watcher) -> None:
        self._watchers.pop(watcher, None)

    async def read(self, function: Callable[..., Result], *args: Any) -> Result:
        """Call a function that uses the database."""
        return await asyncio.wrap_future(self._thread.submit(self._read, function, *args))

    def _read(self, function: Callable[..., Result], *args: Any) -> Result:
        try:
            return function(*args)
        except Error:
            connection.close()
            raise
        finally:
            if not self._watchers:
                connection.close()

    async def _run(self) -> None:
        while self._watchers:
            try:
                cost = await self.read(self._round, dict(self._watchers), asyncio.get_running_loop())
            except Error as error:
                log.warning("Live pages cannot read the database: %s", error)
                cost = LONGEST_PAUSE_SECONDS
            await asyncio.sleep(min(max(TICK_SECONDS, cost * REST_FACTOR), LONGEST_PAUSE_SECONDS))
        self._thread.submit(lambda: connection.close())

    @staticmethod
    def _round(watchers: dict[Watcher, Send], loop: asyncio.AbstractEventLoop) -> float:
        started = time.thread_time()
        for watcher, message in news_for(watchers):
            asyncio.run_coroutine_threadsafe(watchers[watcher](message), loop)
        return time.thread_time() - started


hub = Hub()
