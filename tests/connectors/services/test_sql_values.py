"""Lists, and data inside quotes, on both kinds of server."""

import json

import pytest

from tests.connectors.services.databases import Database

AWKWARD = ["a,b", 'say "hi"', "back\\slash", "null", "", " x ", "{}", "it's", None]


@pytest.fixture(params=["postgres", "mariadb"])
def db(request, engine):
    return Database(engine, request.getfixturevalue(request.param).new_database())


@pytest.fixture
def pg(engine, postgres):
    return Database(engine, postgres.new_database())


def test_a_list_is_an_array_or_json_as_its_column_is(pg):
    pg.output("create type mood as enum ('up', 'down')")
    pg.output("create domain words as text[]")
    pg.output("create table t (a text[], b int[][], c mood[], d words, e jsonb, f json, g jsonb[], h text, i text[])")
    row = {"a": AWKWARD, "b": [[1, 2], [3, 4]], "c": ["up"], "d": ["x"], "e": AWKWARD, "f": [{"n": 1}]}
    row |= {"g": [{"n": 1}, [2], "x"], "h": ["x"], "i": []}
    pg.output("insert into t values (" + ",".join(f"{{{{ trigger.{name} }}}}" for name in row) + ")", row)
    stored = pg.output("select to_jsonb(t) as row from t")["rows"][0]["row"]
    assert stored == row | {"h": '["x"]'}
    for written in ("'{{ trigger.tags }}'", "array[{{ trigger.tags }}]", ":tags"):
        sql = f"update t set i = {written} where a && {written} returning i"
        assert pg.output(sql, {"tags": ["null"]}, parameters={"tags": ["null"]})["rows"] == [{"i": ["null"]}]


def test_a_list_and_quoted_json_are_stored_as_json(db):
    db.output("create table t (a json, b json)")
    data = {"list": AWKWARD, "name": 'a "b"\\\n', "n": 2}
    db.output(
        """insert into t values ({{ trigger.list }}, '{"name": "{{ trigger.name }}!", "n": {{ trigger.n }}}')""", data
    )
    texts = db.output("select concat(a) as a, concat(b) as b from t")["rows"][0].values()
    assert list(map(json.loads, texts)) == [AWKWARD, {"name": data["name"] + "!", "n": 2}]


def test_a_list_matches_however_membership_is_written(db):
    for where, ids in {
        "id = any({{ trigger.one }})": [1],
        "id=ANY ({{ trigger.none }})": [],
        "id <> all({{ trigger.one }})": [2],
        "id != all({{ trigger.none }})": [1, 2],
        "id in {{ trigger.one }}": [1],
        "id not in {{ trigger.none }}": [1, 2],
        "id in ('{{ trigger.one }}')": [1],
        "id in (abs(-2), {{ trigger.one }})": [1, 2],
        "id not in ({{ trigger.one }}, 2)": [],
    }.items():
        assert db.ids(f"{where} order by id", {"one": [1, 7], "none": []}) == ids, where
    assert "| concat" in db.error("select 1 in (2, {{ trigger.none }})", {"none": []})["message"]


def test_data_in_a_like_pattern_is_no_wildcard(db):
    db.output("insert into orders (id, name) values (3, {{ trigger.name }})", {"name": "5%_a\\!"})
    for where, part, ids in [
        ("'%{{ trigger.part }}%'", "%", [3]),
        ("'{{ trigger.part }}%'", "_", []),
        ("'%{{ trigger.part }}%'", "a\\", [3]),
        ("'%{{ trigger.part }}' escape '!'", "_a\\!", [3]),
        ("'%\\_{{ trigger.part }}%'", "a", [3]),
        ("'{{ trigger.part }}'", "A%a", [1]),
    ]:
        assert db.ids(f"name like {where}", {"part": part}) == ids, where


def test_data_can_be_a_date_or_an_interval(db):
    data = {"day": "2026-03-02", "n": 3}
    spellings = ["interval {{ trigger.n }} day", "INTERVAL '{{ trigger.n }}' DAY"]
    inside = "interval '{{ trigger.n }} days'"
    if db.url.startswith("postgres"):
        spellings.append(inside)
    else:
        assert "interval {{ n }} day" in db.error(f"select now() + {inside}", data)["message"]
    for interval in spellings:
        where = (
            f"date '{{{{ trigger.day }}}}' + {interval} = timestamp '2026-03-0{{{{ trigger.n | plus: 2 }}}} 00:00:00'"
        )
        assert db.ids(f"id = 1 and {where}", data) == [1], interval


def test_a_time_zone_can_be_data_too(pg):
    sql = "select timestamp with time zone '{{ trigger.at }}' at time zone '{{ trigger.zone }}' as at"
    assert pg.output(sql, {"at": "2026-03-02 09:00Z", "zone": "Asia/Tokyo"})["rows"] == [{"at": "2026-03-02T18:00:00"}]


def test_a_value_of_no_known_type_is_refused_with_the_form_that_works(pg):
    for sql in ("select concat('%', {{ trigger.a }}) as a", "select unnest({{ trigger.a }}) as a"):
        assert "::text" in pg.error(sql, {"a": ["x"]})["message"]
    assert pg.output("select unnest({{ trigger.a }}::text[]) as a", {"a": ["x"]})["rows"] == [{"a": "x"}]
