import pytest
from django.core.signing import Signer

from automate.core.editing import clipboard
from automate.core.editing.draft import Draft
from automate.core.editing.steps import rename
from automate.core.links import Target
from automate.core.reading import read_definition
from automate.engine.links import hide_secrets, token_for
from automate.workflows.validation import find_problems
from tests.support.workflows import approval, callback, delay, transform, workflow

pytestmark = pytest.mark.django_db


def problems(*steps, **options):
    return " ".join(problem.message for problem in find_problems(read_definition(workflow(*steps, **options))))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{ run.approval_url }}", "write links.a or links.b in place of run.approval_url"),
        ("{{ links.bak }}", "Did you mean"),
        ("{{ links.nap }}", "'nap' has no link"),
        ("{{ links }}", "Name the step"),
        ("{{ links[trigger.name] }}", "Name the step"),
    ],
)
def test_a_link_that_cannot_be_made_is_a_problem_in_a_step_and_in_a_reply(text, expected):
    waits = approval("a"), approval("b"), callback("back"), delay("nap", "1s")
    assert expected in problems(transform("tell", text), *waits)
    assert expected in problems(*waits, trigger={"connector": "webhook", "config": {"reply": text}})


def test_any_step_may_send_a_link_and_a_callback_is_no_second_approval():
    tell = transform("tell", "{{ links.back }} {{ links.1 }} {{ run.approval_url }}")
    assert not problems(tell, approval("1"), callback("back", "1h", after=["tell"]))


def test_a_callback_is_checked_before_a_run():
    assert "soon" in problems(callback("back", "soon"))
    assert "not both" in problems(callback("back") | {"config": {"callback": {}, "approval": {}}})
    trigger = {"connector": "webhook", "config": {"reply": "{{ links.back }}", "split": "{{ trigger }}"}}
    assert "not with split" in problems(callback("back"), trigger=trigger)


def test_a_link_follows_its_step_when_that_is_renamed_or_copied():
    draft = Draft(read_definition(workflow(transform("tell", "{{ links.back }}"), callback("back"))), 3)
    assert rename(draft, 2, "done").definition.steps[0].config["fields"] == "{{ links.done }}"
    tell, back = clipboard.duplicate(draft, [1, 2]).definition.steps[2:]
    assert (tell.config["fields"], back.key != "back") == (f"{{{{ links.{back.key} }}}}", True)


def test_an_approvals_token_is_what_was_sent_before_links_had_names():
    sent = Signer(salt="automate.approval 1700000000", sep=".").sign("apv_7-2-5")
    assert token_for(7, 1_700_000_000.5, Target("approval", (2, 5))) == sent


def test_each_pass_has_a_token_of_its_own_and_it_is_hidden_too():
    tokens = [token_for(7, 0, Target("callback", (2,)), path) for path in ("", "3", "3/7")]
    assert len({token.partition(".")[2] for token in tokens}) == 3
    assert list(map(hide_secrets, tokens)) == ["cbk_7-2.[hidden]", "cbk_7-2_3.[hidden]", "cbk_7-2_3-7.[hidden]"]
