import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from automate.engine.host import table_rows
from automate.history import chores
from automate.models import Row, Table
from automate.models.tables import Cell


@pytest.fixture
def address(db):
    table_rows.add_row("people", {"name": "Åse", "age": 30, "zip": "0150", "note": "two\r\nlines"})
    return f"/tables/{Table.objects.get().pk}/"


def dialog(client, path):
    return {"shown": html.unescape(re.search(r'name="shown" value="(.*?)"', client.get(path).text)[1])}


def test_a_search_looks_at_values_in_any_case_and_not_at_column_names(owner, address):
    table_rows.add_row("people", {"name": 'Bo "B" Ek'})
    found = {q: owner.get(address, {"q": q}).text.count("/rows/") - 1 for q in ("ÅSE 015", "name", '"b"', "%", "")}
    assert found == {"ÅSE 015": 1, "name": 0, '"b"': 1, "%": 0, "": 2}


def test_an_edit_changes_only_what_was_typed_and_keeps_its_type(owner, address):
    path = f"{address}rows/{Row.objects.get().pk}/"
    form = dialog(owner, path)
    table_rows.upsert_row("people", {"age": 30}, {"name": "Written by a step"})
    owner.post(path, form | {"cell": ["Åse", "31", "4021", "two\nlines"], "new_column": "tag", "new_value": "VIP"})
    expected = {"name": "Written by a step", "age": 31, "zip": "4021", "note": "two\r\nlines", "tag": "VIP"}
    assert table_rows.find_rows("people", {"age": 31}) == [expected]
    assert table_rows.find_rows("people", {"age": 30}) == []


def test_a_row_is_added_and_deleted(owner, address):
    owner.post(f"{address}rows/new/", dialog(owner, f"{address}rows/new/") | {"cell": ["Bo", "7", "1", ""]})
    assert table_rows.last_row("people")[1] == {"name": "Bo", "age": 7, "zip": "1", "note": ""}
    owner.post(f"{address}rows/{Row.objects.first().pk}/delete/")
    assert [row["name"] for row in table_rows.find_rows("people", {})] == ["Bo"]


def test_a_bad_file_or_a_taken_name_makes_no_table(owner, address):
    for name, content in [("new", b'a,b\n1,"2'), ("people", b"a\n1")]:
        assert (
            owner.post("/tables/new/", {"name": name, "file": SimpleUploadedFile("a.csv", content)}).status_code == 400
        )
    assert (Table.objects.count(), Row.objects.count()) == (1, 1)


@pytest.mark.parametrize("content", [b"a,a\n1,2\n", b"a,b\n1,2\n1,2\n1,2,3\n"])
def test_an_unclear_file_points_to_the_dialogs_own_controls(owner, address, content):
    refusal = owner.post(f"{address}import/", {"file": SimpleUploadedFile("a.csv", content)}).text
    assert "If the file is misread" in refusal
    assert "header:" not in refusal


def test_deleting_a_table_takes_short_transactions_and_leaves_nothing_of_it(owner, address, monkeypatch):
    for number in range(4):
        table_rows.add_row("people", {"age": number})
    portions, delete = [], table_rows.delete_by_id
    monkeypatch.setattr("automate.tables.deleting.CELLS_AT_ONCE", 2 * len(Table.objects.get().columns))
    monkeypatch.setattr(table_rows, "delete_by_id", lambda ids: portions.append(len(ids)) or delete(ids))
    owner.post(f"{address}delete/")
    chores.keep_up()
    assert portions == [2, 2, 1]
    assert [model._base_manager.count() for model in (Table, Row, Cell)] == [0, 0, 0]


def test_a_table_whose_deletion_broke_off_is_gone_for_everyone_and_its_rows_follow(owner, address, monkeypatch):
    monkeypatch.setattr(table_rows, "delete_by_id", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        owner.post(f"{address}delete/")
    monkeypatch.undo()
    assert (table_rows.find_rows("people", {}), owner.get(address).status_code, Row.objects.count()) == ([], 404, 1)
    assert "Åse" not in owner.get("/admin/automate/row/").text
    table_rows.add_row("people", {"name": "Bo"})
    chores.keep_up()
    assert (Table._base_manager.get().columns, Row.objects.get().values) == (["name"], {"name": "Bo"})


def test_a_line_break_after_a_single_line_is_not_stored(owner, address):
    path = f"{address}rows/{Row.objects.get().pk}/"
    owner.post(path, dialog(owner, path) | {"cell": ["Åse\r\nEk\r\n", "55\r\n", "0150\r\n", "two\r\nlines"]})
    assert Row.objects.get().values == {"name": "Åse\nEk\n", "age": 55, "zip": "0150", "note": "two\r\nlines"}


def test_a_table_or_column_that_differs_only_in_case_is_not_made(owner, address):
    assert "already a table named “people”" in owner.post("/tables/new/", {"name": "PEOPLE"}).text
    path = f"{address}rows/new/"
    assert owner.post(path, dialog(owner, path) | {"cell": ["Bo"] * 4, "new_column": "Age"}).status_code == 400
