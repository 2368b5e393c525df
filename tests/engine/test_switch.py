import pytest

from automate.core.errors import InvalidInput
from automate.core.reading import read_definition
from automate.workflows.running import start_run
from automate.workflows.validation import find_problems
from tests.history.repairing import broken, on_newest
from tests.support.engine import statuses
from tests.support.history import published
from tests.support.workflows import switch, transform, workflow

COLOURS = {"Red": "r", "green": "g", "blue": "b"}


def routed(**options):
    ways = [transform(f"on_{name}", after=[f"colour.{name}"]) for name in ("red", "green", "blue", "other")]
    return workflow(switch("colour", "{{ trigger.c }}", COLOURS, **options), *ways)


@pytest.mark.parametrize(
    ("letters", "every_match", "matched", "ways"),
    [
        ("g", False, ["green"], ["green"]),
        ("br", False, ["Red"], ["red"]),
        ("br", True, ["Red", "blue"], ["red", "blue"]),
        ("x", True, [], ["other"]),
    ],
)
@pytest.mark.parametrize("simulate", [False, True])
def test_the_first_case_that_passes_leads_on_or_all_of_them(engine, letters, every_match, matched, ways, simulate):
    run = engine.run(routed(every_match=every_match), {"c": letters}, simulate)
    assert (run["status"], run["steps"]["colour"]["output"]) == ("succeeded", {"matched": matched})
    ran = [key for key, status in statuses(run).items() if status == "succeeded"]
    assert ran == ["colour", *(f"on_{way}" for way in ways)]


def test_a_skipped_step_says_what_matched(engine):
    assert engine.run(routed(), {"c": "g"})["steps"]["on_red"]["reason"] == "The switch 'colour' matched green."


def test_a_switch_on_discarded_data_shows_only_what_matched(engine):
    secret = transform("secret", "g-4711", settings={"discard_output": True})
    run = engine.run(workflow(secret, switch("colour", "{{ steps.secret }}", COLOURS, ["secret"])))
    assert (run["steps"]["colour"]["output"], "4711" in str(run["steps"]["colour"])) == ({"matched": ["green"]}, False)


@pytest.mark.parametrize(
    ("cases", "after", "words"),
    [
        (COLOURS, ["colour.pink"], "It has colour.red, colour.green, colour.blue, colour.other, colour.error."),
        (COLOURS, ["colour"], "names no output"),
        (COLOURS, ["colour.red", "colour.blue"], "can never run"),
        ({"a": "x", "A": "y"}, ["colour.a"], "already has an output called 'A'"),
        ({"other": "x"}, ["colour.other"], "already has an output"),
        ({}, ["colour.other"], "1 to 50 cases"),
    ],
)
def test_bad_cases_and_links_are_named_before_a_run(db, cases, after, words):
    definition = read_definition(workflow(switch("colour", "{{ trigger.c }}", cases), transform("next", after=after)))
    [problem] = find_problems(definition)
    assert words in problem.message


def test_a_retry_is_refused_if_the_case_that_matched_is_gone(engine):
    steps = switch("colour", "{{ trigger.c }}", COLOURS), broken(["colour.red"])
    engine.run_when(start_run(published(workflow(*steps)), {"c": "r"}))
    with pytest.raises(InvalidInput, match="went on by 'red'"):
        on_newest(engine, switch("colour", "{{ trigger.c }}", {"crimson": "r"}), broken(["colour.crimson"]))
