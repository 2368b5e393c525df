from automate.history import repairs
from automate.models import Run
from automate.workflows.hiding import credentials_of
from automate.workflows.running import start_run
from tests.history.repairing import in_bulk
from tests.support.calling import active, call, called
from tests.support.fake_http import Reply
from tests.support.waiting import eventually
from tests.support.workflows import post, transform, workflow


def call_once(engine, step, **options):
    active(called(step))
    run = engine.run_when(start_run(active(workflow(call("ask", **options))), {}))
    return run["id"], run["steps"]["ask"]["run"]


def test_running_a_parent_and_its_child_again_does_the_childs_work_once_more(engine, fake_http):
    _, child = call_once(engine, post("pay", fake_http.reply("/pay", json={})))
    assert [omission.run_id for omission in in_bulk("run-again").omissions.all()] == [child]
    eventually(lambda: Run.objects.filter(status="succeeded").count() == 4)
    assert len(fake_http.requests) == 2


def test_a_failed_child_is_not_retried_in_bulk_once_its_parent_was_run_again(engine, fake_http):
    parent, _ = call_once(engine, post("pay", fake_http.script("/pay", Reply(503), Reply(json={}))))
    assert engine.run_when(repairs.run_again(Run.objects.get(pk=parent)))["status"] == "succeeded"
    assert (in_bulk("retry").done, len(fake_http.requests)) == (0, 2)


def test_a_credential_typed_into_a_call_is_hidden_in_the_child_too(engine):
    _, child = call_once(engine, transform("note"), input={"password": "open-sesame-42"})
    assert [each.value for each in credentials_of({"run_id": child})] == ["open-sesame-42"]
