"""The throughput workloads with the data in PostgreSQL, which shares the machine."""

from tests.benchmarks import throughput
from tests.support.postgres import Postgres


def measure(folder):
    with Postgres(durable=True) as server:
        yield from throughput.measure(folder, database_url=server.new_database())
