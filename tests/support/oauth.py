"""An OAuth 2 provider and its API on a FakeHttp. Each refresh token and each code works once."""

import base64
import hashlib
import threading
from urllib.parse import urlencode

from tests.support.fake_http import Reply

CLIENT = {"client_id": "app-1", "client_secret": "client-s3cret"}


class Provider:
    def __init__(self, server):
        self.server = server
        self.lifetime, self.rotates, self.delay = 3600, True, 0
        self.next_answers = []  # Given at /token before any real one.
        self.access, self.refresh, self.issued = None, "refresh-token-0", 0
        self._asked = None
        self._lock = threading.Lock()
        server.script("/authorize", self._authorize)
        server.script("/token", self._token)
        server.script("/api/me", self.guarded(lambda request: {"seen": request.headers["Authorization"]}))

    def connection(self, **fields):
        """The fields of an `http` connection that holds the first refresh token."""
        addresses = {"base_url": self.server.url("/api"), "token_url": self.server.url("/token")}
        return {"auth": "oauth2", **addresses, **CLIENT, "refresh_token": "refresh-token-0", **fields}

    @property
    def token_requests(self):
        return [{name: values[0] for name, values in request.form.items()} for request in self.server.to("/token")]

    def guarded(self, answer):
        def reply(request):
            is_valid = request.headers["Authorization"] == f"Bearer {self.access}"
            return Reply(json=answer(request)) if is_valid else Reply(401, json={"error": "expired"})

        return reply

    def _authorize(self, request):
        self._asked = asked = {name: values[0] for name, values in request.query.items()}
        allow, deny = (
            f"{asked['redirect_uri']}?{urlencode({'state': asked['state'], **answer})}"
            for answer in ({"code": "one-time-code"}, {"error": "access_denied"})
        )
        page = f'<link rel="icon" href="data:,"><a href="{allow}">Allow</a> <a href="{deny}">Deny</a>'
        return Reply(body=page, headers={"Content-Type": "text/html"})

    def _token(self, request):
        form = {name: values[0] for name, values in request.form.items()}
        with self._lock:
            if self.next_answers:
                return self.next_answers.pop(0)
            if not self._knows_client(request, form):
                return Reply(401, json={"error": "invalid_client"})
            if not self._grants(form):
                return Reply(400, json={"error": "invalid_grant", "error_description": f"No good: {form}"})
            self.issued += 1
            self.access = f"access-token-{self.issued}"
            answer = {"access_token": self.access, "token_type": "Bearer", "expires_in": self.lifetime}
            if self.rotates and form["grant_type"] != "client_credentials":
                answer["refresh_token"] = self.refresh = f"refresh-token-{self.issued}"
            return Reply(json=answer, delay=self.delay)

    def _knows_client(self, request, form):
        basic = "Basic " + base64.b64encode(":".join(CLIENT.values()).encode()).decode()
        return request.headers["Authorization"] == basic or CLIENT.items() <= form.items()

    def _grants(self, form):
        if form["grant_type"] != "authorization_code":
            return form["grant_type"] == "client_credentials" or form["refresh_token"] == self.refresh
        asked, self._asked = self._asked, None
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        expected = asked and (asked["code_challenge"], asked["redirect_uri"], "one-time-code")
        return expected == (challenge.decode(), form["redirect_uri"], form["code"])
