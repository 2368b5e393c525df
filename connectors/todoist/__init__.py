from collections.abc import Iterator
from typing import Annotated, Any, Literal

from connectors.sdk import (
    BearerToken,
    Connector,
    Context,
    Effect,
    Field,
    Option,
    Paging,
    Response,
    dig,
    filled,
    refusal,
    segment,
    stated,
)

# The app's p1 is the API's 4, so neither number is offered.
PRIORITIES = {"normal": 1, "medium": 2, "high": 3, "urgent": 4}


def check(response: Response) -> None:
    if response.status >= 400:
        body = stated(response)
        # Other errors name a pause too, though waiting does not mend them.
        pause = dig(body, "error_extra.retry_after") if response.status == 429 else None
        raise refusal(response, body.get("error"), dig(body, "error_extra.argument"), retry_after=pause)


todoist = Connector(
    "todoist",
    description="Create and complete tasks.",
    color="#dc4c3e",
    base_url="https://api.todoist.com/api/v1",
    auth=BearerToken(),
    help="Todoist shows your API token under Settings, Integrations, Developer.",
    check_response=check,
)


@todoist.test
def try_token(ctx: Context) -> None:
    ctx.http.get("projects", params={"limit": 1})


def projects(ctx: Context) -> Iterator[Option]:
    pages = ctx.http.pages("projects", Paging("results", cursor="next_cursor", param="cursor"), params={"limit": 200})
    return (Option(project["id"], project["name"]) for page in pages for project in page)


TASK = {
    "id": "6X7rM8997g3RQmvh",
    "content": "Call about order 1042",
    "description": "",
    "project_id": "6Jf8VQXxpwv56VQ7",
    "labels": ["sales"],
    "priority": 4,
    "due": {"date": "2026-03-03", "string": "tomorrow"},
    "added_at": "2026-03-02T09:00:00.000000Z",
}


@todoist.action(effect=Effect.WRITE, sample=TASK, summary="{content}")
def create_task(
    ctx: Context,
    content: Annotated[str, Field("Task", max_length=500)],
    description: Annotated[str, Field("Description", multiline=True, max_length=16_383)] = "",
    project: Annotated[str, Field("Project", "Its ID. Empty means the Inbox.", options=projects)] = "",
    due: Annotated[str, Field("Due", "In English, as Todoist reads it: tomorrow 9am, or 2026-04-03.")] = "",
    priority: Annotated[Literal["normal", "medium", "high", "urgent"], Field("Priority")] = "normal",
    labels: Annotated[list[str] | None, Field("Labels")] = None,
) -> Any:
    """Add a task."""
    task = filled(content=content, description=description, project_id=project, due_string=due, labels=labels)
    headers = {"X-Request-Id": ctx.idempotency_key}
    return ctx.http.post("tasks", json=task | {"priority": PRIORITIES[priority]}, headers=headers).json()


# A write, because closing a recurring task twice skips an occurrence.
@todoist.action(effect=Effect.WRITE, sample={"id": TASK["id"], "completed": True}, summary="{task}")
def complete_task(ctx: Context, task: Annotated[str, Field("Task", "Its ID.")]) -> Any:
    """Tick off a task. A recurring one moves on to its next date."""
    ctx.http.post(f"tasks/{segment(task.strip())}/close", headers={"X-Request-Id": ctx.idempotency_key})
    return {"id": task, "completed": True}
