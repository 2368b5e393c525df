"""Nothing succeeds on a file's name and size in place of its content."""

import pytest

from automate.core.expressions.filters import FILTERS
from automate.workflows.connections import save_connection
from tests.support.templates import refusal, render
from tests.support.workflows import action, filter_step, workflow

FILE = {"file": "0" * 32, "name": "a.pdf", "size": 3, "content_type": "application/pdf"}
REFUSED = "“a.pdf” is a file"


@pytest.mark.parametrize("value", [FILE, [FILE]])
def test_no_filter_gives_text_made_of_a_files_fields(value):
    for name in FILTERS.keys() - {"json", "table", "csv"}:
        for arguments in ("", ": '.+'", ": 1", ": 'x', 'y'"):
            try:
                result = render(f"{{{{ file | {name}{arguments} }}}}", file=value)
            except Exception:
                continue
            assert not isinstance(result, str) or result == "x", name


@pytest.mark.parametrize(
    "template",
    [
        "{{ file | base64_encode }}",
        "{{ files | sha256 }}",
        "{{ file | regex_extract_all: '.' }}",
        "{{ file | parse_json }}",
        "{{ file | size }}",
        "{{ file | csv }}",
        "{{ files | join }}",
        "{{ 'a' | append: file }}",
        "Read this: {{ file }}",
        "{% capture text %}{{ files }}{% endcapture %}",
        "{% if file contains 'name' %}{% endif %}",
        "{% if file != 'text' %}{% endif %}",
    ],
)
def test_a_template_refuses_a_file_as_text(template):
    assert REFUSED in refusal(template, file=FILE, files=[FILE])


@pytest.mark.parametrize(
    ("template", "result"),
    [
        ("{{ file }}", FILE),
        ("{{ file.name }}: {{ file.size }}", "a.pdf: 3"),
        ("{{ file | json | parse_json }}", FILE),
        ("{{ absent | default: file | concat: files | where: 'name', 'a.pdf' | size }}", 2),
        ("{{ files | csv: 'name', header: false }}", "a.pdf\r\n"),
        ("{% for each in file %}{{ each.name }}{% endfor %}", "a.pdf"),
        ("{% if file != '' and file != nil and files contains file %}there{% endif %}", "there"),
    ],
)
def test_a_file_can_be_described_and_passed_on(template, result):
    assert render(template, file=FILE, files=[FILE]) == result


def test_a_step_that_is_given_a_file_for_text_fails_and_sends_nothing(engine, fake_http):
    save_connection("model", "llm", {"base_url": fake_http.url("/v1"), "api_key": "sk-test-key"})
    file, request = "{{ trigger.doc }}", {"method": "POST", "url": fake_http.reply("/")}
    places = {"form": {"a": file}, "query": {"a": [file]}, "headers": {"A": file}, "json": file, "body": [file]}
    steps = [action(name, "http.http_request", request | {name: value}) for name, value in places.items()]
    steps += [action("ask", "llm.ask", {"model": "m", "prompt": file}, connection="model")]
    for step in [*steps, filter_step("check", file, "not_contains", "virus")]:
        [entry] = engine.run(workflow(step), {"doc": FILE})["steps"].values()
        assert REFUSED in entry["error"]["message"], step["key"]
    assert fake_http.requests == []
