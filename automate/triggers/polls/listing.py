"""What one reading of a source gave. Only the items' keys stay in memory."""

import hashlib

from automate.core import jsontext
from automate.triggers.polls.sifting import Listed
from automate.triggers.polls.spool import Spool
from connectors.sdk import Keyed


class Listing:
    def __init__(self) -> None:
        self.items: list[Listed] = []
        self.pages = 0
        self.payloads = Spool[str]()

    def add_page(self, page: list[Keyed]) -> None:
        for keyed in page:
            payload = jsontext.dumps(keyed.item)
            content = hashlib.blake2b(payload.encode(errors="replace"), digest_size=16).hexdigest()
            place = self.payloads.add(payload)
            told_by = keyed.key, content, keyed.marks, keyed.hints
            self.items.append(Listed(*told_by, keyed.in_doubt, self.pages, place, keyed.started_by))
        self.pages += 1
