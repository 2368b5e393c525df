"""A burst of runs against a server that allows a few calls a second, with one cluster and with two on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import requests

from tests.support.fake_http import FakeHttp
from tests.support.postgres import Postgres
from tests.support.rates import Limited
from tests.support.site import Site
from tests.support.waiting import eventually
from tests.support.workflows import post, workflow

RUNS, CALLS_A_SECOND = 500, 5


def burst(site, servers):
    with FakeHttp() as target, ThreadPoolExecutor(20) as senders:
        target.script("/x", limited := Limited(CALLS_A_SECOND))
        site.connect("shop", "http", base_url=target.url(), rate_limit=f"{CALLS_A_SECOND}/s")
        hook = site.activate("paced", workflow(post("call", "/x", "{{ trigger }}", connection="shop")))
        list(senders.map(lambda number: requests.post(hook, json=number), range(RUNS)))
        threads = max(process.num_threads() for server in servers for process in server.processes())
        eventually(lambda: len(limited.accepted) >= RUNS, 2 * RUNS / CALLS_A_SECOND)
        eventually(lambda: site.api("GET", "/runs?status=succeeded")["count"] == RUNS)
        rate = (len(limited.accepted) - 1) / (limited.accepted[-1] - limited.accepted[0])
        return {
            "calls": len(limited.accepted),
            "a_second": round(rate, 2),
            "refused": len(limited.refused),
            "threads": threads,
        }


def measure(folder):
    with Site(folder, DATABASE_URL="") as site:
        yield {"database": "SQLite", **burst(site, [site.serve()])}
    with Postgres(durable=True) as postgres, ExitStack() as stack:
        shared = {"DATABASE_URL": postgres.new_database(), "AUTOMATE_SECRET_KEY": "the same on every machine"}
        for name in ("one", "other"):
            (folder / name).mkdir()
        one, other = (stack.enter_context(Site(folder / name, **shared)) for name in ("one", "other"))
        yield {"database": "PostgreSQL, two clusters", **burst(one, [one.serve(), other.serve("workers")])}
