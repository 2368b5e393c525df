import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

MAX_THREADS = 1600


class Pool:
    """Threads that only make calls. Unlike an executor it has no futures, and it shrinks again after a burst.

    One thread uses it: it reserves a thread, submits a job, finds the job in `finished`, and releases the thread.
    """

    def __init__(self, finished: SimpleQueue[Any]) -> None:
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._finished = finished
        self._threads = self._busy = self._peak = 0

    @property
    def free(self) -> int:
        return MAX_THREADS - self._busy

    def reserve(self) -> bool:
        """Set a thread aside for one job. False if the system will start no more."""
        if self._busy == self._threads:
            try:
                threading.Thread(target=self._work, daemon=True).start()
            except RuntimeError:
                return False
            self._threads += 1
        self._busy += 1
        self._peak = max(self._peak, self._busy)
        return True

    def submit(self, job: Callable[[], None]) -> None:
        self._jobs.put(job)

    def release(self) -> None:
        self._busy -= 1

    def shrink(self) -> None:
        """End the threads that were not needed since the last time."""
        while self._threads > self._peak:
            self._jobs.put(None)
            self._threads -= 1
        self._peak = self._busy

    def close(self) -> None:
        self._peak = 0
        self.shrink()

    def _work(self) -> None:
        while job := self._jobs.get():
            job()
            self._finished.put(job)
            del job  # An idle thread must not keep a run in memory.
