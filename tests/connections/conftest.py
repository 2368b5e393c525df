import pytest

from tests.support.oauth import Provider


@pytest.fixture
def provider(fake_http):
    return Provider(fake_http)
