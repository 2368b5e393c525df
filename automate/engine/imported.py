"""This process's copy of the imported connectors, which is compared with the database at most once a second."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from time import monotonic

from automate.models import ImportedConnector
from connectors.sdk import Connector

TRUST_SECONDS = 1


class Imported(Mapping[str, Connector]):
    def __init__(self) -> None:
        self._digests: dict[str, str] = {}
        self._trusted_until = 0.0

    def refresh(self) -> dict[str, str]:
        """Look now. The result differs from an earlier one if anything was imported, replaced or removed since."""
        self._digests = digests = dict(ImportedConnector.objects.values_list("name", "digest"))
        self._trusted_until = monotonic() + TRUST_SECONDS
        return digests

    def __getitem__(self, name: str) -> Connector:
        digests = self._digests
        if name not in digests or monotonic() > self._trusted_until:
            digests = self.refresh()
        return _built(name, digests[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.refresh())

    def __len__(self) -> int:
        return len(self.refresh())


@lru_cache(maxsize=256)
def _built(name: str, digest: str) -> Connector:
    from connectors.sdk.openapi import Blueprint, build_connector

    if not (stored := ImportedConnector.objects.filter(name=name).first()):
        raise KeyError(name)
    return build_connector(name, Blueprint.model_validate_json(stored.blueprint))
