"""A connection to a real database with a table of orders, used through the engine."""

from automate.workflows.connections import save_connection
from tests.support.workflows import action, workflow


class Database:
    def __init__(self, engine, url):
        self.engine, self.url = engine, url
        self.connect(url)
        self.output("create table orders (id int primary key, name varchar(200), total numeric(30, 2), paid boolean)")
        self.output("insert into orders values (1, 'Ada', 10.50, true), (2, 'O''Brien', 20, false)")

    def connect(self, url, **more):
        save_connection("db", "sql", {"url": url, **more})

    def step(self, sql, payload=None, options=None, **config):
        step = action("call", "sql.query", {"sql": sql, **config}, connection="db", **options or {})
        return self.engine.run(workflow(step), payload)["steps"]["call"]

    def output(self, *arguments, **config):
        step = self.step(*arguments, **config)
        assert step["status"] == "succeeded", step["error"]
        return step["output"]

    def error(self, *arguments, **config):
        step = self.step(*arguments, **config)
        assert step["status"] == "failed", step["output"]
        return step["error"]

    def ids(self, where, payload=None, **config):
        return [row["id"] for row in self.output(f"select id from orders where {where}", payload, **config)["rows"]]
