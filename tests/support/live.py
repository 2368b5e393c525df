"""The live pages' WebSocket, without a browser."""

import json
from itertools import count

from websockets.sync.client import connect


def open_socket(site, session_key, origin):
    headers = {"Cookie": f"sessionid={session_key}"}
    return connect(f"ws://127.0.0.1:{site.port}/live/", origin=origin, additional_headers=headers, proxy=None)


def watch(socket, feed, key, revision=None):
    socket.send(json.dumps([{"id": 1, "feed": feed, "key": key, "revision": revision}]))


def message_with(socket, text):
    return next(message for _ in count() if text in (message := json.loads(socket.recv(30)))["content"])
