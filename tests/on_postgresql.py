"""Runs the suite with Automate's data in a throwaway PostgreSQL server. Arguments go to pytest."""

import os
import subprocess
import sys

from tests.support.postgres import Postgres

with Postgres() as server:
    env = os.environ | {"AUTOMATE_TEST_DATABASE_URL": server.url()}
    sys.exit(subprocess.call([sys.executable, "-m", "pytest", *sys.argv[1:]], env=env))
