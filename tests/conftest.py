import pytest

from tests.support.fake_http import FakeHttp
from tests.support.smtp import SmtpServer


@pytest.fixture
def fake_http():
    with FakeHttp() as server:
        yield server


@pytest.fixture
def smtp():
    with SmtpServer() as server:
        yield server
