"""Finds connectors: a folder beside this package, or a module named by an `automate.connectors` entry point."""

import importlib
import logging
import pkgutil
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

import connectors
from connectors.sdk.connector import Connector

log = logging.getLogger(__name__)


@cache
def installed() -> Mapping[str, Connector]:
    found: dict[str, Connector] = {}
    for module in _modules():
        icon = Path(module.__file__ or "").with_name("icon.svg")
        for connector in vars(module).values():
            if isinstance(connector, Connector) and connector.name not in found:
                connector.icon = (icon if icon.exists() else Path(__file__).with_name("icon.svg")).read_text("utf-8")
                found[connector.name] = connector
    return found


def _modules() -> Iterator[ModuleType]:
    for folder in pkgutil.iter_modules(connectors.__path__, "connectors."):
        yield importlib.import_module(folder.name)
    for entry in entry_points(group="automate.connectors"):
        try:
            yield importlib.import_module(entry.module)
        except Exception:
            # Someone else's broken package must not stop every other workflow.
            log.exception("The connector %s could not be loaded.", entry.name)
