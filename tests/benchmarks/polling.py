"""A thousand polling workflows on a source that takes 500 ms, beside one whose source hangs."""

import statistics
import time
from collections import defaultdict
from itertools import pairwise

from tests.benchmarks.throughput import cpu_seconds, megabytes
from tests.support.fake_http import FakeHttp, Reply
from tests.support.site import Site
from tests.support.workflows import transform, workflow

ITEMS = [{"id": number, "name": f"Item {number}"} for number in range(50)]


def measure(folder, workflows=1_000, seconds=330):
    checks = defaultdict(list)

    def answer(request):
        checks[request.query["n"][0]].append(time.monotonic())
        return Reply(json=ITEMS, delay=0.5)

    def polling(name, url):
        trigger = {"connector": "http", "event": "new_item", "config": {"url": url}}
        return site.write(workflow(transform("note"), trigger=trigger, name=name), f"{name}.json")

    with FakeHttp() as source, Site(folder) as site:
        url = source.script("/items", answer)
        files = [polling("hung", source.script("/hung", Reply(json=[]), Reply(delay=3600)))]
        files += [polling(f"poll-{number}", f"{url}?n={number}") for number in range(workflows)]
        began = time.monotonic()
        site.command("import", *files, "--activate")
        yield {"workflows": workflows, "activation_s": round(time.monotonic() - began, 1)}
        checks.clear()
        server = site.serve()
        before = cpu_seconds(server)
        time.sleep(seconds)
        gaps = [later - earlier for times in checks.values() for earlier, later in pairwise(times)]
        yield {
            "checked": len(checks),
            "checks": sum(map(len, checks.values())),
            "mean_interval_s": round(statistics.mean(gaps), 1),
            "longest_interval_s": round(max(gaps), 1),
            "hung_requests": len(source.to("/hung")) - 1,
            "cpu_percent": round((cpu_seconds(server) - before) / seconds * 100),
            "mb": megabytes(server),
        }
