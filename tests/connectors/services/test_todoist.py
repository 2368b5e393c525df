from tests.connectors.services.provider import Provider, asked, route
from tests.connectors.services.standard import Standard
from tests.support.fake_http import Reply


class Fake(Provider):
    name = "todoist"
    examples = {
        "create_task": {"content": "Call", "due": "tomorrow", "priority": "urgent"},
        "complete_task": {"task": "6X7"},
    }
    options = {("create_task", "project"): [("a", "A"), ("b", "B"), ("c", "C")]}
    refusal = (
        Reply(
            400, json={"error": "Invalid argument value", "error_extra": {"argument": "due_string", "retry_after": 3}}
        ),
        "Invalid argument value; due_string",
    )
    limit = Reply(429, json={"error": "Too many requests", "error_extra": {"retry_after": 9}}), 9
    expired = Reply(401, json={"error": "Unauthorized", "error_extra": {"retry_after": 3}})

    @route("GET /projects")
    def projects(self, request):
        names, cursor = self.page(asked(request, "cursor"), "abc")
        return {"results": [{"id": name, "name": name.upper()} for name in names], "next_cursor": cursor}

    @route("POST /tasks")
    def create(self, request):
        task = {"id": "6X7", "description": "", "project_id": "a", "labels": [], "added_at": "2026-01-01T00:00:00Z"}
        return task | request.json | {"due": {"date": "2026-01-02", "string": "tomorrow"}}

    @route("POST /tasks/[^/]+/close")
    def close(self, request):
        return Reply(204)


class TestTodoist(Standard):
    pass


def test_urgent_is_the_apis_four(service):
    assert service.sent("create_task").json == {"content": "Call", "due_string": "tomorrow", "priority": 4}


def test_a_mapped_id_stays_one_part_of_the_path(service):
    assert service.sent("complete_task", {"id": "a/b?c"}, task="{{ trigger.id }}").target == "/tasks/a%2Fb%3Fc/close"
    assert service.error("complete_task", {"id": ".."}, task="{{ trigger.id }}")["kind"] == "input"
