import html
import re

import pytest

from automate.web import backtest
from automate.workflows.drafts import import_data
from tests.support.workflows import filter_step, workflow


def over(limit):
    return workflow(filter_step("big", "{{ trigger.total }}", "greater_than", limit))


def next_slice(page):
    return html.unescape(re.search(r'hx-post="(.*?)"', page)[1])


@pytest.fixture
def first_slice(engine, owner, monkeypatch):
    monkeypatch.setattr(backtest, "SLICE_SECONDS", 0)
    for total in (400, 900, 450):
        engine.run(over(500), {"total": total})
    import_data(over(300))
    return owner.post("/workflows/test/backtest/").text


def test_slices_add_up_and_leave_out_runs_that_came_meanwhile(engine, owner, first_slice):
    assert 'max="3" value="1"' in first_slice
    owner.post("/workflows/test/start/", {"payload": '{"total": 1}'})
    second = owner.post(next_slice(first_slice)).text
    last = owner.post(next_slice(second)).text
    assert "2 of 3 runs would change" in last
    assert [page.count("<details") for page in (first_slice, second, last)] == [1, 0, 1]


def test_an_edit_midway_ends_it(owner, first_slice):
    import_data(over(200))
    assert "edited meanwhile" in owner.post(next_slice(first_slice)).text
