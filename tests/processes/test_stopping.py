"""A sender always learns what became of its delivery, however the server is stopped."""

import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.support.waiting import eventually
from tests.support.workflows import post, transform, workflow


def replying(fake_http, gate, reads):
    held = post("held", fake_http.reply("/held", json={"price": 5}, hold=gate))
    trigger = {"connector": "webhook", "config": {"reply": f"{{{{ steps.{reads} }}}}"}}
    return workflow(held, post("next", fake_http.reply("/next"), after=["held"]), trigger=trigger)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "Ctrl-C"])
def test_webhooks_are_stored_and_replied_to_while_calls_finish(site, fake_http, stop):
    server, gate = site.serve(), threading.Event()
    plain = site.activate("plain", workflow(transform("a")))
    hooks = [site.activate(step, replying(fake_http, gate, step)) for step in ("held", "next")]
    with ThreadPoolExecutor() as pool:
        answers = pool.map(requests.post, hooks)
        fake_http.wait_for("/held", count=2)
        (os.killpg if stop == signal.SIGINT else os.kill)(server.process.pid, stop)
        eventually(lambda: "Letting the calls under way finish" in server.output)
        late = requests.post(plain, timeout=10)
        gate.set()
        replied, cut_short = answers
    assert (replied.status_code, replied.json()) == (200, {"price": 5})
    assert (cut_short.status_code, "is stopping" in cut_short.json()["detail"]) == (202, True)
    assert (server.process.wait(60), "Traceback" in server.output) == (0, False)
    site.serve()
    assert [site.run_when(answer.json()["run"])["status"] for answer in (late, cut_short)] == ["succeeded"] * 2


def test_a_web_process_refuses_new_deliveries_while_it_answers_those_under_way(site, fake_http):
    web, gate = site.serve(only="web"), threading.Event()
    site.serve(only="workers")
    plain, hook = site.activate("plain", workflow()), site.activate("reply", replying(fake_http, gate, "held"))
    with ThreadPoolExecutor() as pool, socket.create_connection(("127.0.0.1", site.port), timeout=30) as slow:
        slow.sendall(f"POST {plain.removeprefix(site.url)} HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\na".encode())
        waiting = pool.submit(requests.post, hook)
        fake_http.wait_for("/held")
        web.process.terminate()
        eventually(lambda: requests.post(plain, timeout=10).status_code == 503)
        gate.set()
        assert waiting.result().json() == {"price": 5}
        assert requests.post(plain, timeout=10).headers["Retry-After"] == "5"
        slow.sendall(b"b")
        assert slow.recv(100).startswith(b"HTTP/1.1 503")
    assert web.process.wait(60) == 0
