"""Large data waits its turn for a runner's memory."""

import gzip
import threading
import zlib

import pytest

from automate.core.limits import MEGABYTE
from automate.engine.repair import cancel
from automate.engine.runner import budget
from automate.engine.runner.budget import Budget, Share
from tests.support.fake_http import Reply
from tests.support.waiting import eventually
from tests.support.workflows import action, post, workflow

BINARY = {"Content-Type": "application/octet-stream"}
FILE = bytes(MEGABYTE)
DOWNLOADS = workflow(action("get", "http.http_request", {"url": "{{ trigger }}"}), name="Downloads")


def test_calls_that_each_hold_a_part_and_want_more_go_on_oldest_first():
    memory, shares = Budget(), [Share(1), Share(1), Share(1)]
    assert all(memory.ask(share, budget.WORKFLOW_BYTES // 3) for share in shares)
    assert [memory.ask(share, budget.RUNNER_BYTES) for share in shares] == [True, False, False]
    memory.release(shares[:1])
    assert [share.granted.is_set() for share in shares[1:]] == [True, False]


def test_a_workflow_leaves_room_for_another_and_all_share_one_limit():
    memory, asking = Budget(), [1, 1, 2, 3]
    assert [memory.ask(Share(workflow_id), budget.WORKFLOW_BYTES) for workflow_id in asking] == [
        True,
        False,
        True,
        False,
    ]


@pytest.fixture
def full(engine):
    """The budget is taken. Call what this gives to free it."""
    memory = engine.runner._budget
    memory.ask(share := Share(None), budget.RUNNER_BYTES)
    freed = threading.Event()

    def free():
        if not freed.is_set():
            freed.set()
            memory.release([share])

    yield free
    free()


def start_waiting(engine, url, flow=DOWNLOADS):
    run_id = engine.start(flow, url)
    eventually(lambda: any(share.wanted for share in list(engine.runner._budget._shares)))
    return run_id


@pytest.mark.parametrize(
    ("encoding", "pack"), [("identity", bytes), ("gzip", gzip.compress), ("deflate", zlib.compress)]
)
def test_a_download_waits_for_room_while_small_calls_go_on(engine, fake_http, full, encoding, pack):
    run_id = start_waiting(
        engine, fake_http.reply("/", body=pack(FILE), headers=BINARY | {"Content-Encoding": encoding})
    )
    assert engine.run(workflow(post("small", fake_http.reply("/small", json={}))))["status"] == "succeeded"
    full()
    step = engine.run_when(run_id)["steps"]["get"]
    assert (step["output"]["size"], step["attempts"]) == (len(FILE), 1)
    eventually(lambda: not engine.runner._budget._shares)


def test_waiting_uses_up_a_steps_own_timeout_but_not_the_default(engine, fake_http, full, monkeypatch):
    monkeypatch.setattr("automate.core.attempts.DEFAULT_TIMEOUT_SECONDS", 1)
    patient = start_waiting(engine, url := fake_http.reply("/", body=FILE, headers=BINARY))
    hurried = engine.run(workflow(action("get", "http.http_request", {"url": url}, settings={"timeout": 1})))
    assert "waited for other large downloads" in hurried["error"]["message"]
    full()
    assert engine.run_when(patient)["status"] == "succeeded"


def test_a_download_whose_server_hung_up_while_it_waited_is_made_again(engine, fake_http, full):
    cut_off = Reply(raw=lambda socket: socket.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n"))
    run_id = start_waiting(engine, fake_http.script("/", cut_off, Reply(body=FILE, headers=BINARY)))
    full()
    assert engine.run_when(run_id)["steps"]["get"]["output"]["size"] == len(FILE)


def test_a_cancelled_download_that_was_waiting_is_not_read(engine, fake_http, full):
    cancel.cancel([run_id := start_waiting(engine, fake_http.reply("/", body=FILE, headers=BINARY))])
    eventually(lambda: engine.runner.executions[run_id].cancelled)
    full()
    assert engine.run_when(run_id)["steps"]["get"]["status"] == "cancelled"
