"""Each release leaves a data folder here, with what its API answered. Never change one: later versions must open it."""

import json
import shutil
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
