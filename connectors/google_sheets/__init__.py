import json
from collections import Counter, defaultdict
from typing import Annotated, Any

from connectors.google_sheets.account import AUTH, check
from connectors.google_sheets.inputs import HeaderRow, KeyColumn, Rows, Spreadsheet, Title, Values, one_or_many
from connectors.google_sheets.sheet import Cells, Sheet
from connectors.google_sheets.table import ROW_NUMBER, spelling
from connectors.sdk import Connector, Context, Effect, Field, Keyed
from connectors.sdk.errors import bad_input

google_sheets = Connector(
    "google_sheets",
    label="Google Sheets",
    description="Read and write rows by the names in their header.",
    color="#188038",
    base_url="https://sheets.googleapis.com/v4/spreadsheets",
    auth=AUTH,
    help="In the Google Cloud console, choose a project and enable the Google Sheets API.",
    check_response=check,
    rate_limit="120/m",  # 60 reads and 60 writes.
)

ROW = {ROW_NUMBER: 2, "Order": 1042, "Email": "customer@example.com"}
WRITES: dict[str, Any] = {"summary": "In {sheet}", "cross_check": one_or_many}


@google_sheets.test
def sign_in(ctx: Context) -> str:
    # No call works without a spreadsheet, but Google looks at the token before it misses this one.
    ctx.http.get("1", accept_status=[404])
    if ctx.connection["service_account_key"]:
        return f"Share your spreadsheets with {json.loads(ctx.connection['service_account_key'])['client_email']}."
    return "Signed in."


@google_sheets.poll(source=("spreadsheet", "sheet", "key_column"), sample=ROW)
def new_row(
    ctx: Context, spreadsheet: Spreadsheet, sheet: Title, key_column: KeyColumn, header_row: HeaderRow = None
) -> list[Keyed]:
    """Start a run for each new row, once its key is filled in. Sorting or deleting rows starts nothing."""
    table = Sheet(ctx, spreadsheet, sheet, header_row).read()
    column, seen, found = table.column(key_column), Counter[str](), []
    for row in table.rows():
        if key := spelling(row[column]):
            # A second row with the same key is a new row too.
            seen[key] += 1
            found.append(Keyed([key, seen[key]], row))
    return found[-1:] if ctx.sampling else found


@google_sheets.action(effect=Effect.WRITE, sample={"added": 1, "row_numbers": [2]}, **WRITES)
def append_rows(
    ctx: Context,
    spreadsheet: Spreadsheet,
    sheet: Title,
    values: Values = None,
    rows: Rows = None,
    header_row: HeaderRow = None,
) -> Any:
    """Add a row, or a whole list of them. Text stays text, even if it looks like a formula."""
    place = Sheet(ctx, spreadsheet, sheet, header_row)
    table = place.read(only_top=True)
    new = [cells for row in ([values] if values else rows or []) if (cells := table.cells(row))]
    if not new:
        return {"added": 0, "row_numbers": []}
    # New rows push down those below them, which an update may just have found by their numbers.
    with place.turn():
        return {"added": len(new), "row_numbers": place.append(table, new)}


@google_sheets.action(effect=Effect.READ, sample={"rows": [ROW], "count": 1}, summary="In {sheet}")
def find_rows(
    ctx: Context,
    spreadsheet: Spreadsheet,
    sheet: Title,
    match: Annotated[dict[str, Any] | None, Field("Where", "Columns and the values they must have.")] = None,
    header_row: HeaderRow = None,
) -> Any:
    """Get the rows that have certain values, or all of them."""
    table = Sheet(ctx, spreadsheet, sheet, header_row).read()
    wanted = {table.column(name): "" if value is None else spelling(value) for name, value in (match or {}).items()}
    found = [row for row in table.rows() if all(spelling(row[name]) == text for name, text in wanted.items())]
    return {"rows": found, "count": len(found)}


@google_sheets.action(effect=Effect.IDEMPOTENT, sample={"updated": 1, "added": 0, "row_numbers": [2]}, **WRITES)
def update_rows(
    ctx: Context,
    spreadsheet: Spreadsheet,
    sheet: Title,
    key_column: KeyColumn,
    values: Values = None,
    rows: Rows = None,
    header_row: HeaderRow = None,
) -> Any:
    """Change the rows that have the same keys as those you give. If a key is not there, nothing is written."""
    return _merge(Sheet(ctx, spreadsheet, sheet, header_row), key_column, [values] if values else rows or [], False)


@google_sheets.action(
    effect=Effect.IDEMPOTENT,
    sample={"updated": 1, "added": 1, "row_numbers": [2, 3]},
    label="Add or update rows",
    **WRITES,
)
def upsert_rows(
    ctx: Context,
    spreadsheet: Spreadsheet,
    sheet: Title,
    key_column: KeyColumn,
    values: Values = None,
    rows: Rows = None,
    header_row: HeaderRow = None,
) -> Any:
    """Change the rows that have the same keys as those you give, and add the others."""
    return _merge(Sheet(ctx, spreadsheet, sheet, header_row), key_column, [values] if values else rows or [], True)


def _merge(place: Sheet, key_column: str, rows: list[dict[str, Any]], may_add: bool) -> dict[str, Any]:
    # Two steps that both found a key missing would both add it.
    with place.turn() as confirm_turn:
        table = place.read()
        column, numbers = table.column(key_column), defaultdict[str, list[int]](list)
        for row in table.rows():
            numbers[spelling(row[column])].append(row[ROW_NUMBER])
        by_key = defaultdict[str, Cells](dict)
        for position, cells in enumerate(map(table.cells, rows), 1):
            if not (key := spelling(cells.get(table.columns[column], ""))):
                raise bad_input(f"Row {position} of those given has no value for the key column, “{column}”.")
            by_key[key] |= cells
        missing = [key for key in by_key if key not in numbers]
        if missing and not may_add:
            raise bad_input(f"No row has {', '.join(missing[:10])} in the column “{column}”.")
        if changed := {number: cells for key, cells in by_key.items() for number in numbers.get(key, [])}:
            confirm_turn()
            place.update(changed)
        added = []
        if missing:
            confirm_turn()
            added = place.append(table, [by_key[key] for key in missing])
    return {"updated": len(changed), "added": len(added), "row_numbers": [*changed, *added]}
