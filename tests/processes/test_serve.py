import os
import signal
import socket
import stat
import threading

import psutil
import requests

from automate.core.limits import MAX_BODY_BYTES
from tests.support.engine import statuses
from tests.support.waiting import eventually
from tests.support.workflows import post, transform, workflow


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_whichever_child_is_killed_work_goes_on(site):
    server = site.serve()
    hook = site.activate("alive", workflow(transform("a")))
    everyone = eventually(lambda: len(found := server.processes()) >= 8 and len(found))
    for place in range(1, everyone):
        victims = eventually(lambda: len(found := server.processes()) == everyone and found)
        victim = sorted(victims, key=psutil.Process.create_time)[place]
        victim.kill()
        eventually(lambda: not victim.is_running())  # noqa: B023
        assert site.run_when(requests.post(hook).json()["run"])["status"] == "succeeded"


def test_stopping_lets_the_call_in_flight_finish_and_interrupts_nothing(site, fake_http):
    server, gate = site.serve(), threading.Event()
    steps = post("held", fake_http.reply("/held", hold=gate)), post("next", fake_http.reply("/next"), after=["held"])
    run_id = requests.post(site.activate("drain", workflow(*steps))).json()["run"]
    fake_http.wait_for("/held")
    processes = server.processes()
    os.killpg(server.process.pid, signal.SIGINT)
    eventually(lambda: "Letting the calls under way finish" in server.output)
    gate.set()
    assert server.process.wait(60) == 0
    assert all(map(has_ended, processes))
    assert "Traceback" not in server.output

    site.serve()
    assert statuses(site.run_when(run_id)) == {"held": "succeeded", "next": "succeeded"}
    assert [request.path for request in fake_http.requests] == ["/held", "/next"]


def test_children_end_when_serve_is_killed(site):
    server = site.serve()
    processes = server.processes()
    server.process.kill()
    eventually(lambda: all(map(has_ended, processes)))


def test_health_needs_a_worker(site):
    site.serve(only="web")
    assert requests.get(f"{site.url}/healthz").status_code == 503
    workers = site.serve(only="workers")
    eventually(lambda: requests.get(f"{site.url}/healthz").ok)
    workers.kill()
    eventually(lambda: requests.get(f"{site.url}/healthz").status_code == 503)


def test_a_port_in_use_is_named(served):
    assert (
        f"Cannot listen on 127.0.0.1:{served.port}" in served.command("serve", "--port", served.port, expect=2).stderr
    )


def test_the_database_and_the_key_are_private(served):
    secrets = [served.data, served.data / "secret.key", *served.data.glob("automate.sqlite3*")]
    assert not [path for path in secrets if stat.S_IMODE(path.stat().st_mode) & 0o077]


def test_a_body_at_the_limit_is_taken_and_a_larger_one_refused(served):
    hook = served.activate("sizes", workflow())
    assert requests.post(hook, data=b"x" * MAX_BODY_BYTES).status_code == 202
    assert requests.post(hook, data=b"x" * (MAX_BODY_BYTES + 1)).status_code == 413
    assert requests.post(hook, data=iter([b"x" * MAX_BODY_BYTES, b"x"])).status_code == 413
    with socket.create_connection(("127.0.0.1", served.port), timeout=30) as sender:
        sender.sendall(b"POST /hooks/x HTTP/1.1\r\nHost: x\r\nContent-Length: 99999999999\r\n\r\n")
        assert sender.recv(100).startswith(b"HTTP/1.1 413")
