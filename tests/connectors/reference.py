"""Rewrites docs/connectors.md below its mark, from the declarations: python -m tests.connectors.reference"""

import re
from pathlib import Path

from connectors.sdk import OneOf, installed
from connectors.sdk.connector import API_REQUEST
from connectors.sdk.polls import OPTIONS
from connectors.sdk.values import as_text
from tests.support.site import ROOT

HERE = Path(__file__).parent
PAGE = ROOT / "docs" / "connectors.md"
MARK = "<!-- From here on, `python -m tests.connectors.reference` writes this page. -->"
REAL_SERVERS = {
    "sql": "Real PostgreSQL and MariaDB servers; not MySQL itself",
    "email": "Real SMTP and IMAP servers",
    "http": "Real local HTTP servers",
    "feed": "Feeds on a local HTTP server",
}


def reference():
    connectors = sorted(installed().values(), key=lambda connector: connector.label.lower())
    rows = [(f"[{each.label}](#{each.label.lower().replace(' ', '-')})", _evidence(each)) for each in connectors]
    introduction, _ = PAGE.read_text().split(MARK)
    parts = [
        MARK,
        _table(("Connector", "Tried against"), rows),
        *(part for each in connectors for part in _section(each)),
    ]
    return introduction + "\n\n".join(filter(None, parts)) + "\n"


def _evidence(connector):
    if not connector.is_service:
        return REAL_SERVERS.get(connector.name, "Automate itself; it calls no service")
    tests = (HERE / "services" / f"test_{connector.name}.py").read_text()
    return "Only a fake and a spec" if re.search(r"class Test\w+\(.*Specified", tests) else "Only a fake"


def _section(connector):
    yield f"## {connector.label}"
    yield f"`{connector.name}`: {connector.description}" + (f" Address: `{connector.base_url}`." * connector.is_service)
    if (notes := ROOT / "connectors" / connector.name / "notes.md").exists():
        yield notes.read_text().strip()
    if connector.connection:
        yield f"**Connection.** {connector.help}".strip()
        ways = connector.auth.ways.items() if isinstance(connector.auth, OneOf) else ()
        yield "\n".join(f"- `{name}`: {way.label}. {way.help}".strip() for name, way in ways)
        common = ("rate_limit", *(("base_url", "ca_certificate") if connector.is_service else ()))
        yield _inputs(connector.connection, common)
        if rate := connector.rate:
            yield f"Unless `rate_limit` is set, it makes at most {rate.calls} calls in {rate.seconds} s."
    for trigger in connector.triggers.values():
        yield from _operation(trigger, f"trigger, {trigger.kind}", OPTIONS if trigger.kind == "poll" else ())
    for action in connector.actions.values():
        if action.name != API_REQUEST:
            yield from _operation(action, f"action, {'read or write' if callable(action.effect) else action.effect}")


def _operation(operation, kind, common=()):
    yield f"### `{operation.name}` ({kind})"
    has_keys = isinstance(operation.sample, dict) and operation.sample
    keys = f" Its sample has {', '.join(f'`{key}`' for key in operation.sample)}." if has_keys else ""
    yield " ".join(operation.help.split()) + keys
    yield _inputs(operation.inputs, common)


def _inputs(inputs, common):
    rows = list(_rows({name: field for name, field in inputs.fields.items() if name not in common}))
    return rows and _table(("Name", "Default", "Meaning"), rows)


def _rows(fields, prefix=""):
    for name, field in fields.items():
        default = "required" if field.required else "" if field.default in (None, "") else f"`{as_text(field.default)}`"
        choices = field.choices and f"One of {', '.join(f'`{as_text(choice)}`' for choice in field.choices)}."
        notes = [f"{field.label}.", field.help, choices, field.many and "A list.", field.secret and "Secret."]
        yield f"`{prefix}{name}`", default, " ".join(filter(None, notes))
        yield from _rows(field.fields, f"{prefix}{name}.")


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(reference())
