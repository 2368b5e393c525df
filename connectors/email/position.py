"""How far a folder has been read: by its numbers, and by its messages' headers for when the numbers change."""

import time
from dataclasses import dataclass, field

from connectors.email.stamps import Stamp

REMEMBERED_MESSAGES = 10_000
# A migration may go on copying for this long after it has made the folder.
SETTLING_SECONDS = 7 * 86_400


@dataclass
class Position:
    validity: int
    server: str = ""
    folder: str = ""
    uid: int = 0
    tries: int = 0
    known: list[str] = field(default_factory=list)  # The fingerprints of the last ones read.
    has_forgotten: bool = False
    # Of the last renumbering, until it has settled:
    noticed_at: int = 0
    last_uid_then: int = 0
    expected: list[str] = field(default_factory=list)  # Read under the old numbers, and not yet met under the new.

    def renumber(self, folder: str, last_uid: int) -> None:
        self.expected += self.known
        self.uid, self.tries, self.known, self.last_uid_then = 0, 0, [], last_uid
        # Old mail that someone moves into another folder is no late copy.
        self.noticed_at = int(time.time()) if folder == self.folder else 0

    def was_read(self, stamp: Stamp | None) -> bool:
        return bool(stamp and stamp.fingerprint in self.expected)

    def is_from_before(self, uid: int, stamp: Stamp | None) -> bool:
        """Whether it is older than the renumbering, so that it may have been read under another number."""
        if uid <= self.last_uid_then or not stamp:
            return bool(self.last_uid_then or self.noticed_at)
        # A copy may have lost its arrival time.
        sent = stamp.sent if self.has_forgotten and stamp.sent is not None else stamp.arrived
        return bool(self.noticed_at) and min(stamp.arrived, sent) < self.noticed_at

    def pass_message(self, uid: int, stamp: Stamp | None) -> None:
        self.uid, self.tries = uid, 0
        if stamp:
            if self.was_read(stamp):
                self.expected.remove(stamp.fingerprint)
            self.known.append(stamp.fingerprint)
        self.has_forgotten |= not stamp or len(self.known) > REMEMBERED_MESSAGES
        del self.known[:-REMEMBERED_MESSAGES]

    def reach(self, uid: int) -> None:
        """All that was there at the last renumbering has been read."""
        self.uid = max(self.uid, uid)
        if self.noticed_at < time.time() - SETTLING_SECONDS:
            self.noticed_at, self.last_uid_then, self.expected = 0, 0, []
