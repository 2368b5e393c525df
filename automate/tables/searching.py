from django.db.models import TextField
from django.db.models.functions import Cast

from automate.core import jsontext
from automate.core.values import as_text
from automate.engine.links import hide_secrets
from automate.models import Table


def find_row_ids(table: Table, search: str) -> list[int]:
    """The rows whose values hold every word, in any letter case. Newest first."""
    words = hide_secrets(search).casefold().split()
    spelled = [jsontext.dumps(word)[1:-1] for word in words]
    # The stored text rules most rows out unparsed, but it also has the names of columns and JSON's own marks.
    stored = table.rows.order_by("-id").values_list("id", Cast("values", TextField()))
    return [
        row_id
        for row_id, text in stored.iterator(chunk_size=2000)
        if _has_all(shown := hide_secrets(text), spelled)
        and _has_all("\n".join(map(as_text, jsontext.loads(shown).values())), words)
    ]


def _has_all(text: str, words: list[str]) -> bool:
    return all(map(text.casefold().__contains__, words))
