from uuid import uuid4

import pytest

from tests.support.editor_page import EditorPage
from tests.support.workflows import workflow


@pytest.fixture
def edit(page, served):
    """Stores a workflow of these steps and opens it."""

    def edit(*steps, on=None, **options):
        slug = f"editor-{uuid4().hex[:8]}"
        served.api("PUT", f"/workflows/{slug}", workflow(*steps, **options))
        return EditorPage(on or page, served, slug).open()

    return edit
