"""Debian's Firefox, which Playwright cannot drive, over WebDriver BiDi."""

import json
import re
import subprocess
from itertools import count

from websockets.sync.client import connect

from tests.support.programs import require_program
from tests.support.waiting import eventually

CONTROL = "\ue009"
# Its own services stay off the network.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


class Firefox:
    def __init__(self, folder):
        program = require_program("firefox-esr", "firefox")
        lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in PREFERENCES.items()]
        (folder / "user.js").write_text("\n".join(lines))
        self._log, self._ids = folder / "firefox.log", count(1)
        command = [program, "--headless", "--no-remote", "--profile", folder, "--remote-debugging-port", "0"]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log, env={"HOME": str(folder)})

    def start(self):
        address = eventually(lambda: re.search(r"BiDi listening on (ws://\S+)", self._log.read_text()), 90)[1]
        self._socket = connect(f"{address}/session", proxy=None, open_timeout=60).__enter__()
        self.send("session.new", capabilities={})

    def stop(self):
        self._process.terminate()
        self._process.wait(60)

    def send(self, method, **params):
        self._socket.send(json.dumps({"id": (sent := next(self._ids)), "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(90))).get("id") != sent:
            pass
        assert answer["type"] == "success", answer
        return answer["result"]

    def open_tab(self, url, cookies=()):
        for cookie in cookies:
            value = {"type": "string", "value": cookie["value"]}
            self.send("storage.setCookie", cookie={"name": cookie["name"], "value": value, "domain": "127.0.0.1"})
        self._tab = self.send("browsingContext.create", type="tab")["context"]
        self.send("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def evaluate(self, expression):
        outcome = self.send("script.evaluate", expression=expression, target={"context": self._tab}, awaitPromise=True)
        return outcome["result"].get("value")

    def click(self, selector):
        box = json.loads(self.evaluate(f"JSON.stringify(document.querySelector({selector!r}).getBoundingClientRect())"))
        move = {"type": "pointerMove", "x": int(box["x"] + box["width"] / 2), "y": int(box["y"] + box["height"] / 2)}
        self._perform("pointer", [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}])

    def press(self, *keys):
        down = [{"type": "keyDown", "value": key} for key in keys]
        self._perform("key", down + [{"type": "keyUp", "value": key} for key in reversed(keys)])

    def _perform(self, device, actions):
        self.send(
            "input.performActions", context=self._tab, actions=[{"type": device, "id": device, "actions": actions}]
        )
