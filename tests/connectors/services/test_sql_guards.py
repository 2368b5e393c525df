"""Which databases a step may reach, and how. Tried on PostgreSQL."""

import re

import pytest

from automate.core.errors import InvalidInput
from automate.models import LedgerEntry
from automate.workflows.connections import save_connection
from connectors.sdk.values import parse_json
from connectors.sql.running import MAX_CONNECTIONS
from connectors.sql.servers import encryption, read_url
from tests.connectors.calling import MemoryHost, context, failure, perform
from tests.connectors.services.databases import Database
from tests.support.postgres import PASSWORD, Postgres
from tests.support.waiting import eventually
from tests.support.workflows import action, workflow

OURS = "select count(*) from pg_stat_activity where application_name = 'Automate'"


@pytest.fixture
def db(engine, postgres):
    return Database(engine, postgres.new_database())


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("sqlite:///orders.db", "cannot be opened"),
        ("postgresql:///shop", "one host"),
        ("postgresql://ada:secret-1@127.0.0.1/shop?host=/sockets", "option “host”"),
        ("mysql://ada:secret-1@127.0.0.1/shop?local_infile=1", "option “local_infile”"),
        ("postgresql://ada:secret-1@127.0.0.1:port/shop", "must be like"),
    ],
)
def test_a_url_that_could_reach_a_file_or_a_socket_is_not_stored(url, words):
    with pytest.raises(InvalidInput, match=words) as caught:
        save_connection("db", "sql", {"url": url})
    assert "secret-1" not in str(caught.value)


def test_a_private_address_needs_an_owners_permission(postgres):
    ctx = context("sql", connection={"url": postgres.url()}, host=MemoryHost(targets=()))
    assert failure(perform, ctx, "query", sql="select 1").kind == "blocked"


def test_automates_own_database_is_refused(db, postgres):
    postgres.execute(db.url, f"create schema aside create table {LedgerEntry._meta.db_table} ()")
    assert db.error("delete from orders")["kind"] == "blocked"
    assert postgres.execute(db.url, "select count(*) from orders") == [(2,)]


def test_a_wrong_password_blames_the_connection_and_this_machines_own_is_not_used(db, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    db.connect(db.url.replace(PASSWORD, "wrong-one"))
    error = db.error("select 1")
    assert (error["kind"], "wrong-one" in error["message"]) == ("connection", False)
    db.connect(db.url.replace(f":{PASSWORD}", ""))
    assert "password" in db.error("select 1")["message"]


def test_a_select_changes_nothing_unless_it_says_so(db):
    db.output("create sequence numbers")
    assert "changes_data" in db.error("select nextval('numbers')")["message"]
    assert db.output("select nextval('numbers')", changes_data=True)["rows"] == [{"nextval": 1}]


def test_postgresqls_own_types_and_quotes_work(db):
    sql = """select {{ trigger.tags }}::jsonb as tags, 1 = any({{ trigger.ids }}) as found, $$:a ' $$ as quoted,
        interval '1 month' as span, timestamptz '2026-03-02 09:00Z' at time zone 'UTC' as at, 'NaN'::float as odd"""
    row = {"tags": ["a"], "found": True, "quoted": ":a ' ", "span": "1 mon", "at": "2026-03-02T09:00:00", "odd": "nan"}
    assert db.output(sql, {"tags": ["a"], "ids": [1, 2]})["rows"] == [row]
    assert "not in a name" in db.error('select * from "{{ trigger.name }}"', {"name": "orders"})["message"]


def test_many_steps_share_a_few_connections_and_leave_none_open(db, postgres):
    loop = {"for_each": "{{ trigger.items }}", "parallel": 15}
    outputs = db.output(f"select ({OURS} and state = 'active') as open, pg_sleep(0.05)", {"items": [0] * 15}, loop)
    assert 1 <= max(output["rows"][0]["open"] for output in outputs) <= MAX_CONNECTIONS
    eventually(lambda: postgres.execute(db.url, OURS) == [(0,)])


def test_a_write_that_runs_out_of_time_is_stopped_and_undone(db, postgres):
    slow = "update orders set name = pg_sleep(600)::text"
    assert db.error(slow, options={"settings": {"timeout": 0.3}})["kind"] == "timeout"
    eventually(lambda: postgres.execute(db.url, OURS) == [(0,)])
    assert db.ids("name = 'Ada'") == [1]


def test_tls_is_used_when_offered_and_insisted_on_when_asked(engine, authority, ca_certificate):
    encrypted = "select ssl from pg_stat_ssl where pid = pg_backend_pid()"
    with Postgres() as server:
        db = Database(engine, server.new_database())
        db.connect(f"{db.url}?sslmode=require")
        assert "refuses SSL" in db.error(encrypted)["message"]
        server.offer_tls(authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.bytes())
        for fields in ({}, {"ca_certificate": ca_certificate}):
            db.connect(db.url, **fields)
            assert db.output(encrypted)["rows"] == [{"ssl": True}]
        db.connect(f"{db.url}?sslmode=verify-full")
        assert "not trusted" in db.error(encrypted)["message"]
    assert db.error(encrypted)["kind"] == "network"


def test_a_server_on_the_internet_must_prove_who_it_is():
    context, required = encryption(read_url("postgres://ada@db.example/shop"), "93.184.216.34", "")
    assert (context.check_hostname, required) == (True, True)


def test_a_simulation_shows_where_each_value_would_go(engine):
    step = action("call", "sql.query", {"sql": "delete from orders where id = {{ trigger.id }}"})
    run = engine.run(workflow(step), {"id": 7}, simulate=True)
    assert run["steps"]["call"]["input"] == {"sql": "delete from orders where id = ⟦7⟧"}


def test_long_decimals_keep_their_digits_in_mapped_values_and_in_json(db):
    sql = "select {{ trigger.a }}::numeric as a, {{ trigger }}::jsonb as b, array[{{ trigger }}::json] as c"
    given = parse_json('{"a": 12345678901234567.89}')
    assert db.output(sql, given)["rows"] == [given | {"b": given, "c": [given]}]


def test_a_server_with_no_room_for_a_connection_is_tried_again_and_blames_no_connection(db, postgres):
    postgres.execute(db.url, f"create role crowded login password '{PASSWORD}' connection limit 0")
    db.connect(re.sub(r"//\w+:", "//crowded:", db.url))
    step = db.step("delete from orders", options={"settings": {"retry": {"count": 1}}})
    assert (step["error"]["kind"], "too many connections" in step["error"]["message"], step["attempts"]) == (
        "sql",
        True,
        2,
    )
