import pytest

from automate.web import intake


@pytest.fixture
def triggers(transactional_db):
    """The database, and an intake whose threads let go of it afterwards."""
    yield
    intake.shared().close()
    intake.shared.cache_clear()
