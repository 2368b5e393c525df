import threading

from tests.support.engine import statuses
from tests.support.waiting import eventually
from tests.support.workflows import delay, filter_step, post, transform, workflow

BROKEN = {"x": "{{ trigger.missing }}"}


def test_a_filter_that_does_not_pass_skips_all_after_it_and_the_run_is_filtered(engine):
    steps = filter_step("gate", "{{ trigger.go }}"), transform("a", after=["gate"]), transform("b", after=["a"])
    run = engine.run(workflow(*steps), {"go": False})
    assert (run["status"], set(statuses(run).values())) == ("filtered", {"skipped"})
    assert run["steps"]["b"]["reason"] == "The filter 'gate' did not pass."
    assert run["steps"]["gate"]["output"]["rules"][0]["actual"] is False
    assert run["steps"]["gate"]["input"] == {"rules": [{"field": False, "check": "equals", "value": True}]}


def test_yes_and_no_merge_into_one_run_of_the_join(engine):
    merged = workflow(
        filter_step("gate", "{{ trigger.go }}"),
        transform("a", after=["gate.yes"]),
        transform("b", after=["gate.no"]),
        transform("j", "{{ steps.a.from | default: steps.b.from }}", after=["a", "b"], join="any"),
    )
    for go, taken, other in [(True, "a", "b"), (False, "b", "a")]:
        run = engine.run(merged, {"go": go})
        assert statuses(run) == {"gate": "succeeded", taken: "succeeded", other: "skipped", "j": "succeeded"}
        assert (run["steps"]["j"]["output"], run["steps"]["j"]["attempts"]) == (taken, 1)


def test_a_failure_skips_only_what_lies_after_it(engine):
    steps = transform("bad", BROKEN), transform("fine"), transform("j", after=["bad", "fine"], join="any")
    run = engine.run(workflow(*steps), {"present": 1})
    assert (run["status"], statuses(run)) == ("failed", {"bad": "failed", "fine": "succeeded", "j": "skipped"})
    assert run["steps"]["j"]["reason"] == "The step 'bad' failed."
    assert run["error"]["step"] == "bad"
    error = run["steps"]["bad"]["error"]
    assert error["kind"] == "mapping"
    assert "trigger.missing" in error["message"]
    assert "present" in error["message"]


def test_a_slow_branch_holds_up_no_other_and_the_join_reads_both(engine, fake_http):
    gate = threading.Event()
    run_id = engine.start(
        workflow(
            post("slow", fake_http.reply("/slow", json={"v": 1}, hold=gate)),
            post("fast", fake_http.reply("/fast", json={"v": 2})),
            post("next", fake_http.reply("/next"), after=["fast"]),
            post("j", fake_http.reply("/j"), ["{{ steps.slow.v }}", "{{step2.v}}"], after=["slow", "fast"]),
        )
    )
    eventually(lambda: statuses(engine.run_when(run_id, "running"))["next"] == "succeeded")
    assert not fake_http.to("/j")
    gate.set()
    assert engine.run_when(run_id)["status"] == "succeeded"
    assert [request.json for request in fake_http.to("/j")] == [[1, 2]]


def test_a_delayed_branch_holds_up_no_other(engine, fake_http):
    run_id = engine.start(workflow(delay("later", "1d"), post("now", fake_http.reply("/now"))))
    assert statuses(engine.run_when(run_id, "waiting")) == {"later": "waiting", "now": "succeeded"}
    assert not engine.runner.executions


def test_continue_on_error_lets_later_steps_read_the_error(engine, fake_http):
    url = fake_http.reply("/x", 422, json={"why": "no"})
    run = engine.run(
        workflow(
            transform("fine"),
            post("call", url, after=["fine"], settings={"continue_on_error": True}),
            transform(
                "look", ["{{ errors.call.status }}", "{{ errors.call.body.why }}", "{{ errors.fine }}"], ["call"]
            ),
        )
    )
    assert (run["status"], run["steps"]["call"]["status"]) == ("succeeded", "failed")
    assert run["steps"]["look"]["output"] == [422, "no", None]


def test_data_keeps_key_order_big_integers_and_nul(engine):
    payload = {"z": 2**70, "a": "nul\x00here", "m": [1.5, None, "{{ trigger.z }}"]}
    run = engine.run(workflow(delay("pause", 0), transform("copy", "{{ trigger }}", ["pause"])), payload)
    assert list(run["trigger"].items()) == list(run["steps"]["copy"]["output"].items()) == list(payload.items())


def test_a_run_can_link_to_itself(engine):
    run = engine.run(workflow(transform("link", ["{{ run.id }}", "{{ run.url }}"])))
    assert run["steps"]["link"]["output"] == [run["id"], f"http://127.0.0.1:8000/runs/{run['id']}/"]
