"""The base of each provider's fake, and short ways to use its connector through the engine."""

import re
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

from automate.triggers.polls.polling import check_now
from automate.workflows.connections import save_connection
from connectors.sdk import installed
from connectors.sdk.dropdowns import list_options
from connectors.sdk.operations import look_up
from tests.connectors.calling import context
from tests.support.fake_http import Reply
from tests.support.specs import check_openapi
from tests.support.triggers import live, payloads
from tests.support.workflows import action, workflow

TOKEN = "fake-token-0123456789"
PAGE_SIZE = 2


def route(pattern):
    """Marks the method that answers "METHOD /path". It gets the request and the pattern's groups."""

    def mark(method):
        method.pattern = pattern
        return method

    return mark


class Provider:
    name = ""
    spec = ""
    examples = {}  # A config for each action and poll.
    options = {}  # For each dropdown, as (operation, input), what it offers.
    pages_before_a_failure = 1
    deepest = 10_000  # How many results one search gives, where that is limited.
    greeting = None  # What testing the connection says.
    # How the provider refuses, and the words that must reach the author; limits, and the pause it means; turns away.
    refusal: tuple[Reply, str]
    limit: tuple[Reply, float]
    expired: Reply

    def __init__(self, server, engine):
        self.server, self.engine, self.connector = server, engine, installed()[self.name]
        self.requests, self.items, self.next_replies, self.revoked = [], [], [], False
        self._routes = [method for method in vars(type(self)).values() if hasattr(method, "pattern")]
        self.pauses = []  # Those that the connection was told to make. None is sat out.
        self._tokens = 0
        for method in ("GET", "POST", "PUT", "PATCH"):
            server.script(method, self._answer)
        self.connect()

    def credentials(self):
        return {"token": TOKEN}

    def is_signed(self, request):
        return request.headers["Authorization"] == f"Bearer {self.token}"

    def check_against_spec(self, request):
        check_openapi(self.spec, request)

    @property
    def token(self):
        return f"{TOKEN}-{self._tokens}" if self._tokens else TOKEN

    def issue_token(self, request=None):
        """The earlier ones stop working."""
        self._tokens += 1
        return Reply(json={"access_token": self.token, "expires_in": 1800, "refresh_token": f"refresh-{self._tokens}"})

    def add(self, count, seconds_apart=1):
        """New items at the source, which lists the newest first. Each has a number `n` and a time `at`."""
        for _ in range(count):
            last = self.items[0] if self.items else {"n": 0, "at": datetime.now(UTC).replace(microsecond=0)}
            self.items.insert(0, {"n": last["n"] + 1, "at": last["at"] + timedelta(seconds=seconds_apart)})

    def page(self, cursor, items=None):
        """Some items, and the cursor of the rest if there are any."""
        items, start = self.items if items is None else items, int(cursor or 0)
        return items[start : start + PAGE_SIZE], str(start + PAGE_SIZE) if start + PAGE_SIZE < len(items) else None

    def _answer(self, request):
        if request.path.endswith("token"):
            return self.issue_token(request)
        self.requests.append(request)
        if self.revoked or not self.is_signed(request):
            return self.expired
        if self.next_replies and (reply := self.next_replies.pop(0)):
            return reply
        for method in self._routes:
            if found := re.fullmatch(method.pattern, f"{request.method} {request.path}"):
                answer = method(self, request, *map(unquote, found.groups()))
                return answer if isinstance(answer, Reply) else Reply(json=answer)
        return Reply(404)

    def connect(self, **changes):
        self.connection = {"base_url": self.server.url(), "rate_limit": "9999/s", **self.credentials(), **changes}
        save_connection("account", self.name, self.connection)

    def step(self, name, payload=None, options=None, **changes):
        """Run the action's example with some inputs changed, and give the step as the ledger has it."""
        config = self.examples.get(name, {}) | changes
        step = action("call", f"{self.name}.{name}", config, connection="account", **options or {})
        return self.engine.run(workflow(step), payload)["steps"]["call"]

    def output(self, name, payload=None, **changes):
        step = self.step(name, payload, **changes)
        assert step["status"] == "succeeded", step["error"]
        return step["output"]

    def error(self, name, payload=None, **changes):
        step = self.step(name, payload, **changes)
        assert step["status"] == "failed", step["output"]
        return step["error"]

    def sent(self, name, payload=None, **changes):
        """The last request of an action that succeeds."""
        self.output(name, payload, **changes)
        return self.requests[-1]

    def watch(self, event, **changes):
        config = self.examples.get(event, {}) | changes
        self.flow = live({"connector": self.name, "event": event, "connection": "account", "config": config})

    def poll(self):
        """What a check starts runs for."""
        before = len(payloads())
        assert check_now(self.flow).error is None
        return payloads()[before:]

    def try_connection(self):
        return look_up(context(self.name, connection=self.connection), "Test", self.connector.connection_test)

    def offered(self, operation, field):
        declared = (self.connector.actions | self.connector.triggers)[operation].inputs.fields[field]
        return list_options(context(self.name, connection=self.connection), declared, self.examples[operation])


def asked(request, name):
    return request.query.get(name, [None])[0]


def stamp(item, form="%Y-%m-%dT%H:%M:%SZ"):
    return item["at"].strftime(form)
