from collections.abc import Callable

from django.db.models import TextField
from django.db.models.functions import Cast

from automate.core import jsontext
from automate.core.values import as_text
from automate.models import Table


def find_row_ids(table: Table, search: str, as_shown: Callable[[str], str]) -> list[int]:
    """The rows whose values, as the reader is shown them, hold every word, in any letter case. Newest first."""
    words = search.casefold().split()
    spelled = [jsontext.dumps(word)[1:-1] for word in words]
    # The stored text rules most rows out unparsed, but it also has the names of columns and JSON's own marks.
    stored = table.rows.order_by("-id").values_list("id", Cast("values", TextField()))
    return [
        row_id
        for row_id, text in stored.iterator(chunk_size=2000)
        if all(map(text.casefold().__contains__, spelled))
        and all(map("\n".join(map(as_text, jsontext.loads(as_shown(text)).values())).casefold().__contains__, words))
    ]
