"""The long storm, on both databases."""

import argparse
import json
import sys
import tempfile
from contextlib import nullcontext

from tests.chaos.storm import Storm
from tests.support.postgres import Postgres
from tests.support.site import Site

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", choices=["sqlite", "postgresql"])
parser.add_argument("--faults", type=int, default=104)
parser.add_argument("--events", type=int, default=100_000)
parser.add_argument("--seed", type=int, default=1)
args = parser.parse_args()

for database in [args.only] if args.only else ["sqlite", "postgresql"]:
    server = Postgres(durable=True) if database == "postgresql" else nullcontext()
    with (
        server as postgres,
        tempfile.TemporaryDirectory() as folder,
        Site(folder, DATABASE_URL=postgres.new_database() if postgres else "") as site,
    ):
        figures = Storm(site, postgres, args.seed).run(args.faults, args.events)
    print(json.dumps({"database": database, **figures}), flush=True)
    if figures["violations"]:
        sys.exit(1)
