"""The whole server's peak memory, with large responses, large runs that wake together, and large reads of the API."""

import json
import threading
import time
from contextlib import contextmanager, suppress

import psutil
import requests

from tests.benchmarks.throughput import megabytes
from tests.support.fake_http import FakeHttp
from tests.support.site import Site
from tests.support.waiting import eventually
from tests.support.workflows import action, delay, fail, post, transform, workflow

RUNS = 100
PATIENCE_SECONDS = 600
JSON = {"Content-Type": "application/json"}


def records(count):
    return [{"id": n, "name": f"Customer {n}", "tags": ["a", "b"], "total": n * 1.5} for n in range(count)]


def get(url, **options):
    return action("get", "http.http_request", {"url": url}, **options)


@contextmanager
def peak(server, case):
    figures, done = {"case": case, "peak_mb": 0}, threading.Event()

    def watch():
        while not done.wait(0.05):
            with suppress(psutil.Error):
                figures["peak_mb"] = max(figures["peak_mb"], megabytes(server))

    threading.Thread(target=watch, daemon=True).start()
    began = time.monotonic()
    yield figures
    done.set()
    figures["seconds"] = round(time.monotonic() - began)


def send(site, slug, flow, count=RUNS, event=None):
    hook = site.activate(slug, flow)
    return [requests.post(hook, json=event or {}).json()["run"] for _ in range(count)]


def wait_for(site, slug, status, count=RUNS):
    def have():
        time.sleep(0.5)
        return site.api("GET", f"/runs?workflow={slug}&status={status}&limit=0")["count"] == count

    eventually(have, PATIENCE_SECONDS)


def read_slowly(site, path):
    headers = {"Authorization": f"Bearer {site.token}"}
    with requests.get(f"{site.url}/api/v1{path}", headers=headers, stream=True) as response:
        time.sleep(5)
        return round(sum(map(len, response.iter_content(2**20))) / 2**20)


def large_runs(site, server, service):
    url = service.reply("/json", body=json.dumps(records(73_000)), headers=JSON)  # 5.5 MB
    with peak(server, "100 runs fetch 5.5 MB of JSON and fail") as figures:
        send(site, "fails", workflow(get(url), fail("no", "No", ["get"])))
        wait_for(site, "fails", "failed")
    assert site.api("GET", "/runs?workflow=fails&limit=1")["items"][0]["error"]["step"] == "no"
    yield figures
    with peak(server, "they are retried together") as figures:
        job = site.api("POST", "/bulk-jobs", {"action": "retry", "filter": {"workflow": "fails"}})
        eventually(lambda: site.api("GET", f"/bulk-jobs/{job['id']}")["finished_at"], PATIENCE_SECONDS)
        wait_for(site, "fails", "failed")
    yield figures
    with peak(server, "100 runs fetch it, wait, and wake together") as figures:
        wait = delay("wait", "", ["get"]) | {"config": {"until": "{{ trigger.at }}"}}
        at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 60))
        send(site, "waits", workflow(get(url), wait, transform("last", after=["wait"])), event={"at": at})
        wait_for(site, "waits", "succeeded")
    yield figures
    with peak(server, "they wake while others still fetch") as figures:
        send(site, "naps", workflow(get(url), delay("wait", "10s", ["get"]), transform("last", after=["wait"])))
        wait_for(site, "naps", "succeeded")
    yield figures


def downloads(site, server, service):
    url = service.reply("/file", body=bytes(40 * 2**20), headers={"Content-Type": "application/octet-stream"})
    with peak(server, "100 runs download 40 MB, beside 100 that POST") as figures:
        send(site, "downloads", workflow(get(url)))
        send(site, "posts", workflow(post("post", service.reply("/post", json={}))))
        wait_for(site, "posts", "succeeded")
        wait_for(site, "downloads", "succeeded")
    yield figures | {"downloads": len(service.to("/file")), "posts": len(service.to("/post"))}


def large_reads(site, server, service):
    body = {"item": "{{ item.id }}", "event": "{{ trigger }}"}
    each = post("each", service.reply("/each", json={}), body, for_each="{{ trigger.items }}")
    with peak(server, "a loop of 2,000 inputs that hold a 347 kB event, and reading it") as figures:
        [run] = send(site, "loop", workflow(each), 1, {"items": records(2000), "text": "x" * 220_000})
        wait_for(site, "loop", "succeeded", 1)
        figures["read_mb"] = read_slowly(site, f"/runs/{run}")
    yield figures
    send(site, "events", workflow(transform("a")), 300, {"items": records(16_000)})
    wait_for(site, "events", "succeeded", 300)
    with peak(server, "a slow reader lists 300 events of 1 MB") as figures:
        figures["before_mb"] = megabytes(server)
        figures["read_mb"] = read_slowly(site, "/runs?workflow=events&limit=300")
    yield figures


def measure(folder):
    for case in (large_runs, downloads, large_reads):
        (folder / case.__name__).mkdir()
        with Site(folder / case.__name__) as site, FakeHttp() as service:
            yield from case(site, site.serve(), service)
