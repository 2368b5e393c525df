import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import requests

from tests.support.site import EXAMPLES, ROOT, Site


def test_the_wheel_alone_does_the_main_job(tmp_path, smtp, monkeypatch):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT], check=True)
    venv.create(home := tmp_path / "venv")
    pip = [sys.executable, "-m", "pip", "--python", home / "bin/python", "install", "--no-deps", "--no-index"]
    subprocess.run([*pip, *tmp_path.glob("*.whl")], check=True)
    # The libraries are borrowed rather than downloaded. A folder named in a .pth file brings no link to the checkout.
    [packages] = home.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    monkeypatch.chdir(tmp_path)
    where = subprocess.check_output([home / "bin/python", "-c", "import automate; print(automate.__file__)"], text=True)
    assert Path(where).is_relative_to(home)
    assert len([*packages.glob("automate/gallery/*.yaml")]) == len([*ROOT.glob("automate/gallery/*.yaml")]) > 0

    with Site(tmp_path, program=[str(home / "bin/automate")]) as site:
        server = site.serve()
        page = requests.get(re.search(r"http\S+/setup/\S+", server.output)[0])
        assets = re.findall(r'(?:href|src)="(/[^"#]+\.(?:css|js|svg))', page.text)
        assert assets
        assert all(requests.get(site.url + asset).ok for asset in assets)

        site.connect("mail", "email", **smtp.connection)
        file = site.write((EXAMPLES / "vip-orders.yaml").read_text().replace("1d", "10ms"), "vip.yaml")
        hook = re.search(r"/hooks/[\w-]+", site.command("import", file, "--activate").stdout)[0]
        order = {"id": 7, "total": 900, "customer": {"name": "Åsa", "email": "asa@example.com"}}
        assert site.run_when(requests.post(site.url + hook, json=order).json()["run"])["status"] == "succeeded"
        assert smtp.messages[0]["Subject"] == "Thank you for order 7"
