"""Group commit: many threads or requests share one database connection and one flush to disk."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Generic, TypeVar

from django.db import connection

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_GROUP = 256


class Grouper(Generic[Job, Result]):
    """Hands `handle` all the jobs that arrived while it was busy. It returns a result or an exception for each."""

    def __init__(self, handle: Callable[[list[Job]], Sequence[Result | Exception]]) -> None:
        self._handle = handle
        self._queue: SimpleQueue[tuple[Job, Future[Result]] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def submit(self, job: Job) -> Future[Result]:
        future: Future[Result] = Future()
        self._queue.put((job, future))
        return future

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join()

    def _work(self) -> None:
        while True:
            group = [self._queue.get()]
            while len(group) < MAX_GROUP and not self._queue.empty():
                group.append(self._queue.get())
            if wanted := [item for item in group if item and item[1].set_running_or_notify_cancel()]:
                self._answer(wanted)
            if None in group:
                connection.close()
                return

    def _answer(self, group: list[tuple[Job, Future[Result]]]) -> None:
        try:
            results = self._handle([job for job, _ in group])
        except Exception as error:
            connection.close()
            results = [error] * len(group)
        for (_, future), result in zip(group, results, strict=True):
            if isinstance(result, Exception):
                future.set_exception(result)
            else:
                future.set_result(result)
