import json
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from automate.core import jsontext
from automate.core.errors import InvalidWorkflow
from automate.core.reading import read_definition
from automate.engine.children.inputs import Callee
from automate.models import Connection, ImportedConnector, Version
from automate.triggers.activation import deactivate, unfinished
from automate.workflows import calling, running
from automate.workflows.drafts import import_data
from automate.workflows.validation import find_connection_problems, find_problems
from automate.workflows.versions import snapshot
from tests.support.calling import active, call, called
from tests.support.workflows import action, post, transform, workflow

pytestmark = pytest.mark.django_db
INPUTS = [{"key": "n", "type": "number", "required": True}]


def messages(find, data):
    return " ".join(problem.message for problem in find(read_definition(data)))


def test_a_missing_or_inactive_child_blocks_activation_but_is_valid():
    parent = workflow(call("ask", "chidl"))
    assert messages(find_problems, parent) == ""
    deactivate(active(called()))
    with pytest.raises(InvalidWorkflow, match=r"There is no workflow 'chidl'\. Did you mean 'child'"):
        active(parent)
    with pytest.raises(InvalidWorkflow, match="'child' is not active"):
        active(workflow(call("ask")))


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({}, "'child' needs the input “n”."),
        ({"n": "many"}, "The input “n” of 'child' must be a number."),
        ("text", "The input of 'child' must be a set of names and values."),
        ({"n": "{{ trigger.n }}"}, ""),
        ("{{ trigger }}", ""),
    ],
)
def test_input_that_cannot_fit_is_named_before_a_run(given, problem):
    active(called(inputs=INPUTS))
    assert messages(find_connection_problems, workflow(call("ask", input=given))) == problem


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (called(transform("a"), output="{{ steps.b }}"), "steps.b reads a step that does not exist"),
        (called(output="{{ item }}"), "only exists"),
        (called(inputs=INPUTS * 2), "Two inputs are named “n”"),
        (called(inputs=[{"key": "n", "type": "colour"}]), "must be one of"),
        (workflow(call("ask", settings={"timeout": 5})), "timeout does not apply"),
    ],
)
def test_problems_in_the_trigger_and_the_step(data, problem):
    assert problem in messages(find_problems, data)


def test_a_step_must_discard_an_output_that_is_made_of_discarded_data():
    active(called(post("login", "https://a.example", settings={"discard_output": True}), output="{{ steps.login }}"))
    assert "must discard" in messages(find_connection_problems, workflow(call("ask")))
    assert messages(find_connection_problems, workflow(call("ask", wait=False))) == ""


def test_a_workflow_knows_its_callers_and_warns_of_them():
    child = active(called(inputs=INPUTS))
    active(workflow(call("ask", input={"n": 1}), name="Live"))
    import_data(draft := workflow(call("ask", input={"n": 1, "nn": 2}), name="Draft"))

    assert [(use.name, use.live) for use in calling.callers_of("child")] == [("Draft", False), ("Live", True)]
    assert [use.name for use in unfinished(child).callers] == ["Live"]
    assert messages(calling.call_warnings, draft) == "'child' has no input “nn”. Did you mean 'n'?"
    assert messages(calling.call_warnings, called(inputs=INPUTS)) == ""
    assert "Check that “Live”" in messages(calling.call_warnings, called(inputs=[{"key": "m"}]))
    assert "fail the calls of “Live”" in messages(calling.call_warnings, called(inputs=[INPUTS[0] | {"key": "m"}]))
    assert "cannot be called" in messages(calling.call_warnings, workflow(name="Child"))


def test_importing_warns_of_a_caller_unless_it_comes_along(tmp_path, capsys):
    active(called())
    active(workflow(call("ask")))
    child, parent = tmp_path / "child.json", tmp_path / "parent.json"
    child.write_text(json.dumps(called(inputs=INPUTS)))
    parent.write_text(json.dumps(workflow(call("ask", input={"n": 1}))))
    for files, is_warned in [([child], True), ([parent, child], False)]:
        call_command("import", *map(str, files))
        assert ("would fail the calls of “Test”" in capsys.readouterr().err) == is_warned


@pytest.mark.parametrize(
    ("kind", "given", "taken"),
    [
        ("number", 4, "4"),
        ("number", "4", "4"),
        ("number", "0.10000000000000001", "0.10000000000000001"),
        ("number", 2**70 + 1, str(2**70 + 1)),
        ("number", "", "null"),
        ("text", 4, '"4"'),
        ("boolean", "false", "false"),
        ("list", [4], "[4]"),
        ("object", {"a": 4}, '{"a":4}'),
    ],
)
def test_an_input_arrives_in_its_type_with_every_digit(kind, given, taken):
    callee = Callee(read_definition(called(inputs=[{"key": "n", "type": kind}])))
    assert jsontext.dumps(callee.check({"n": given})["n"]) == taken


def test_declared_inputs_make_the_sample():
    assert running.sample_payload(read_definition(called(inputs=INPUTS))) == {"n": 1}


def test_an_imported_connector_that_had_the_name_keeps_its_steps_and_connections():
    [name] = [name for _, name in MigrationLoader(None).disk_migrations if name.endswith("_child_runs")]
    ImportedConnector.objects.create(name="workflows")
    Connection.objects.create(name="cloud", connector="workflows")
    stored = import_data(workflow(action("list", "workflows.list", {}), transform("a")))
    version = snapshot(stored, stored.draft())

    import_module(f"automate.migrations.{name}").rename_imported_connector(apps, connection.schema_editor())
    assert ImportedConnector.objects.get().name == Connection.objects.get().connector == "workflows_api"
    assert [step.connector for step in stored.draft().steps] == ["workflows_api", ""]
    assert Version.objects.get(pk=version.pk).definition == stored.draft()
