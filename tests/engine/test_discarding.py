import json
import re

import pytest
import requests

from automate.core.errors import InvalidInput
from automate.engine.repair import cancel, resume, retry
from automate.models import LedgerEntry, Run, SavedFile
from tests.support.browser import sign_in
from tests.support.fake_http import Reply
from tests.support.live import open_socket, watch
from tests.support.workflows import delay, filter_step, post, transform, workflow

SECRET = "hunter2-very-private"


def handling_a_secret(fake_http, *more):
    url = fake_http.reply("/token", json={"token": SECRET})
    return workflow(post("login", url, settings={"discard_output": True, "save_to_file": "raw"}), *more)


def test_discarded_output_is_usable_but_in_no_byte_that_is_stored_logged_or_pushed(site, fake_http):
    echo = fake_http.script("/echo", lambda request: Reply(json=request.json))
    refuse = fake_http.script("/refuse", lambda request: Reply(503, json=request.json))
    token = "{{ steps.copy.token }}"
    definition = handling_a_secret(
        fake_http,
        transform("copy", {"token": "{{ step1.token }}"}, ["login"]),
        delay("wait", "50ms", ["copy"]),
        filter_step("check", token, "not_equals", "x", ["wait"]),
        post("use", echo, {"token": token, "order": "{{ trigger.id }}"}, ["check"]),
        post("each", echo, "{{ item }}", ["check"], for_each=[token]),
        post("fail", refuse, [token], ["check"], settings={"retry": {}, "continue_on_error": True}),
        transform("why", "{{ errors.fail.body }}", ["fail"]),
        transform("sum", "{{ steps.copy.token | plus: 1 }}", ["why"]),
    )
    server = site.serve()
    site.add_user("owner")
    hook, pushed = site.activate("secret", definition), ""
    with open_socket(site, sign_in(site, "owner").cookies["sessionid"], site.url) as socket:
        run_id = requests.post(hook, json={"id": 7}).json()["run"]
        watch(socket, "run", str(run_id))
        while not re.search(r"data-run-status>[^>]*status-failed", pushed):
            pushed += socket.recv(30)
    run = site.run_when(run_id)

    assert {"token": SECRET, "order": 7} in [request.json for request in fake_http.to("/echo")]
    assert run["steps"]["use"]["input"]["json"] == {"token": "[discarded]", "order": 7}
    assert run["steps"]["login"]["output"] == run["steps"]["sum"]["error"]["message"] == "[discarded]"
    assert run["steps"]["check"]["output"] == {"passed": True, "rules": "[discarded]"}
    site.command("backup", site.data / "backup")
    stored = b"".join(path.read_bytes() for path in site.data.iterdir() if path.is_file())
    assert b"/echo" in stored
    assert SECRET.encode() not in stored + (server.output + pushed + json.dumps(run)).encode()


@pytest.mark.parametrize("cancelled", [False, True])
def test_even_its_encrypted_form_is_gone_when_the_run_ends(engine, fake_http, cancelled):
    run_id = engine.start(handling_a_secret(fake_http, delay("wait", "1d", ["login"])))
    engine.run_when(run_id, "waiting")
    assert (LedgerEntry.objects.exclude(sealed="").count(), SavedFile.objects.count()) == (1, 1)
    cancel.cancel([run_id]) if cancelled else resume.resume(Run.objects.get(), "wait")
    engine.run_when(run_id)
    assert (LedgerEntry.objects.exclude(sealed="").count(), SavedFile.objects.count()) == (0, 0)


def test_a_retry_that_needs_it_says_why_it_cannot(engine, fake_http):
    engine.run(handling_a_secret(fake_http, post("use", fake_http.url("/404"), "{{ steps.login.token }}", ["login"])))
    with pytest.raises(InvalidInput, match="'use' needs the output of 'login', which was discarded"):
        retry.retry(Run.objects.get())
    assert Run.objects.get().status == "failed"


def test_a_retry_that_does_not_need_it_goes_on(engine, fake_http):
    url = fake_http.script("/flaky", Reply(500), Reply(200))
    run = engine.run(handling_a_secret(fake_http, post("other", url, after=["login"])))
    retry.retry(Run.objects.get())
    assert engine.run_when(run["id"])["status"] == "succeeded"
