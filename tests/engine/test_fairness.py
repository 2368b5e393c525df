import threading

from automate.engine.db.sql import NewRun
from automate.engine.starting import enqueue
from automate.models import Run
from automate.models.transactions import writing
from automate.workflows.drafts import import_data
from automate.workflows.versions import publish
from tests.support.workflows import post, transform, workflow


def backlog(definition, count):
    version = publish(import_data(definition))
    with writing():
        enqueue([NewRun(version.workflow_id, version.pk, "webhook", "{}")] * count)


def test_a_hung_target_cannot_take_every_thread(engine, fake_http, monkeypatch):
    monkeypatch.setattr("automate.engine.runner.pool.MAX_THREADS", 20)
    gate = threading.Event()
    backlog(workflow(post("call", fake_http.reply("/hung", hold=gate)), name="Hung"), 100)
    fake_http.wait_for("/hung", count=15)
    assert engine.run(workflow(post("call", fake_http.reply("/fine"))))["status"] == "succeeded"
    assert len(fake_http.to("/hung")) < 20
    gate.set()


def test_runaway_templates_fail_on_their_own_while_other_runs_carry_on(engine):
    runaway = "{% for a in (1..9000) %}{% for b in (1..9000) %}{% endfor %}{% endfor %}"
    backlog(workflow(transform("spin", runaway), name="Runaway"), 60)
    assert engine.run(workflow(transform("fine")))["status"] == "succeeded"
    assert engine.run_when(Run.objects.last().pk)["steps"]["spin"]["error"]["kind"] == "mapping"
    assert Run.objects.filter(status="failed").count() < 20
