import threading
from contextlib import closing
from uuid import uuid4

from automate.engine.db import wakeup
from automate.models.transactions import writing


def test_a_ring_is_heard_although_the_listener_was_still_connecting(transactional_db, monkeypatch):
    has_rung, is_heard, listen = threading.Event(), threading.Event(), wakeup.Listener._read_notifications
    monkeypatch.setattr(wakeup.Listener, "_read_notifications", lambda self: has_rung.wait() and listen(self))
    with closing(wakeup.Listener(uuid4(), is_heard.set)):
        with writing():
            wakeup.ring()
        has_rung.set()
        assert is_heard.wait(20)
