"""A decimal that a float cannot hold, on each way in and out."""

from decimal import Decimal

import pytest
import requests

from automate.core import jsontext, yamltext
from tests.support.templates import render
from tests.support.waiting import eventually
from tests.support.workflows import action, delay, post, transform, workflow

LONG = "12345678901234567.89"
AS_JSON = {"Content-Type": "application/json"}


def api(site, method, path, body=None):
    headers = {"Authorization": f"Bearer {site.token}"} | AS_JSON
    return requests.request(method, f"{site.url}/api/v1{path}", data=body, headers=headers)


def test_it_passes_from_a_webhook_through_a_delay_and_a_table_to_every_way_out(served, fake_http):
    fake_http.reply("/json", body='{"rate": 0.123456789012345678901}', headers=AS_JSON)
    form = {"method": "POST", "url": fake_http.url("/form?a={{ trigger.a }}"), "form": {"a": "{{ trigger.a }}"}}
    steps = [
        delay("wait", "1s"),
        action("add", "tables.add_row", {"table": "long", "values": {"a": "{{ trigger.a }}"}}, ["wait"]),
        action("find", "tables.find_rows", {"table": "long", "match": {"a": LONG}}, ["add"]),
        post("json", fake_http.reply("/rows", json={}), {"a": "{{ steps.find.rows[0].a }}"}, ["find"]),
        action("form", "http.http_request", form, ["json"]),
        post("rate", fake_http.url("/json"), '{"a": {{ trigger.a }}}', ["form"]),
    ]
    fake_http.reply("/form")
    reply = {"a": "{{ trigger.a }}", "rate": "{{ steps.rate.rate }}"}
    hook = served.activate("long-out", workflow(*steps, trigger={"connector": "webhook", "config": {"reply": reply}}))
    answer = requests.post(hook, f'{{"a": {LONG}}}', headers=AS_JSON)
    assert answer.text == f'{{"a":{LONG},"rate":0.123456789012345678901}}'
    assert [fake_http.to(path)[0].body.decode() for path in ("/rows", "/json")] == [f'{{"a":{LONG}}}'] * 2
    assert fake_http.to("/form")[0].query == fake_http.to("/form")[0].form == {"a": [LONG]}
    assert f'"a":{LONG}' in api(served, "GET", "/tables/long/rows").text


def test_a_batch_keeps_it(served, fake_http):
    send = post("send", fake_http.reply("/sum"), {"sum": "{{ trigger.records | sum: 'a' }}"})
    hook = served.activate("long-batch", workflow(send, trigger={"connector": "webhook", "batch": {"count": 2}}))
    for number in (LONG, "0.02"):
        requests.post(hook, f'{{"a": {number}}}', headers=AS_JSON)
    assert eventually(lambda: fake_http.to("/sum"))[0].body == b'{"sum":12345678901234567.91}'


def test_a_workflow_keeps_it_through_the_api_and_publishing(served):
    written = jsontext.dumps(workflow(transform("a", {"own": jsontext.parse(LONG), "given": "{{ trigger.a }}"})))
    assert f'"own":{LONG}' in api(served, "PUT", "/workflows/long-api", written).text
    served.api("POST", "/workflows/long-api/activate")
    started = api(served, "POST", "/workflows/long-api/runs", f'{{"payload": {{"a": {LONG}1}}}}').json()
    served.run_when(started["id"])
    output = api(served, "GET", f"/runs/{started['id']}").json(parse_float=Decimal)["steps"]["a"]["output"]
    assert output == {"own": Decimal(LONG), "given": Decimal(f"{LONG}1")}


def test_a_yaml_file_keeps_it():
    source = f"a: {LONG}\nb: .100000000000000000001\nc: 1.5\n"
    assert yamltext.dumps(yamltext.parse(source.encode())) == source.replace(" .1", " 0.1")


@pytest.mark.parametrize(
    ("template", "result"),
    [
        ("Pay {{ a }}", f'"Pay {LONG}"'),
        ("{{ a | plus: 0.02 }}", "12345678901234567.91"),
        ("{{ a | divided_by: 7 }}", "1763668414462081.127143"),
        ("{{ a | round: 1 }}", "12345678901234567.9"),
        ("{{ 1 | divided_by: 3 }}", "0.3333333333333333"),
        (f"{{{{ {LONG} }}}}", LONG),
        (f"{{{{ '[{LONG}]' | parse_json }}}}", f"[{LONG}]"),
        ("{{ a | concat: b | uniq | sort }}", f"[12345678901234567.88,{LONG}]"),
        (f"{{% if a == b or a <= b or a != '{LONG}' %}}wrong{{% else %}}right{{% endif %}}", '"right"'),
    ],
)
def test_expressions_use_every_digit(template, result):
    a, b = jsontext.parse(f"[{LONG}, 12345678901234567.88]")
    assert jsontext.dumps(render(template, a=a, b=b)) == result
