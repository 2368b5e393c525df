from datetime import UTC, datetime, timedelta

from tests.connectors.services.provider import Provider, route
from tests.connectors.services.standard import Standard
from tests.support.fake_http import Reply


class Fake(Provider):
    name = "mastodon"
    examples = {"post": {"text": "Out now"}, "schedule_post": {"text": "Soon", "at": "2090-04-03 09:30+02:00"}}
    greeting = "Signed in as @shop."
    refusal = Reply(422, json={"error": "Validation failed: Text character limit of 500 exceeded"}), "limit of 500"
    expired = Reply(401, json={"error": "The access token was revoked"})

    @property
    def limit(self):
        reset = (datetime.now(UTC) + timedelta(seconds=280)).isoformat().replace("+00:00", "Z")
        return Reply(429, json={"error": "Too many requests"}, headers={"X-RateLimit-Reset": reset}), 280

    @route("GET /api/v1/accounts/verify_credentials")
    def who(self, request):
        return {"acct": "shop"}

    @route("POST /api/v1/statuses")
    def post(self, request):
        assert request.headers["Idempotency-Key"]
        if at := request.json.get("scheduled_at"):
            return {"id": "1", "scheduled_at": at, "params": {"text": request.json["status"]}}
        return {"id": "2", "url": "", "content": "<p></p>", "visibility": "public", "created_at": ""}


class TestMastodon(Standard):
    pass


def test_mapped_data_mentions_nobody(service):
    sent = service.sent("post", {"text": "@a@social.example"}, text="@shop {{ trigger.text }}")
    assert sent.json == {"status": "@shop @\u200ba@social.example"}


def test_a_time_is_sent_in_utc_and_one_that_is_past_or_unclear_posts_nothing(service):
    for at, words in [
        ("2020-01-01T00:00Z", "five minutes"),
        ("2090-04-03 09:30", "time zone"),
        ("03/04/2090", "2026-04-03"),
    ]:
        assert words in service.error("schedule_post", {"at": at}, at="{{ trigger.at }}")["message"]
    assert service.requests == []
    assert service.output("schedule_post")["scheduled_at"] == "2090-04-03T07:30:00Z"
