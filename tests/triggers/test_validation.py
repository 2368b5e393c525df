import pytest

from automate.core.reading import read_definition
from automate.workflows.validation import find_problems
from tests.support.triggers import hook
from tests.support.workflows import transform, workflow


def schedule(**config):
    return {"connector": "schedule", "config": config}


@pytest.mark.parametrize(
    ("trigger", "field", "words"),
    [
        (schedule(), "cron", "Say when"),
        (schedule(cron="0 9 * * *", every="1h"), "every", "not both"),
        (schedule(cron="0 25 * * *"), "cron", "bad hour"),
        (schedule(cron="every day"), "cron", "wrong number of fields"),
        (schedule(every="soon"), "every", "as a duration"),
        (schedule(every=0), "every", "at least 1s"),
        (schedule(every="1h") | {"batch": {"count": 2}}, "batch", "polling or webhook"),
        (hook(methods=["FETCH"]), "methods", "must be among"),
        (hook(dedupe_key="id"), "dedupe_key", "with its braces"),
        (hook(dedupe_key="{{ id }}"), "dedupe_key", "Unknown name 'id'"),
        (hook(split="{{ trigger | nope }}"), "split", "nope"),
        (hook(reply="{{ steps.other }}"), "reply", "does not exist"),
        (hook(reply="{{ steps.secret }}"), "reply", "discarded"),
        (hook({"count": 2}, reply="{{ step1 }}"), "reply", "not with split or batch"),
        (hook(handshake={"reply": "ok"}), "handshake.when", "required"),
        (
            hook(handshake={"when": [{"field": "type", "check": "exists"}], "reply": "ok"}),
            "handshake.when",
            "expression",
        ),
        (hook({"cuont": 2}), "batch", "'count'"),
        (hook({"count": 0}), "batch.count", "at least 1"),
        (hook({"max_wait": "later"}), "batch.max_wait", "as a duration"),
        (hook({"cron": "0 0 31 2 *"}), "batch.cron", "day"),
        (hook({"when": "yes"}), "batch.when", "list of at least one rule"),
        (hook({"group_by": "{{ steps.note }}"}), "batch.group_by", "Unknown name"),
        ({"connector": "http", "config": {"url": "{{ trigger.url }}"}}, "url", "takes no expression"),
        ({"connector": "http", "config": {"url": "https://example.com", "hold_over": 0}}, "hold_over", "at least 1"),
    ],
)
def test_a_triggers_faults_are_named(trigger, field, words):
    steps = [transform("note"), transform("secret", settings={"discard_output": True})]
    [problem] = find_problems(read_definition(workflow(*steps, trigger=trigger)))
    assert (problem.step, problem.field) == ("", field)
    assert words in problem.message
