import pytest
from jsonschema import Draft202012Validator

from automate.workflows.files import parse_file
from automate.workflows.schema import workflow_schema
from tests.support.site import ROOT
from tests.support.workflows import action, filter_step, transform, workflow

FILES = [
    path
    for folder in ("tests/examples", "tests/benchmarks/workflows", "automate/gallery")
    for path in (ROOT / folder).glob("*.yaml")
]


@pytest.fixture
def validator(db):
    schema = workflow_schema()
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_every_shipped_workflow_fits_the_schema(validator):
    assert FILES
    for path in FILES:
        validator.validate(parse_file(path.name, path.read_bytes()))


def test_the_schema_catches_what_people_mistype(validator):
    mistakes = [
        transform("a", depend_on=[]),
        action("a", "tables.add_rows", {}),
        action("a", "http.http_request", {"url": "x", "header": {}}),
        action("a", "http.http_request", {"method": "GET"}),
        filter_step("a", "{{ trigger.x }}", "bigger"),
    ]
    assert [validator.is_valid(workflow(step)) for step in mistakes] == [False] * len(mistakes)
    assert validator.is_valid(workflow(action("a", "http.http_request", {"url": "x", "method": "{{ trigger.m }}"})))
