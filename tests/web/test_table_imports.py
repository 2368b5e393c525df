"""Importing into a table that has rows, through its dialog."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from automate.engine.host import table_rows
from automate.models import Table
from tests.support.triggers import live

ADA, BO = {"id": 1, "name": "Ada", "age": 30, "note": "kept"}, {"id": 2, "name": "Bo", "age": 40, "note": "too"}
EDITED = "ID,name,age\n1,Ada,31\n3,Cy,50"
CY = {"id": "3", "name": "Cy", "age": "50"}


class Dialog:
    def __init__(self, client):
        self.client, self.address = client, f"/tables/{Table.objects.get().pk}/import/"

    def preview(self, text, **form):
        self.text, self.form = text, form
        return self._post("preview/")

    def confirm(self, **changes):
        self.form |= changes
        return self._post("")

    def _post(self, path):
        file = SimpleUploadedFile("rows.csv", self.text.encode())
        answer = self.client.post(self.address + path, self.form | {"file": file}).text
        self.form |= dict(re.findall(r'type="hidden" name="(\w+)" value="(\w+)"', answer))
        return " ".join(re.sub("<[^>]*>", " ", answer).split())


@pytest.fixture
def dialog(owner, db):
    for row in (ADA, BO):
        table_rows.add_row("people", row)
    return Dialog(owner)


def rows():
    return table_rows.find_rows("people", {})


def test_a_key_changes_a_row_in_place_and_keeps_its_types_and_other_columns(dialog):
    live({"connector": "tables", "event": "new_row", "config": {"table": "People"}}, name="Welcome")
    last_id = table_rows.last_row("people")[0]
    shown = dialog.preview(EDITED, key="id", replace="on")
    for words in ("1 added 1 changed 1 deleted 0 unchanged", "Ada 30 31 kept", "as they are: note", "starts Welcome"):
        assert words in shown
    assert rows() == [ADA, BO]
    dialog.confirm()
    assert rows() == [ADA | {"age": 31}, CY]
    assert [row for _, row, _ in table_rows.rows_after("people", last_id)] == [CY]
    assert table_rows.find_rows("people", {"age": 31}) == rows()[:1]


def test_a_key_without_replace_deletes_nothing(dialog):
    dialog.preview(EDITED, key="id")
    dialog.confirm()
    assert rows() == [ADA | {"age": 31}, BO, CY]


def test_without_a_key_rows_are_known_by_the_columns_that_both_have(dialog):
    assert "0 added 1 changed 0 deleted 1 unchanged" in dialog.preview("name,city\nAda,Oslo\nBo,", replace="on")
    dialog.confirm()
    assert rows() == [ADA | {"city": "Oslo"}, BO]
    assert "Choose a key" in dialog.preview(EDITED, replace="on")


@pytest.mark.parametrize(("row_id", "values"), [(1, {"age": 99}), (2, {"note": "new"}), (3, {"name": "Early"})])
def test_a_change_to_what_was_previewed_is_shown_instead_of_being_overwritten(dialog, row_id, values):
    dialog.preview(EDITED, key="id", replace="on")
    table_rows.upsert_row("people", {"id": row_id}, values)
    before = rows()
    assert ("Nothing was imported" in dialog.confirm(), rows()) == (True, before)
    dialog.confirm()
    assert [row["name"] for row in rows()] == ["Ada", "Cy"]


def test_what_steps_wrote_elsewhere_since_the_preview_stays(dialog):
    dialog.preview(EDITED, key="id", replace="on")
    table_rows.upsert_row("people", {"id": 1}, {"note": "new"})
    table_rows.add_row("people", {"id": 4})
    dialog.confirm()
    assert rows() == [ADA | {"age": 31, "note": "new"}, {"id": 4}, CY]


def test_only_what_was_previewed_is_imported_and_only_once(dialog):
    dialog.preview(EDITED)
    assert "Nothing was imported" in dialog.confirm(replace="on")
    assert "Check what will happen" in dialog.confirm(token="")
    dialog.preview(EDITED)
    for _ in range(2):
        dialog.confirm()
    assert len(rows()) == 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name\nAda", "no column “age”"),
        ("age,name\n,Cy", "has no “age”"),
        ("age\n7\n7", "rows of the file have “7”"),
        ("age\n30\n30.0", "rows of the file have “30.0”"),
        ("age\n40", "rows of the table have “40”"),
    ],
)
def test_a_key_that_does_not_tell_rows_apart_is_refused(dialog, text, cause):
    table_rows.add_row("people", {"age": "40"})
    assert cause in dialog.preview(text, key="age")
