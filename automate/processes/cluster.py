"""A django-q2 cluster in which one worker holds the runner for good. The only module inside django-q2's internals."""

import ctypes
import logging
import os
import signal
import sys
import threading
import time
import uuid
from collections.abc import Callable
from multiprocessing import Value, active_children
from queue import SimpleQueue
from typing import Any

from django_q.cluster import Sentinel, get_mp_context
from django_q.pusher import pusher
from django_q.scheduler import scheduler
from django_q.worker import worker

from automate.core.limits import MEGABYTE
from automate.engine.runner.leases import LeaseLost
from automate.engine.runner.runner import Runner
from automate.history import chores
from automate.processes.children import STOP_SIGNALS, as_child
from automate.triggers import recurring
from automate.triggers.watcher import Watcher

# The guard kills a runner that is frozen for this long, since it may hold SQLite's write lock.
FROZEN_SECONDS = 20
SCHEDULE_SECONDS = 30
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3

log = logging.getLogger(__name__)


def run_cluster() -> None:
    cluster = Cluster(threading.Event(), threading.Event(), uuid.uuid4(), start=False)
    for stop_signal in STOP_SIGNALS:
        signal.signal(stop_signal, lambda *_: sys.exit())
    try:
        cluster.start()
    finally:
        cluster.stop()


def hold_runner(timer: Any) -> None:
    """The permanent task. It ends its process rather than return, and the guard starts another if one is wanted."""
    threading.Thread(target=_show_signs_of_life, args=(timer,), daemon=True).start()
    _give_back_large_buffers()
    runner = Runner()
    signal.signal(signal.SIGTERM, lambda *_: runner.stop())
    try:
        # The times that a runner has in memory are wrong after that, so another takes its place.
        with runner, Watcher(on_clock_set_back=runner.stop):
            runner.run()
    except LeaseLost:
        log.warning("This runner was silent for too long, and others have taken over its runs.")
    except Exception:
        log.exception("The runner broke.")
    os._exit(0)


def _give_back_large_buffers() -> None:
    """Left to itself, glibc keeps freed buffers of up to 32 MB in each of the many heaps that threads use."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_MMAP_THRESHOLD, 2 * MEGABYTE)
        mallopt(M_TRIM_THRESHOLD, 4 * MEGABYTE)


def _show_signs_of_life(timer: Any) -> None:
    while True:
        # Without the timer's lock: a process frozen while holding it would freeze the guard too.
        timer.get_obj().value = FROZEN_SECONDS
        time.sleep(1)


def _schedule_and_push(tasks: Any, stop: Any, broker: Any) -> None:
    """django-q2 would schedule in the guard, which must not wait for the write lock: a frozen runner may hold it."""
    chores.schedule()
    recurring.skip_missed_beats()
    threading.Thread(target=_schedule, args=(broker,), daemon=True).start()
    pusher(tasks, stop, broker)


def _schedule(broker: Any) -> None:
    while True:
        scheduler(broker)
        time.sleep(SCHEDULE_SECONDS)


class Cluster(Sentinel):
    runner: Any = None

    def spawn_process(self, target: Callable[..., None], *args: Any) -> Any:
        process: Any = get_mp_context().Process(target=as_child, args=(os.getpid(), target, *args))
        # Python ignores what a handler raises during a fork, so a stop at that moment would be lost.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            process.start()
            if target is worker:
                process.timer = args[2]
                self.pool.append(process)
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        return process

    def spawn_worker(self) -> None:
        if self.runner in self.pool:
            super().spawn_worker()
            return
        # A queue of its own, because the broker would hand a task that never ends to a second worker.
        tasks: SimpleQueue[dict[str, Any]] = SimpleQueue()
        timer = Value("f", -1)
        tasks.put({"name": "runner", "func": hold_runner, "args": (timer,), "kwargs": {}})
        self.runner = self.spawn_process(worker, tasks, self.result_queue, timer, None)

    def reincarnate(self, process: Any) -> None:
        if process is self.runner:
            process.kill()
            process.join()
        elif process.exitcode is not None and process.exitcode < 0:
            # It may have died holding a queue's lock. `serve` starts a whole new cluster.
            sys.exit("A worker process was killed.")
        super().reincarnate(process)

    def spawn_pusher(self) -> Any:
        return self.spawn_process(_schedule_and_push, self.task_queue, self.event_out, self.broker)

    def stop(self) -> None:
        """The runner finishes its calls. Scheduled tasks are safe to repeat, so the other processes just end."""
        for stop_signal in STOP_SIGNALS:
            signal.signal(stop_signal, signal.SIG_IGN)
        processes = active_children()
        for process in processes:
            process.terminate()
        for process in processes:
            process.join()
