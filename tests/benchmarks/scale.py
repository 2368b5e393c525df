"""Each job at a small size and at ten times that, through the interface a user would use."""

import asyncio
import json
import ssl
import statistics
import threading
import time

import requests
import trustme

from automate.core import yamltext
from tests.benchmarks import load
from tests.benchmarks.throughput import megabytes
from tests.support.fake_http import FakeHttp
from tests.support.site import Site
from tests.support.waiting import eventually
from tests.support.workflows import action, delay, post, transform, workflow


def ms(job, *arguments):
    began = time.perf_counter()
    job(*arguments)
    return round((time.perf_counter() - began) * 1000)


class Bench:
    def __init__(self, site, sink):
        self.site, self.sink = site, sink
        self.url = sink.reply("/x", json={"ok": True})
        self.server = site.serve()
        self.probe = site.activate("probe", workflow(post("call", sink.reply("/probe"))))

    def run_ms(self, slug, steps, payload=None):
        """From posting the event until a last step has called out."""
        done = f"/done/{slug}"
        last = post("last", self.sink.reply(done), after=[step["key"] for step in steps][-200:])
        hook, body = self.site.activate(slug, workflow(*steps, last)), json.dumps(payload or {})
        began = time.perf_counter()
        run = requests.post(hook, data=body, headers={"Content-Type": "application/json"}).json()["run"]
        eventually(lambda: self.sink.requests and self.sink.requests[-1].path == done, 300)
        figures = {"run_ms": round((time.perf_counter() - began) * 1000)}
        self.sink.requests.clear()
        return figures | {"read_run_ms": ms(self.site.api, "GET", f"/runs/{run}")}

    def probe_ms(self):
        """How long another workflow's event takes to reach its action."""
        waits = []
        for _ in range(15):
            seen = len(self.sink.to("/probe"))
            waits.append(ms(lambda: (requests.post(self.probe), self.sink.wait_for("/probe", seen + 1))))  # noqa: B023
            time.sleep(0.05)
        return {"other_workflow_p50_ms": statistics.median(waits), "other_workflow_worst_ms": max(waits)}

    def flood(self, hook, events):
        async def send():
            ids, tally = list(map(str, range(events))), load.Tally()
            await asyncio.gather(*(load.send(hook, ids, 0, tally) for _ in range(32)))

        return round(events / ms(asyncio.run, send()) * 1000)

    def count(self, query):
        return self.site.api("GET", f"/runs?limit=0&{query}")["count"]


def long_workflows(bench):
    for size in (99, 999):
        steps = [transform("s0", {"n": 0})]
        steps += [transform(f"s{n}", {"n": f"{{{{ step{n}.n | plus: 1 }}}}"}, [f"s{n - 1}"]) for n in range(1, size)]
        slug, site = f"long-{size}", bench.site
        file = site.write(yamltext.dumps(workflow(*steps, name=f"File {size}")), "long.yaml")
        commands = {f"{name}_command_ms": ms(site.command, name, file) for name in ("validate", "import", "run")}
        yield {"steps": size + 1, **bench.run_ms(slug, steps), **commands} | {
            "export_command_ms": ms(site.command, "export", slug),
            "get_ms": ms(site.api, "GET", f"/workflows/{slug}"),
            "put_step_ms": ms(site.api, "PUT", f"/workflows/{slug}/steps/s0", transform("s0", {"n": 1})),
            "activate_ms": ms(site.api, "POST", f"/workflows/{slug}/activate"),
        }


def wide_workflows(bench):
    for size in (20, 200):
        yield {
            "calls_side_by_side": size,
            **bench.run_ms(f"wide-{size}", [post(f"s{n}", bench.url) for n in range(size)]),
        }


def large_payloads(bench):
    steps = [transform("copy", "{{ trigger }}"), post("send", bench.url, "{{ steps.copy }}", ["copy"])]
    for size in (0.5, 5):
        payload = [{"sku": f"SKU-{n:07}", "title": "Walnut shelf", "n": 1} for n in range(int(size * 18_000))]
        yield {"payload_mb": size, **bench.run_ms(f"payload-{len(payload)}", steps, payload)}


def loops(bench):
    each = {"for_each": "{{ trigger }}"}
    row = {"table": "loop", "match": {"id": "{{ item }}"}, "values": {"seen": True}}
    kinds = {
        "transform": transform("each", "{{ item | plus: 1 }}", **each),
        "call": post("each", bench.url, "{{ item }}", **each),
        "call-parallel": post("each", bench.url, "{{ item }}", parallel=20, **each),
        "upsert": action("each", "tables.upsert_row", row, **each),
    }
    for kind, step in kinds.items():
        for size in (100, 1000, 10_000):
            yield {"loop": kind, "items": size, **bench.run_ms(f"loop-{kind}-{size}", [step], [*range(size)])}


def table_writes(bench):
    """The work of the VIP orders example: an upsert and a new row for each event."""
    tag = action(
        "tag",
        "tables.upsert_row",
        {"table": "customers", "match": {"id": "{{ trigger.id }}"}, "values": {"tag": "VIP"}},
    )
    task = action("task", "tables.add_row", {"table": "tasks", "values": {"title": "Call {{ trigger.customer.name }}"}})
    for size in (500, 5000):
        hook, began = bench.site.activate(f"tables-{size}", workflow(tag, task)), time.perf_counter()
        bench.flood(hook, size)
        eventually(lambda: bench.count(f"workflow=tables-{size}&status=succeeded") == size, 120)  # noqa: B023
        yield {"table_runs": size, "runs_per_s": round(size / (time.perf_counter() - began))}


def https(bench):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with FakeHttp(tls=context) as secure:
        secure.reply("/x", json={"ok": True})
        bench.site.connect("tls", "http", base_url=secure.url(), ca_certificate=authority.cert_pem.bytes().decode())
        for size in (100, 1000):
            step = post("each", "/x", for_each="{{ trigger }}", parallel=20, connection="tls")
            yield {"https_calls": size, **bench.run_ms(f"https-{size}", [step], [*range(size)])}


def waiting_delays(bench):
    hook, total = bench.site.activate("delays", workflow(delay("wait", "1d"))), 0
    for size in (10_000, 100_000):
        rate, total = bench.flood(hook, size - total), size
        eventually(lambda: bench.count("status=waiting") == total, 120)  # noqa: B023
        yield {"waiting": size, "intake_per_s": rate, **bench.probe_ms(), "mb": megabytes(bench.server)}


def many_workflows(bench):
    for size in (100, 1000):
        files = [bench.site.write(workflow(transform("a"), name=f"Many {n}"), f"many-{n}.json") for n in range(size)]
        imported = ms(bench.site.command, "import", *files, "--activate")
        listed = ms(bench.site.api, "GET", f"/workflows?limit={size}")
        yield {"workflows": size, "import_all_ms": imported, "list_all_ms": listed, **bench.probe_ms()}


def backlog(bench):
    steps = [transform(f"s{n}", after=[f"s{n - 1}"] if n else []) for n in range(50)]
    hook = bench.site.activate("backlog", workflow(*steps))
    bench.server.stop()
    web = bench.site.serve(only="web")
    bench.flood(hook, 50_000)
    web.stop()
    bench.server = bench.site.serve()
    yield {"backlog": 50_000, **bench.probe_ms(), "still_queued": bench.count("status=queued")}
    eventually(lambda: not bench.count("status=queued"), 300)


def hung_target(bench):
    gate = threading.Event()
    with FakeHttp() as hung:
        bench.flood(bench.site.activate("hung", workflow(post("call", hung.reply("/x", hold=gate, delay=20)))), 5000)
        hung.wait_for("/x", 1000)
        yield {"calls_hanging": len(hung.requests), **bench.probe_ms(), "mb": megabytes(bench.server)}
        gate.set()


JOBS = [
    long_workflows,
    wide_workflows,
    large_payloads,
    loops,
    table_writes,
    https,
    waiting_delays,
    many_workflows,
    backlog,
    hung_target,
]


def measure(folder):
    with Site(folder) as site, FakeHttp() as sink:
        bench = Bench(site, sink)
        yield {"idle": True, **bench.probe_ms()}
        for job in JOBS:
            yield from job(bench)
