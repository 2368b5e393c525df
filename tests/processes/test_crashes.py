import os
import signal
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import requests

from tests.support.engine import statuses
from tests.support.fake_http import Reply
from tests.support.waiting import eventually
from tests.support.workflows import action, delay, post, workflow

ID = "{{ trigger.id }}"
SAFE = {"safe_to_repeat": True}


def test_killing_everything_under_load_loses_nothing_and_repeats_nothing_unsafe(site, fake_http):
    server = site.serve()
    hook = site.activate(
        "orders",
        workflow(
            post("first", fake_http.reply("/first", delay=0.05), ID, settings=SAFE),
            post("unsafe", fake_http.reply("/unsafe", delay=0.2), ID, ["first"]),
            action("row", "tables.add_row", {"table": "orders", "values": {"id": ID}}, ["first"]),
            delay("wait", "1s"),
            post("later", fake_http.reply("/later"), ID, ["wait"], settings=SAFE),
        ),
    )
    acknowledged = {}

    def send(sender):
        with suppress(requests.RequestException):
            for event in range(sender * 1000, sender * 1000 + 500):
                acknowledged[event] = requests.post(hook, json={"id": event}, timeout=30).json()["run"]

    with ThreadPoolExecutor() as senders:
        senders.map(send, range(4))
        fake_http.wait_for("/unsafe", count=100)
        server.kill()
    web = site.serve(only="web")
    at_the_kill = {event: statuses(site.api("GET", f"/runs/{run}")) for event, run in acknowledged.items()}
    web.stop()
    called_before = len(fake_http.requests)
    site.serve()

    runs = {event: site.run_when(run, seconds=60) for event, run in acknowledged.items()}
    calls = Counter((request.path[1:], request.json) for request in fake_http.requests)
    called_after = {(request.path[1:], request.json) for request in fake_http.requests[called_before:]}
    rows = Counter(row["id"] for row in site.api("GET", "/tables/orders/rows?limit=5000")["items"])
    for event, run in runs.items():
        assert run["trigger"] == {"id": event}
        assert not any((key, event) in called_after for key, was in at_the_kill[event].items() if was == "succeeded")
        assert (statuses(run)["later"], rows[event]) == ("succeeded", 1)
        if at_the_kill[event]["unsafe"] == "running":
            assert run["steps"]["unsafe"]["error"]["kind"] == "interrupted"
            assert calls["unsafe", event] <= 1
        else:
            assert (run["status"], calls["unsafe", event]) == ("succeeded", 1)
    assert any(steps["unsafe"] == "running" for steps in at_the_kill.values())
    assert any(steps["wait"] == "waiting" for steps in at_the_kill.values())


def test_a_loop_goes_on_after_a_crash_with_the_same_key_and_without_its_finished_items(site, fake_http):
    server = site.serve()
    url = fake_http.script("/x", Reply(json=0), Reply(json=1), Reply(hold=threading.Event()), Reply(json="after"))
    hook = site.activate("loop", workflow(post("each", url, "{{ item }}", for_each=[0, 1, 2, 3], settings=SAFE)))
    run_id = requests.post(hook).json()["run"]
    fake_http.wait_for("/x", count=3)
    server.kill()
    site.serve()
    assert site.run_when(run_id)["steps"]["each"]["output"] == [0, 1, "after", "after"]
    assert [request.json for request in fake_http.requests] == [0, 1, 2, 2, 3]
    assert len({request.headers["Idempotency-Key"] for request in fake_http.requests[2:4]}) == 1


def test_a_run_cut_off_by_a_crash_can_be_cancelled_before_any_worker_is_back(site, fake_http):
    site.serve(only="web")
    workers = site.serve(only="workers")
    held = fake_http.reply("/held", hold=threading.Event())
    steps = post("one", fake_http.reply("/one")), post("two", held, after=["one"], settings=SAFE)
    run_id = requests.post(site.activate("cut", workflow(*steps, post("three", held, after=["two"])))).json()["run"]
    fake_http.wait_for("/held")
    workers.kill()
    site.api("POST", f"/runs/{run_id}/cancel")
    site.serve(only="workers")
    run = site.run_when(run_id)
    assert (run["status"], statuses(run)) == ("cancelled", {"one": "succeeded", "two": "failed", "three": "cancelled"})
    assert len(fake_http.requests) == 2


def test_a_foreground_run_whose_process_dies_is_cancelled_not_adopted(site, fake_http):
    site.serve()
    file = site.write(workflow(post("a", fake_http.reply("/a")), delay("wait", "1h", ["a"])))
    with subprocess.Popen([*site.program, "run", file], env=site.env, stderr=subprocess.DEVNULL) as command:
        [run] = eventually(lambda: site.api("GET", "/runs?status=waiting")["items"])
        os.kill(command.pid, signal.SIGKILL)
    assert statuses(site.run_when(run["id"], "cancelled")) == {"a": "succeeded", "wait": "cancelled"}


def test_a_call_that_keeps_killing_its_runner_is_set_aside_and_the_slow_one_beside_it_goes_on(site, fake_http):
    site.serve(only="web")
    workers, answer = site.serve(only="workers"), threading.Event()

    def kill_runner(_):
        max(workers.processes(), key=lambda process: process.num_threads()).kill()
        return Reply()

    hook = site.activate("reads", workflow(action("get", "http.http_request", {"url": "{{ trigger }}"})))
    slow = requests.post(hook, json=fake_http.reply("/slow", hold=answer)).json()["run"]
    fake_http.wait_for("/slow")
    deadly = requests.post(hook, json=fake_http.script("/" + "deadly" * 100, kill_runner)).json()["run"]
    assert "The worker died 3 times" in site.run_when(deadly, seconds=90)["error"]["message"]
    answer.set()
    assert site.run_when(slow)["status"] == "succeeded"
