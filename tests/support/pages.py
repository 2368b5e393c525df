import json
from html.parser import HTMLParser

HTMX = {"HX-Request": "true"}


class _Buttons(HTMLParser):
    """Each button's label, address and fields, with the hidden ones of its form."""

    def __init__(self, markup):
        super().__init__()
        self.found, self._address, self._hidden, self._button = [], None, {}, None
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        own = {given["name"]: given.get("value") or ""} if "name" in given else {}
        if tag == "form":
            self._address, self._hidden = given.get("hx-post", given.get("action")), {}
        elif given.get("type") == "hidden":
            self._hidden |= own
        elif tag == "button" and (address := given.get("hx-post", "type" not in given and self._address)):
            fields = self._hidden | own | json.loads(given.get("hx-vals", "{}"))
            self.found.append(button := [given.get("aria-label", ""), address, fields])
            self._button = button

    def handle_data(self, data):
        if self._button:
            self._button[0] += data

    def handle_endtag(self, tag):
        if tag == "button":
            self._button = None
        elif tag == "form":
            self._address, self._hidden = None, {}


def press(client, markup, label, **entered):
    """Post what a browser would, on pressing the one button of the markup that has this in its label."""
    [(address, fields)] = [rest for text, *rest in _Buttons(markup).found if label in " ".join(text.split())]
    return client.post(address, fields | entered)
