import pytest

from automate.workflows.drafts import import_data
from tests.support.editing import Tab
from tests.support.workflows import workflow


@pytest.fixture
def open_tab(db):
    return lambda *steps, **options: Tab(import_data(workflow(*steps, **options)))
