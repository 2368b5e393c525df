"""Hiding the credentials that were typed into a workflow: from viewers, and from all where an error is passed on."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from html import escape
from typing import Any
from urllib.parse import quote

from automate.models import ChildRun, Run, Version, Workflow
from automate.workflows.credentials import Credential
from automate.workflows.typed_secrets import TypedSecrets

HIDDEN = "[hidden]"
# Anything else may be an ordinary word or number, and is hidden only after its name or alone in a field.
DISTINCTIVE = re.compile(r"(?![A-Za-z]+$).{8,}|.{16,}")
# A page may cut a long value short, so its beginning is enough to know it by.
BEGINNING_CHARACTERS = 16
SHORTEST_CUT = 4
# Between a name and its value: punctuation and markup, or a word such as Bearer.
GAP = r"(?:<[^<>]*>|&#?\w+;|[^\w<]){1,20}?(?:[A-Z][a-z]+ )?"

VersionKey = tuple[int, str]  # Its id and digest.
# A version never changes, and nearly all have none.
_in_versions: dict[VersionKey, set[Credential]] = {}


def credentials_of(subject: Mapping[str, Any]) -> set[Credential]:
    """Of the run with that `run_id`, or of the workflow with that `slug`, in its draft or any version."""
    if "run_id" in subject:
        versions, found = Version.objects.filter(runs__in=_with_callers(subject["run_id"])), set()
    elif "slug" in subject and (workflow := Workflow.objects.filter(slug=subject["slug"]).first()):
        versions, found = workflow.versions.all(), TypedSecrets().found_in(workflow.draft())
    else:
        return set()
    return found | _of_versions(*versions.values_list("pk", "digest"))


def hide(text: str, credentials: Collection[Credential]) -> str:
    for name, value in sorted(credentials, key=lambda each: len(each.value), reverse=True):
        hidden = "0" if value.isdecimal() else HIDDEN  # It may stand as a number in JSON.
        for word in filter(DISTINCTIVE.fullmatch, value.split()):
            for spelling in _spellings(word):
                text = text.replace(spelling, hidden)
                if len(spelling) > BEGINNING_CHARACTERS:
                    text = re.sub(rf"{re.escape(spelling[:BEGINNING_CHARACTERS])}[\w.~+/=%-]*", hidden, text)
        for spelling in filter(text.__contains__, _spellings(value)):
            text = text.replace(f"\n{spelling}</textarea>", f"\n{hidden}</textarea>")
            text = re.sub(rf"({re.escape(name)}{GAP}){re.escape(spelling)}(?!\w)", rf"\g<1>{hidden}", text)
    return text


def hide_in_error(message: str, version_id: int, digest: str) -> str:
    """A provider may echo what that version sent. In an error, even an ordinary word is hidden wherever it stands."""
    credentials = _of_versions((version_id, digest))
    message = hide(message, credentials)
    for each in credentials:
        # The last word is the secret of "Bearer sesame".
        for spelling in _spellings(each.value.strip().rpartition(" ")[2]):
            # A stored message may have been cut short in the middle of it.
            beginnings = (spelling[:length] for length in range(SHORTEST_CUT, BEGINNING_CHARACTERS + 1))
            pattern = rf"(?<!\w)(?:{re.escape(spelling)}(?!\w)|(?:{'|'.join(map(re.escape, beginnings))})$)"
            message = re.sub(pattern, HIDDEN, message) if spelling else message
    return message


def error_message(run: Run) -> str:
    """For anywhere but the run's own page, which shows editors what the provider said."""
    return hide_in_error(run.error["message"], run.version_id, run.version.digest) if run.error else ""


def preload(versions: Collection[VersionKey]) -> None:
    """So that a list of errors takes no query for each."""
    if missing := set(versions).difference(_in_versions):
        secrets, stored = TypedSecrets(), Version.objects.in_bulk({pk for pk, _ in missing})
        for pk, digest in missing:
            _in_versions[pk, digest] = secrets.found_in(stored[pk].definition) if pk in stored else set()


def preload_failed(runs: Iterable[Run]) -> None:
    preload([(run.version_id, run.version.digest) for run in runs if run.error])


def _with_callers(run_id: int) -> list[int]:
    """What a caller typed into its input is the trigger of the run that it called."""
    run_ids = [run_id]
    while parent := ChildRun.objects.filter(run=run_ids[-1]).values_list("parent", flat=True).first():
        run_ids.append(parent)
    return run_ids


def _of_versions(*versions: VersionKey) -> set[Credential]:
    preload(versions)
    return set().union(*(_in_versions[each] for each in versions))


def _spellings(value: str) -> list[str]:
    """In JSON, an address or HTML, longest first. A response's bytes are searched as Latin-1."""
    texts = {value, json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1], quote(value, safe="")}
    texts |= set(map(escape, texts))
    return sorted(texts | {text.encode().decode("latin-1") for text in texts}, key=len, reverse=True)
