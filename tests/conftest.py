import shutil

import pytest

from tests.support.engine import Engine
from tests.support.fake_http import FakeHttp
from tests.support.postgres import Postgres, site_database
from tests.support.site import Site
from tests.support.smtp import SmtpServer

pytest_plugins = ["tests.support.browser_fixtures"]


@pytest.fixture
def fake_http():
    with FakeHttp() as server:
        yield server


@pytest.fixture
def smtp():
    with SmtpServer() as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def engine(transactional_db):
    with Engine() as running:
        yield running


@pytest.fixture(scope="session")
def new_site(tmp_path_factory):
    """Makes empty installations, by copying one that is already migrated."""
    original = Site(tmp_path_factory.mktemp("original"), DATABASE_URL=site_database())
    token = original.token

    def make(**env):
        database = {"DATABASE_URL": site_database(like=original.env["DATABASE_URL"])}
        site = Site(tmp_path_factory.mktemp("site"), **database | env)
        shutil.copytree(original.data, site.data)
        site.token = token
        return site

    return make


@pytest.fixture
def site(new_site):
    """An installation of the test's own, not yet serving."""
    with new_site() as made:
        yield made


@pytest.fixture(scope="session")
def served(new_site):
    """A running installation that tests share, so each uses slugs and table names of its own."""
    with new_site() as made:
        made.serve()
        yield made
