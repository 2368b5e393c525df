from uuid import uuid4

import pytest

from automate.models import User
from automate.workflows.drafts import import_data
from tests.support.workflows import workflow


class Editor:
    def __init__(self, client, stored):
        self.client, self.workflow, self.url = client, stored, f"/workflows/{stored.slug}/"

    def edit(self, name, known="", **arguments):
        self.workflow.refresh_from_db()
        edit = {"name": name, "arguments": arguments, "token": uuid4().hex, "tab": "tab", "known": known}
        body = edit | {"since": self.workflow.revision}
        return self.client.post(f"{self.url}edits/", body, "application/json", headers={"X-Requested-With": "test"})

    def get(self, path):
        return self.client.get(self.url + path, headers={"X-Requested-With": "test"})


@pytest.fixture
def editor_of(client, db):
    client.force_login(User.objects.create(username="editor", role="editor"))
    return lambda *steps, **options: Editor(client, import_data(workflow(*steps, **options)))
