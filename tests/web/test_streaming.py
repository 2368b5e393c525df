"""Large runs and lists of runs are sent a piece at a time, in the same shape as small ones."""

import json

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from automate.core import jsonstream, jsontext
from tests.support.site import PASSWORD
from tests.support.workflows import action, approval, transform, workflow

VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
    max_leaves=8,
)


def lazy(value, levels):
    if levels and isinstance(value, dict):
        return jsonstream.Members((name, lazy(each, levels - 1)) for name, each in value.items())
    return (lazy(each, levels - 1) for each in value) if levels and isinstance(value, list) else value


@given(VALUES, st.integers(0, 3), st.sampled_from([None, 2]))
def test_the_parts_make_the_same_text_as_writing_it_whole(value, levels, indent):
    assert "".join(jsonstream.parts(lazy(value, levels), indent)) == jsontext.dumps(value, indent)
    assert jsonstream.whole(lazy(value, levels)) == value


@pytest.fixture(scope="module")
def read(served):
    served.command("user", "streaming-viewer", "--role", "viewer", stdin=PASSWORD)
    tokens = {"owner": served.token, "viewer": served.command("token", "--user", "streaming-viewer").stdout.strip()}

    def get(path, role="owner"):
        response = requests.get(f"{served.url}/api/v1{path}", headers={"Authorization": f"Bearer {tokens[role]}"})
        assert response.headers["Transfer-Encoding"] == "chunked"
        return response.json()

    return get


def test_a_large_run_is_streamed_whole_and_a_viewer_reads_no_secret_in_it(served, read, fake_http):
    config = {"url": fake_http.reply("/"), "headers": {"X-Shop-Key": "sesame"}, "method": "POST"}
    config["json"] = {"link": "{{ run.approval_url }}", "text": "{{ trigger.text }}"}
    each = action("each", "http.http_request", config, for_each="{{ trigger.items }}")
    served.api(
        "PUT", "/workflows/streamed", workflow(each, approval("ask", after=["each"]), transform("z", after=["ask"]))
    )
    payload = {"text": "x" * 300_000, "items": list(range(12))}
    run_id = served.run_when(served.api("POST", "/workflows/streamed/runs", {"payload": payload})["id"], "waiting")[
        "id"
    ]

    steps = read(f"/runs/{run_id}")["steps"]
    assert [step["status"] for step in steps.values()] == ["succeeded", "waiting", "queued"]
    assert [(item["index"], item["input"]["json"]) for item in steps["each"]["items"]] == [
        (index, request.json) for index, request in enumerate(fake_http.requests)
    ]
    seen = json.dumps(read(f"/runs/{run_id}", "viewer"))
    assert seen.count('"X-Shop-Key": "[hidden]"') == 12
    assert fake_http.requests[0].json["link"].rpartition(".")[2] not in seen


def test_a_list_of_large_events_is_streamed_newest_first(served, read):
    hook = served.activate("streamed-list", workflow(transform("a")))
    events = [{"n": n, "text": "x" * 900_000} for n in range(5)]
    for event in events:
        requests.post(hook, json=event)
    listed = read("/runs?workflow=streamed-list")
    assert ([run["trigger"] for run in listed["items"]], listed["count"]) == (events[::-1], 5)
