"""Collecting records and releasing them. A record is in exactly one batch, and leaves it in the commit of its run."""

from automate.triggers.batches.adjusting import discard, follow_version, release_up_to, remove_record
from automate.triggers.batches.filling import Record, collect
from automate.triggers.batches.releasing import collecting, forget_old, release, release_due

__all__ = [
    "Record",
    "collect",
    "collecting",
    "discard",
    "follow_version",
    "forget_old",
    "release",
    "release_due",
    "release_up_to",
    "remove_record",
]
