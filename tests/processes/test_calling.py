import json
import threading

import requests

from tests.support.calling import call, called
from tests.support.workflows import action, post, workflow


def test_a_crash_between_the_parents_commit_and_the_childs_end_starts_no_second_child(site, fake_http):
    look = fake_http.reply("/look", json={"n": 2}, hold=(go := threading.Event()))
    write = post("write", fake_http.reply("/write"))
    child = called(write, action("look", "http.http_request", {"url": look}, ["write"]), output="{{ steps.look }}")
    parent = workflow(call("ask"), post("after", fake_http.reply("/after"), "{{ steps.ask }}", ["ask"]))
    files = site.write(parent, "parent.json"), site.write(child, "child.json")
    hook = json.loads(site.command("import", *files, "--activate").stdout.splitlines()[0])["webhook_path"]
    server = site.serve()
    run_id = requests.post(site.url + hook, json={}).json()["run"]
    fake_http.wait_for("/look")
    server.kill()
    go.set()
    server = site.serve()

    run = site.run_when(run_id)
    assert run["status"] == "succeeded"
    assert site.run_when(run["steps"]["ask"]["run"])["parent"] == run_id
    assert (len(fake_http.to("/write")), [request.json for request in fake_http.to("/after")]) == (1, [{"n": 2}])

    # The command finishes its child, with the server and without.
    for _ in range(2):
        assert json.loads(site.command("run", files[0]).stdout)["steps"]["ask"]["output"] == {"n": 2}
        server.kill()
    assert len(fake_http.to("/write")) == 3
