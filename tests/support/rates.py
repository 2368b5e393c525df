"""A provider that counts its requests."""

import threading
import time
from bisect import bisect_left

from tests.support.fake_http import Reply


class Limited:
    """A reply for `FakeHttp.script` that allows `calls` in any `seconds`, and after a refusal none for `lockout`."""

    def __init__(self, calls, seconds=1, lockout=0, reply=None, retry_after=1):
        self.accepted, self.refused = [], []
        self._calls, self._seconds, self._lockout = calls, seconds, lockout
        self._reply = reply or Reply(json={})
        self._refusal = Reply(429, json={}, headers={"Retry-After": retry_after} if retry_after else {})
        self._locked_until, self._lock = 0, threading.Lock()

    def __call__(self, _):
        with self._lock:
            now = time.monotonic()
            recent = len(self.accepted) - bisect_left(self.accepted, now - self._seconds)
            if now >= self._locked_until and recent < self._calls:
                self.accepted.append(now)
                return self._reply
            if now >= self._locked_until:
                self._locked_until = now + self._lockout
            self.refused.append(now)
            return self._refusal
