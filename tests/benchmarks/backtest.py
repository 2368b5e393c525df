"""Seconds to replay a draft over 1,000 real runs, through the API. The goal is under 2."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import requests

from tests.support.fake_http import FakeHttp
from tests.support.site import Site
from tests.support.waiting import eventually
from tests.support.workflows import filter_step, post, transform, workflow

RUNS = 1_000
ROUNDS = 5


def orders(url, limit=100, note="spent"):
    fields = {"email": "{{ trigger.email }}", "note": f"{{{{ trigger.name }}}} {note} {{{{ trigger.total }}}}"}
    return workflow(
        filter_step("high_value", "{{ trigger.total }}", "at_least", limit),
        transform("shape", fields, ["high_value"]),
        post("tag", url, {"email": "{{ steps.shape.email }}"}, ["shape"]),
        post("task", url, {"note": "{{ steps.shape.note }}", "contact": "{{ steps.tag.id }}"}, ["tag"]),
    )


def measure(folder):
    with Site(folder) as site, FakeHttp() as target:
        site.serve()
        url = target.reply("/crm", json={"id": 7})
        hook = site.activate("orders", orders(url))
        events = ({"name": f"Customer {n}", "email": f"c{n}@example.com", "total": 100 + n} for n in range(RUNS))
        with ThreadPoolExecutor(8) as senders:
            list(senders.map(lambda event: requests.post(hook, json=event).raise_for_status(), events))
        eventually(lambda: site.api("GET", "/runs?status=succeeded&limit=0")["count"] == RUNS, 120)
        drafts = {
            "unchanged": orders(url),
            "higher limit": orders(url, limit=130),
            "new text": orders(url, note="paid"),
        }
        for name, draft in drafts.items():
            site.api("PUT", "/workflows/orders", draft)
            seconds = []
            for _ in range(ROUNDS):
                began = time.perf_counter()
                result = site.api("POST", "/workflows/orders/backtest", {"last": RUNS})
                seconds.append(time.perf_counter() - began)
            counts = {count: result[count] for count in ("compared", "changed")}
            yield {"draft": name, **counts, "seconds": round(statistics.median(seconds), 2)}
