"""An edit never lets a step run for more events without asking, and cutting and pasting changes nothing."""

import pytest

from tests.support.workflows import approval, delay, filter_step, transform

BIG = filter_step("big", "{{ trigger.big }}")
NEW = filter_step("new", "{{ trigger.new }}")
BRANCHES = [BIG, transform("yes", after=["big"]), transform("no", after=["big.no"]), transform("end", after=["yes"])]
YES = "“yes” runs only when big is Yes. It would run for every event."
NO = "“no” runs only when big is No. It would run for every event."


def effects(response):
    assert response.status_code in (200, 409)
    return response.json().get("question", {}).get("effects", [])


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("remove", {"steps": [1]}, [YES, NO]),
        ("remove", {"steps": [1, 3]}, [YES]),
        ("remove", {"steps": [1, 2, 3]}, ["“end” runs only when big is Yes. It would run for every event."]),
        ("change_step", {"step": 1, "choice": "tables.add_row"}, [YES, NO]),
        ("add", {"key": "big", "choice": "logic.transform"}, [YES, NO]),
        ("unlink", {"source": 1, "target": 3, "output": "no"}, [NO]),
        ("unlink", {"source": 2, "target": 4}, ["“end” runs only when big is Yes. It would run for every event."]),
    ],
)
def test_an_edit_that_takes_a_condition_away_is_made_only_once_confirmed(editor_of, name, arguments, expected):
    editor = editor_of(*BRANCHES)
    before = editor.steps
    assert (effects(editor.edit(name, **arguments)), editor.steps) == (expected, before)
    assert editor.edit(name, confirmed=expected, **arguments).json()["changed"]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (
            [BIG, NEW, transform("j", after=["big", "new"])],
            "big is Yes and new is Yes. It would run whenever new is Yes",
        ),
        ([BIG, NEW, transform("j", after=["big", "new.no"], join="any")], "either big is Yes or new is No. It would"),
        ([approval("ask"), transform("j", after=["ask"])], "ask has been decided. It would run for every event"),
    ],
)
def test_joins_and_approvals_are_conditions_too(editor_of, steps, expected):
    [effect] = effects(editor_of(*steps).edit("remove", steps=[1]))
    assert effect.startswith(f"“j” runs only when {expected}")


def test_an_answer_covers_only_what_was_asked(editor_of):
    assert effects(editor_of(*BRANCHES).edit("remove", confirmed=[YES], steps=[1])) == [YES, NO]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("remove", {"steps": [2]}),
        ("remove", {"steps": [1, 2, 3, 4]}),
        ("remove", {"steps": [6]}),
        ("unlink", {"source": 5, "target": 6}),
        ("change_step", {"step": 2, "choice": "logic.filter"}),
        ("add", {"choice": "logic.filter", "source": 1, "target": 2}),
    ],
)
def test_other_edits_ask_nothing(editor_of, name, arguments):
    merge = transform("merge", after=["end", "no"], join="any")
    editor = editor_of(*BRANCHES, merge, delay("wait", "1m", after=["merge"]), transform("last", after=["wait"]))
    assert editor.edit(name, **arguments).json()["changed"]


def test_the_step_after_a_deleted_join_joins_in_the_same_way(editor_of):
    editor = editor_of(BIG, NEW, transform("j", after=["big", "new"], join="any"), transform("last", after=["j"]))
    assert editor.edit("remove", steps=[3]).json()["changed"]
    assert (editor.steps["last"].depends_on, editor.steps["last"].join) == (["big", "new"], "any")


@pytest.mark.parametrize("cut", [[2], [2, 3], [2, 4], [2, 5]])
def test_cut_and_paste_restores_the_links_into_and_out_of_the_steps(editor_of, cut):
    editor = editor_of(
        transform("first"),
        BIG | {"depends_on": ["first"]},
        transform("yes", {"password": "typed"}, after=["big"]),
        transform("no", "{{ step2.passed }}", after=["big.no"]),
        transform("merge", after=["yes", "no"], join="any"),
        transform("last", after=["merge"]),
    )
    before, text = editor.steps, editor.copy(*cut)
    editor.insist("remove", steps=cut)
    assert editor.edit("paste", text=text).json()["steps"] == cut
    assert editor.steps == before
    editor.edit("paste", text=text)
    assert (len(editor.steps), editor.steps | before) == (len(before) + len(cut), editor.steps)


def test_pasting_back_follows_renames_and_keeps_links_made_since(editor_of):
    editor = editor_of(transform("first"), BIG | {"depends_on": ["first"]}, *BRANCHES[1:3])
    text = editor.copy(2)
    editor.insist("remove", steps=[2])
    editor.edit("rename", step=1, key="start")
    editor.edit("unlink", source=1, target=4)
    editor.edit("add", choice="logic.delay", key="big")
    assert "left so: no." in editor.edit("paste", text=text).json()["message"]
    links = {key: step.depends_on for key, step in editor.steps.items()}
    assert links == {"start": [], "big_2": ["start"], "yes": ["big_2"], "no": [], "big": []}
