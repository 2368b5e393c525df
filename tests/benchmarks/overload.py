"""Far more senders than the server can store: the surplus is refused, and memory stays flat."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from urllib.parse import urlsplit

from tests.benchmarks.throughput import megabytes
from tests.support.site import Site
from tests.support.workflows import transform, workflow

SENDERS = 900
BODY = b'{"text": "%s"}' % (b"x" * 200_000)
ROUNDS, ROUND_SECONDS = 6, 4


async def send(url, answers, until):
    head = (
        f"POST {url.path} HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: {len(BODY)}\r\n\r\n"
    )
    with suppress(OSError, asyncio.IncompleteReadError):
        reader, writer = await asyncio.open_connection(url.hostname, url.port)
        while time.monotonic() < until:
            writer.write(head.encode() + BODY)
            answer = (await reader.readuntil(b"}")).lower()
            answers[answer[9:12].decode() + " with Retry-After" * (b"retry-after" in answer)] += 1
        writer.close()


def measure(folder):
    with Site(folder) as site:
        server = site.serve()
        url = urlsplit(site.activate("flooded", workflow(transform("a"))))

        async def flood(answers):
            until = time.monotonic() + ROUND_SECONDS
            sending = asyncio.gather(*(send(url, answers, until) for _ in range(SENDERS)))
            await asyncio.sleep(ROUND_SECONDS - 0.5)
            memory = megabytes(server)
            await sending
            return memory

        for _ in range(ROUNDS):
            memory = asyncio.run(flood(answers := Counter()))
            yield {"senders": SENDERS, "answers": dict(answers), "mb": memory}
