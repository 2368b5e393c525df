"""Half a surrogate pair, as JavaScript leaves when it cuts text inside an emoji, blocks nothing."""

import json

from automate.triggers.polls.polling import check_now
from tests.support.triggers import Listing, live, payloads
from tests.support.workflows import transform, workflow

CUT, MENDED = "Great \ud83d", "Great \ufffd"


def test_a_polled_item_is_taken_once(transactional_db, fake_http):
    source = Listing(fake_http, ids=[1])
    flow = live(source.trigger())
    source.add(CUT)
    assert [check_now(flow).new for _ in range(2)] == [1, 0]
    assert payloads() == [{"id": MENDED}]


def test_the_api_takes_it(served):
    served.api("PUT", "/workflows/halves", workflow(transform("a", {CUT: "{{ trigger.text }}"})))
    started = served.api("POST", "/workflows/halves/runs", {"payload": {"text": CUT}})
    assert served.run_when(started["id"])["steps"]["a"]["output"] == {MENDED: MENDED}


def test_a_file_and_its_payload_can_be_run(site):
    fields = {CUT: "{{ trigger.text | parse_json }}", "n": "{{ trigger.n }}"}
    file = site.write(workflow(transform("a", fields)), "workflow.yaml")
    payload = site.write(f'{{"text": {json.dumps(json.dumps(CUT))}, "n": 12345678901234567.89}}', "payload.json")
    run = json.loads(site.command("run", file, "--payload", payload).stdout, parse_float=str)
    assert run["steps"]["a"]["output"] == {MENDED: MENDED, "n": "12345678901234567.89"}
