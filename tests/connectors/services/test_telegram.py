from tests.connectors.services.provider import TOKEN, Provider, route
from tests.connectors.services.standard import Standard
from tests.support.fake_http import Reply


class Fake(Provider):
    name = "telegram"
    examples = {"send_message": {"chat": -1001234567890, "text": "Shipped"}}
    greeting = "Signed in as @shop_bot."
    refusal = (
        Reply(
            400, json={"ok": False, "description": "Group was upgraded", "parameters": {"migrate_to_chat_id": -1009}}
        ),
        "Group was upgraded. The group's ID is now -1009.",
    )
    limit = Reply(429, json={"ok": False, "description": "Too Many Requests", "parameters": {"retry_after": 14}}), 14
    expired = Reply(401, json={"ok": False, "error_code": 401, "description": "Unauthorized"})

    def credentials(self):
        return {"token": f"42:{TOKEN}"}

    def is_signed(self, request):
        return request.path.startswith(f"/bot42:{TOKEN}/")

    @route("GET .*/getMe")
    def who(self, request):
        return {"ok": True, "result": {"username": "shop_bot"}}

    @route("POST .*/sendMessage")
    def send(self, request):
        chat = {"id": int(request.json["chat_id"])}
        return {"ok": True, "result": {"message_id": 1, "date": 1, "chat": chat, "text": request.json["text"]}}


class TestTelegram(Standard):
    pass


def test_mapped_data_stays_text_in_either_format(service):
    data, text = {"name": "<i>@ada</i> & Co"}, "<b>{{ trigger.name }}</b>"
    plain, marked = (service.sent("send_message", data, text=text, format=each).json for each in ("text", "HTML"))
    assert (plain["text"], "parse_mode" in plain) == ("<b><i>@\u200bada</i> & Co</b>", False)
    assert (marked["text"], marked["parse_mode"]) == ("<b>&lt;i&gt;@\u200bada&lt;/i&gt; &amp; Co</b>", "HTML")


def test_any_method_can_be_called_without_the_token_showing(service):
    step = service.step("api_request", options={"settings": {"raw_response": True}}, url="getMe")
    assert (step["output"]["body"]["ok"], TOKEN in str(step)) == (True, False)
