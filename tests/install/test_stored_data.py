"""Each release leaves a data folder here, with what its API answered. Never change one: later versions must open it."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import requests

from tests.support.browser import sign_in
from tests.support.site import Site


def is_kept(before, now):
    """A later version may say more, but nothing else."""
    if isinstance(before, dict):
        return all(key in now and is_kept(value, now[key]) for key, value in before.items())
    if isinstance(before, list):
        return len(before) == len(now) and all(map(is_kept, before, now))
    return before == now


@pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("data-*")), ids=lambda folder: folder.name)
def test_a_data_folder_opens_whole_and_its_work_goes_on(folder, tmp_path):
    recorded = json.loads((folder / "answers.json").read_text())
    with Site(tmp_path) as site:
        shutil.copytree(folder, site.data)
        site.token = recorded["token"]
        site.serve()
        for path, before in recorded["answers"].items():
            assert is_kept(before, site.api("GET", path)), path

        file = recorded["answers"]["/runs/1"]["steps"]["file"]["file"]["file"]
        assert sign_in(site, "owner").get(f"{site.url}/runs/1/files/{file}/").content == bytes(range(256))
        secret = site.command("shell", "-v0", "-c", "print(Connection.objects.get().read_fields()['token'])")
        assert secret.stdout == "fixture-token\n"

        site.api("POST", "/runs/1/steps/wait/resume")
        assert site.run_when(1)["status"] == "succeeded"
        assert site.api("GET", "/tables/resumed/rows")["items"] == [{"code": "kept-sealed", "size": 256}]

        hook = site.url + recorded["answers"]["/workflows/digest"]["webhook_path"]
        repeated, third = (requests.post(hook, json={"id": n, "total": n}).json()["run"] for n in (2, 3))
        assert (repeated, site.run_when(third)["steps"]["count"]["output"]) == (None, 6)


def what_migrations_change(database):
    tables = ("fileuse", "rerun", "importedconnector", "triggerstate", "table", "row")
    with closing(sqlite3.connect(database)) as stored:
        return {table: stored.execute(f"SELECT * FROM automate_{table}").fetchall() for table in tables}


def test_an_old_backup_is_restored_as_its_data_folder_is_upgraded(tmp_path):
    folder = Path(__file__).parent / "data-0.1.0"
    upgraded, restored = (Site(tmp_path / name) for name in ("upgraded", "restored"))
    shutil.copytree(folder, upgraded.data)
    file = json.loads((folder / "answers.json").read_text())["answers"]["/runs/1"]["steps"]["file"]["file"]
    api = {"base_url": "https://a.example", "endpoints": [{"name": "put", "path": "https://b.example/files"}]}
    with closing(sqlite3.connect(upgraded.data / "automate.sqlite3")) as old, old:
        old.execute("UPDATE automate_event SET payload = ?", [json.dumps(file, separators=(",", ":"))])
        old.execute("INSERT INTO automate_importedconnector VALUES (1, 'api', ?, '', '2027-01-01')", [json.dumps(api)])
        old.execute("UPDATE automate_version SET trigger = json_set(trigger, '$.connector', 'feed')")
        old.execute("""UPDATE automate_triggerstate SET cursor = '{"If-None-Match": "1"}'""")
        old.execute(
            "INSERT INTO automate_auditentry (at, actor, action, kind, subject, detail) "
            "VALUES ('2027-01-01', 'owner', 'ran again', 'run', 'run 1', 'as run 2')"
        )
    upgraded.command("token")
    restored.command("restore", *upgraded.data.glob("before-*.backup"))
    expected, found = (what_migrations_change(site.data / "automate.sqlite3") for site in (upgraded, restored))
    assert all(expected[table] for table in ("fileuse", "rerun", "importedconnector", "triggerstate"))
    assert found == expected
