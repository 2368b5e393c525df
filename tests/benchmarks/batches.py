"""Deliveries taken a second: as runs, as 50,000 records of one digest, and as records in groups."""

import asyncio
import time

from tests.benchmarks import load
from tests.support.site import Site
from tests.support.waiting import eventually
from tests.support.workflows import transform, workflow

CLIENTS = 32
SLICE = 5_000


async def per_second(url, events):
    order_ids, tally = [f"order-{number}" for number in range(events)], load.Tally()
    began = time.perf_counter()
    await asyncio.gather(*(load.send(url, order_ids, 0, tally) for _ in range(CLIENTS)))
    assert len(tally.acknowledged) == events
    return round(events / (time.perf_counter() - began))


def measure(folder, records=50_000):
    def intake(name, batch, events):
        url = site.activate(name, workflow(transform("note"), trigger={"connector": "webhook", "batch": batch}))
        asyncio.run(per_second(url, SLICE // 10))
        rates = [asyncio.run(per_second(url, SLICE)) for _ in range(events // SLICE)]
        return {"intake": name, "per_s": round(sum(rates) / len(rates)), f"per_s_of_each_{SLICE}": rates}

    with Site(folder) as site:
        site.serve(only="web")
        yield intake("runs-without-workers", None, 2 * SLICE)
        site.serve(only="workers")
        eventually(lambda: not site.api("GET", "/runs?status=queued&limit=1")["count"], 120)
        yield intake("digest", {"cron": "@yearly"}, records)
        yield intake("groups", {"group_by": "{{ trigger.status }}"}, 2 * SLICE)
        yield intake("runs", None, 2 * SLICE)
