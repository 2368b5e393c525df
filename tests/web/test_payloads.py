"""An empty payload is a payload, and never stands for the sample."""

import json

import pytest
from django.core.management import call_command

from automate.models import ApiToken, Event, Run
from automate.workflows.drafts import import_data
from tests.support.history import published
from tests.support.workflows import transform, workflow

SAMPLE = {"customer": "Sample"}
ECHO = workflow(transform("echo", {"got": "{{ trigger | json }}"}), trigger={"connector": "webhook", "sample": SAMPLE})
EMPTY = ["null", "false", "0", '""', "[]", "{}"]


def echoed(engine):
    return engine.run_when(Run.objects.first().pk)["steps"]["echo"]["output"]["got"]


def start(client, body):
    headers = {"Authorization": f"Bearer {ApiToken.issue(None)}"}
    assert client.post("/api/v1/workflows/test/runs", body, content_type="application/json", headers=headers).json()[
        "id"
    ]


@pytest.mark.parametrize("text", EMPTY)
def test_it_reaches_the_steps_by_every_way_of_starting_a_run(engine, owner, client, text):
    published(ECHO)
    for way in (
        lambda: start(client, f'{{"payload": {text}}}'),
        lambda: owner.post("/workflows/test/start/", {"payload": text, "mode": "live"}),
        lambda: owner.post("/workflows/test/run/", {"payload": text}),
        lambda: owner.post(f"/runs/{Run.objects.first().pk}/again/"),
        lambda: owner.post("/workflows/test/steps/1/test/"),
    ):
        before = Run.objects.count()
        way()
        assert (Run.objects.count(), echoed(engine)) == (before + 1, text)
    assert "0 of 4 runs would change" in " ".join(owner.post("/workflows/test/backtest/").text.split())


@pytest.mark.parametrize("text", EMPTY[1:])
def test_it_can_be_the_sample(engine, owner, client, text):
    published(ECHO)
    start(client, f'{{"payload": {text}}}')
    owner.post(f"/runs/{Run.objects.get().pk}/sample/")
    start(client, {"draft": True})
    assert (Run.objects.count(), echoed(engine)) == (2, text)


@pytest.mark.parametrize("text", EMPTY)
def test_it_reaches_the_steps_of_a_file_that_is_run(transactional_db, text, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    (file := tmp_path / "echo.yaml").write_text(json.dumps(ECHO))
    (payload := tmp_path / "payload.json").write_text(text)
    call_command("run", str(file), payload=str(payload))
    assert json.loads(capsys.readouterr().out)["steps"]["echo"]["output"] == {"got": text}


def test_null_is_refused_as_a_sample_and_the_present_one_stays(owner, client):
    import_data(ECHO)
    start(client, {"payload": None})
    assert "cannot be a sample" in owner.post(f"/runs/{Run.objects.get().pk}/sample/").text
    start(client, {})
    assert list(Event.objects.order_by("run_id").values_list("payload", flat=True)) == [None, SAMPLE]
