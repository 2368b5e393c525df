"""One value on a run's page. A large one stays in the database until it comes into view."""

from typing import NamedTuple
from urllib.parse import urlencode

from django.db.models import CharField
from django.db.models.functions import Substr

from automate.core import jsontext
from automate.core.paths import ROOT, indexes
from automate.engine.repair.change_version import RETIRED
from automate.web.history.trees import Path, Tree

INLINE_CHARACTERS = 20_000


class Block(NamedTuple):
    """One value. Without `rows`, the page fetches them."""

    title: str
    url: str
    rows: str


def start_of(column: str) -> Substr:
    return Substr(column, 1, INLINE_CHARACTERS, output_field=CharField())


def block(title: str, text: str, run_id: int, part: str, key: str = "", path: str = ROOT) -> Block:
    tree = tree_of(run_id, part, key, path)
    return Block(title, tree.url, tree.rows(jsontext.loads(text)) if len(text) < INLINE_CHARACTERS else "")


def tree_of(run_id: int, part: str, key: str, path: str) -> Tree:
    url = f"/runs/{run_id}/value/?{urlencode({'part': part, 'key': key, 'item': path})}"
    return Tree(url, _root_of(part, key, path))


def _root_of(part: str, key: str, path: str) -> Path | None:
    if part == "trigger":
        return ("trigger",)
    if part == "output" and RETIRED not in key:
        return ("steps", key, *indexes(path))
    return None
