"""`run.approval_url` answered the approvals nearest to the step that read it. Where there are several, name one."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from django.db import migrations, models
from django.db.models.functions import Cast

TRIGGER = ""
NOT_CODE = r"\{%-?\s*(?P<block>raw|comment)\s*-?%\}.*?\{%-?\s*end(?P=block)\s*-?%\}|\{%-?\s*#.*?%\}"
TAG = re.compile(rf"{NOT_CODE}|(?P<code>\{{\{{.*?\}}\}}|\{{%.*?%\}})", re.DOTALL)
RUN = r"""(?<![\w.\]-])(?:run(?![\w?-])|\[\s*["']run["']\s*\])"""
NAME = re.compile(
    rf"""(?P<link>{RUN}\s*(?:\.approval_url(?![\w?-])|\[\s*["']approval_url["']\s*\]))"""
    rf"""|(?P<whole>{RUN})(?!\s*(?:[.:=]|\[\s*["']))|'[^']*'|"[^"]*"|^[ \t]*#.*""",
    re.MULTILINE,
)
TITLE = "An approval link changed in the upgrade"

Sources = dict[str, list[str]]  # The steps that each depends on.


def rewrite(value: Any, replace: Callable[..., str]) -> Any:
    """`replace` is given each match of NAME in the code of each text."""
    if isinstance(value, list):
        return [rewrite(item, replace) for item in value]
    if isinstance(value, dict):
        return {rewrite(key, replace): rewrite(item, replace) for key, item in value.items()}
    if isinstance(value, str) and "run" in value:
        return TAG.sub(lambda tag: NAME.sub(replace, tag[0]) if tag["code"] else tag[0], value)
    return value


def names_in(value: Any) -> set[str]:
    found = set()

    def note(match: re.Match[str]) -> str:
        if match.lastgroup:
            found.add(match.lastgroup)
        return match[0]

    rewrite(value, note)
    return found


def steps_back(sources: Sources, start: str) -> dict[str, int]:
    """The distance to each step on its path, nearest first, and to the trigger."""
    distances = {start: 0}
    for key in (queue := [start]):
        for source in sources.get(key) or [TRIGGER]:
            if source not in distances:
                distances[source] = distances[key] + 1
                queue.append(source)
    return distances | {TRIGGER: distances.get(TRIGGER, len(distances))}


def smallest(values: dict[str, Any]) -> frozenset[str]:
    least = min(values.values(), default=None)
    return frozenset(key for key, value in values.items() if value == least)


def share_out(sources: Sources, approvals: set[str], senders: set[str]) -> dict[str, list[str]]:
    """Each sender had the approvals nearest to it. One that was left went with those of the sender closest to it."""
    paths = {key: steps_back(sources, key) for key in (*approvals, *senders)}
    earlier = {key: paths[key].keys() - {key, TRIGGER} for key in approvals}
    ways: dict[str, dict[str, tuple[int, int, bool]]] = {sender: {} for sender in senders}
    for sender in senders:
        own_path = paths[sender].keys() - ({TRIGGER} - {sender})
        behind = own_path & approvals
        for key in approvals - behind:
            if behind <= earlier[key]:
                back = next(back for fork, back in paths[sender].items() if fork == TRIGGER or fork in earlier[key])
                between = len(earlier[key] & approvals) - len(behind)
                ways[sender][key] = (back, between, not earlier[key] & senders <= own_path)
    nearest = {sender: smallest(found) for sender, found in ways.items()}
    answered = {sender: set(keys) for sender, keys in nearest.items()}
    for approval in approvals:
        to_it = {sender: found[approval] for sender, found in ways.items() if approval in found}
        closest = smallest({sender: (between, back) for sender, (back, between, _) in to_it.items()})
        groups = {nearest[sender] for sender in closest}
        if not any(approval in group for group in groups):
            for sender in to_it:
                if nearest[sender] in groups:
                    answered[sender].add(approval)
    # The first is one that follows none of the others.
    places = {key: (len(earlier[key] & approvals), place) for place, key in enumerate(sources) if key in approvals}
    return {sender: sorted(keys, key=places.__getitem__) for sender, keys in answered.items()}


def convert(trigger: Any, steps: list[Any]) -> list[str]:
    """Changes them in place. Returns a sentence for each reader that does less than it did."""
    steps = sorted(steps, key=lambda step: (step.get("position") or 0, step.get("number") or 0))
    delays = (step for step in steps if step.get("type") == "delay")
    if not (approvals := {step["key"] for step in delays if (step.get("config") or {}).get("approval") is not None}):
        return []
    holders: dict[str, tuple[Any, tuple[str, ...]]] = {step["key"]: (step, ("config", "for_each")) for step in steps}
    holders[TRIGGER] = (trigger.get("config") or {}, ("reply",))
    read = {key: names_in([holder.get(field) for field in fields]) for key, (holder, fields) in holders.items()}
    sources = {
        step["key"]: [key for on in step.get("depends_on") or () if (key := on.partition(".")[0].strip()) in holders]
        for step in steps
    }
    answered = share_out(sources, approvals, {key for key, names in read.items() if names} - approvals)
    notes = []
    for key, (holder, fields) in holders.items():
        reader, its = f"'{key}'" if key else "The reply", answered.get(key, [key])
        if its and read[key] == {"whole"}:
            notes.append(f"{reader} reads all of run, which no longer holds a link. To send one, add links.{its[0]}.")
        if "link" not in read[key] or len(approvals) == 1:
            continue
        name = f"links.{its[0]}" if its else "run.url"
        for field in fields & holder.keys():
            holder[field] = rewrite(holder[field], lambda match, name=name: name if match["link"] else match[0])
        if not its:
            notes.append(f"{reader} sent a link that answered no approval, and now sends the run's page.")
        elif its[1:]:
            rest = ", ".join(f"links.{other}" for other in its[1:])
            notes.append(f"{reader} now sends only {name}. The rest wait under Approvals, unless you send {rest}.")
    return notes


def digest_of(version: Any) -> str:
    """A published one's leaves out where cards sit and the trigger's sample."""
    content = version.content
    if version.number is not None:
        trigger = {name: value for name, value in content["trigger"].items() if name not in ("at", "sample")}
        steps = [{name: value for name, value in step.items() if name != "at"} for step in content["steps"]]
        content = content | {"trigger": trigger, "steps": steps}
    return hashlib.sha256(as_stored(version, content).encode()).hexdigest()


def as_stored(row: Any, content: Any) -> str:
    return str(row._meta.get_field("content").get_prep_value(content))


def with_approvals(rows: Any, column: str) -> Iterator[Any]:
    """One at a time, since SQLite does not keep a cursor apart from the writes to its table."""
    found = rows.annotate(text=Cast(column, models.TextField())).filter(text__contains='"approval"')
    return (rows.get(pk=pk) for pk in list(found.order_by().values_list("pk", flat=True).distinct()))


def convert_content(row: Any) -> tuple[bool, list[str]]:
    """Whether it changed, and the sentences."""
    before = as_stored(row, row.content)
    notes = convert(row.content["trigger"], row.content.get("steps", ()))
    return as_stored(row, row.content) != before, notes


def name_links(apps: Any, schema_editor: Any) -> None:
    names = ("Workflow", "Step", "Version", "ReplacedDraft", "Notice")
    workflows, steps, versions, replaced, notices = (
        apps.get_model("automate", name).objects.using(schema_editor.connection.alias) for name in names
    )
    notes: dict[int, list[str]] = defaultdict(list)
    published = set(workflows.values_list("published", flat=True))
    for version in with_approvals(versions, "content"):
        is_changed, said = convert_content(version)
        if version.pk in published:
            notes[version.workflow_id] += said
        if is_changed:
            if "config" in version.trigger:
                version.trigger["config"] = version.content["trigger"]["config"]
            version.digest = digest_of(version)
            version.save(update_fields=["content", "trigger", "digest"])
    for draft in with_approvals(replaced, "content"):
        if convert_content(draft)[0]:
            draft.save(update_fields=["content"])
    for workflow in with_approvals(workflows, "steps__config"):
        own = steps.filter(workflow=workflow)
        rows = list(own.values("id", "key", "type", "depends_on", "config", "for_each", "position", "number"))
        notes[workflow.pk] += convert(workflow.trigger, rows)
        workflows.filter(pk=workflow.pk).update(trigger=workflow.trigger)
        for row in rows:
            own.filter(pk=row["id"]).update(config=row["config"], for_each=row["for_each"])
    for workflow_id, said in notes.items():
        if said:
            notices.create(workflow_id=workflow_id, title=TITLE, message=" ".join(dict.fromkeys(said)))


class Migration(migrations.Migration):
    dependencies = [("automate", "0021_callbacks_and_notices")]

    operations = [migrations.RunPython(name_links, migrations.RunPython.noop)]
