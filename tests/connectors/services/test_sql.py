"""What holds on both kinds of server."""

import threading
from importlib import import_module

import pytest

from automate.triggers.polls.polling import check_now
from connectors.sdk import Effect, installed
from connectors.sdk.operations import look_up
from connectors.sdk.values import LongDecimal
from connectors.sql import results, running
from connectors.sql.servers import read_url
from tests.connectors.calling import context, perform
from tests.connectors.services.databases import Database
from tests.support.triggers import live, payloads

UNRULY = "x'); drop table orders; -- \\' \" %s ? :id $1 ⟦1⟧ é😀"


@pytest.fixture(params=["postgres", "mariadb"])
def db(request, engine):
    return Database(engine, request.getfixturevalue(request.param).new_database())


def test_rows_come_as_json_with_their_count(db):
    output = db.output("select id, name, total, date '2026-03-02' as day, null as nothing from orders where id = 1;")
    assert output == {
        "rows": [{"id": 1, "name": "Ada", "total": 10.5, "day": "2026-03-02", "nothing": None}],
        "count": 1,
    }
    assert set(installed()["sql"].actions["query"].sample) == set(output)
    assert db.output("update orders set total = 12345678901234567890.12") == {"rows": [], "count": 2}
    assert db.output("select max(total) as most from orders")["rows"] == [
        {"most": LongDecimal("12345678901234567890.12")}
    ]
    assert look_up(context("sql", connection={"url": db.url}), "Test", installed()["sql"].connection_test).startswith(
        "Connected"
    )


def test_mapped_data_is_bound_wherever_it_is_written(db):
    data = {"id": 3, "name": UNRULY, "total": None, "paid": True}
    step = db.step(
        "insert into orders values ({{ trigger.id }}, {{ trigger.name }}, {{ trigger.total }}, {{ trigger.paid }})",
        data,
    )
    assert step["input"]["sql"].endswith("⟦null⟧, ⟦true⟧)")
    assert db.output("select id, name, total, paid from orders where id = 3")["rows"] == [data]
    assert db.ids("name = '{{ trigger.name }}' -- {{ trigger.id }}\n and id = {{ trigger.id }}", data) == [3]
    assert db.ids("name = :name and ':id' <> '%'", data, parameters={"name": "{{ trigger.name }}"}) == [3]
    assert db.ids(
        "name like 'O''{{ trigger.part }}%' and id % 2 = 0 limit {{ trigger.most }}", {"part": "Br", "most": 1}
    ) == [2]
    assert db.ids("name = {{ trigger.name }}", {"name": "' or '1' = '1"}) == []
    assert db.ids("name = {{ trigger.name }}", {"name": 0}) == []


def test_a_list_fills_an_in(db):
    assert db.ids("name in ({{ trigger.names }})", {"names": ["Ada", "Eve"]}) == [1]
    assert db.ids("id IN ( {{ trigger.ids }} )", {"ids": []}) == []
    assert db.ids("id not in (:ids) order by id", parameters={"ids": []}) == [1, 2]


def test_data_cannot_be_a_statement_or_a_name(db):
    data = {"sql": "delete from orders", "name": "orders"}
    for sql, words in [
        ("{{ trigger.sql }}", "cannot come from mapped data"),
        ("select * from {{ trigger.name }}", "only for values"),
        ("select * from orders order by {{ trigger.name }}", "column to order by"),
        ("select 1; delete from orders", "one statement"),
        ("select :missing", "not among the “parameters”"),
        ("select id, id from orders", "Two columns"),
        ("insert into orders (id) values (3), (1)", "uplicate"),
    ]:
        assert words in db.error(sql, data)["message"]
    assert db.ids("true order by id") == [1, 2]


def test_a_result_past_the_limits_is_refused(db, monkeypatch):
    monkeypatch.setattr(results, "MAX_ROWS", 3)
    assert "more than 3 rows" in db.error("select a.id from orders a, orders b, orders c")["message"]
    monkeypatch.setattr(running, "MAX_RESPONSE_BYTES", 100_000)
    assert "larger than the limit" in db.error("select repeat('x', 1000000) as big")["message"]
    assert db.ids("id = 1") == [1]


def test_a_slow_statement_ends_at_the_timeout(db):
    sleep = "pg_sleep" if db.url.startswith("postgres") else "sleep"
    assert db.error(f"select {sleep}(600)", options={"settings": {"timeout": 0.3}})["kind"] == "timeout"


def test_a_poll_runs_each_row_once_even_with_a_lower_key(db):
    flow = live({"connector": "sql", "connection": "db", "config": {"sql": "select id, name from orders order by id"}})
    db.output("insert into orders (id, name) values (9, 'Nine')")
    check_now(flow)
    db.output("insert into orders (id, name) values (5, 'Late')")
    assert [check_now(flow).new for _ in range(2)] == [1, 0]
    assert [row for row in payloads() if row] == [{"id": 9, "name": "Nine"}, {"id": 5, "name": "Late"}]


def test_another_database_is_a_new_source_but_another_option_is_not(engine, postgres):
    other, db = (Database(engine, postgres.new_database()) for _ in range(2))
    flow = live({"connector": "sql", "connection": "db", "config": {"sql": "select id from orders"}})
    db.connect(f"{db.url}?application_name=shop")
    db.output("insert into orders (id) values (3)")
    assert check_now(flow).new == 1
    other.connect(other.url)
    other.output("insert into orders (id) values (50)")
    assert check_now(flow).held == 1  # The two share ids, so the old one may have moved here.
    assert {"id": 50} not in payloads()
    other.output("insert into orders (id) values (3)")
    assert check_now(flow).new == 1


def test_a_poll_refuses_a_key_that_repeats_and_changes_nothing(db):
    for sql, words in [("select 1 as id from orders", "same “id”"), ("delete from orders", "A trigger cannot")]:
        flow = live(
            {"connector": "sql", "connection": "db", "config": {"sql": sql, "include_existing": True}}, name=sql
        )
        assert words in check_now(flow).error


def test_mariadb_is_spoken_to_over_tls_and_verified_when_asked(engine, mariadb, ca_certificate):
    db, cipher = Database(engine, mariadb.new_database()), "show status like 'Ssl_cipher'"
    assert db.output(cipher)["rows"][0]["Value"]
    db.connect(f"{db.url}?sslmode=verify-full")
    assert "not trusted" in db.error(cipher)["message"]
    db.connect(db.url, ca_certificate=ca_certificate)
    assert db.output(cipher)["rows"][0]["Value"]


@pytest.mark.parametrize(
    ("sql", "effect"),
    [
        ("-- note\n (SELECT 1)", Effect.READ),
        ('with a as (select ⟦"delete"⟧) select * from a', Effect.READ),
        ("with a as (delete from b returning *) select * from a", Effect.WRITE),
        ("select * into copy from b", Effect.WRITE),
        ("call tidy()", Effect.WRITE),
    ],
)
def test_only_a_statement_that_reads_may_be_repeated(sql, effect):
    assert installed()["sql"].actions["query"].effect_of({"sql": sql}) is effect


def test_a_statement_that_lost_a_race_is_retried_but_a_wrong_one_is_not(db, monkeypatch):
    retry, holding, done = {"settings": {"retry": {"count": 1}}}, threading.Event(), threading.Event()
    session = import_module(f"connectors.sql.{read_url(db.url).kind}").Session
    commit = session.commit

    def slow_commit(self):
        holding.set()
        done.wait(30)
        commit(self)

    monkeypatch.setattr(session, "commit", slow_commit)
    ctx = context("sql", connection={"url": db.url})
    holder = threading.Thread(target=perform, args=(ctx, "query"), kwargs={"sql": "update orders set total = 1"})
    holder.start()
    holding.wait(30)
    step = db.step("select * from orders for update nowait", options=retry)
    done.set()
    holder.join()
    assert (step["error"]["kind"], step["attempts"]) == ("sql", 2)
    assert db.step("insert into orders (id) values (1)", options=retry)["attempts"] == 1
