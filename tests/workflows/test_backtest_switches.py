import pytest

from automate.workflows.backtest import backtest
from automate.workflows.drafts import import_data
from tests.support.workflows import switch, transform, workflow


def routed(cases, followed="red", **options):
    return workflow(switch("sw", "{{ trigger.c }}", cases, **options), transform("next", after=[f"sw.{followed}"]))


def test_a_backtest_says_what_a_switch_matched_and_would_match(engine):
    engine.run(routed({"red": "r", "green": "g"}), {"c": "r"})
    [run] = backtest(import_data(routed({"red": "x", "green": "g"})))["runs"]
    assert [(step.key, step.change) for step in run["steps"]] == [("sw", "switches"), ("next", "skipped")]
    assert run["steps"][0].detail == "It matched red, and would match no case."


@pytest.mark.parametrize(
    ("cases", "followed"), [({"rose": "r", "green": "g"}, "rose"), ({"green": "g", "red": "r"}, "red")]
)
def test_a_renamed_or_moved_case_that_leads_the_same_way_is_no_change(engine, cases, followed):
    engine.run(routed({"red": "r", "green": "g"}, every_match=True), {"c": "rg"})
    result = backtest(import_data(routed(cases, followed, every_match=True)))
    assert (result["compared"], result["changed"]) == (1, 0)
