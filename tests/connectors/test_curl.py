import pytest

from connectors.http.curl import from_curl
from tests.connectors.calling import failure, request

URL = "https://api.test/a"


@pytest.mark.parametrize(
    ("command", "config"),
    [
        (f"$ curl -sSL '{URL}' --compressed -o out | jq .", {"method": "GET"}),
        (f"curl -I --url {URL}", {"method": "HEAD"}),
        (
            f"curl -XPUT {URL} \\\r\n -H 'content-type: application/json' \\\n -d '{{\"a\": 1}}'",
            {"method": "PUT", "json": {"a": 1}},
        ),
        (f"curl --json '[1]' {URL}", {"json": [1]}),
        (f"curl {URL} -d a=1 -d a=2 --data-urlencode 'b=x&y'", {"form": {"a": ["1", "2"], "b": "x&y"}}),
        (f"curl {URL} --data-raw -a=1 -d -b=2", {"form": {"-a": "1", "-b": "2"}}),
        (f"curl -G {URL} -d a=1", {"method": "GET", "url": f"{URL}?a=1"}),
        (
            f"curl {URL} -u key: -A me -H 'Accept-Encoding: br'",
            {"method": "GET", "headers": {"Authorization": "Basic a2V5Og==", "User-Agent": "me"}},
        ),
        (
            f"curl {URL} -H 'Content-Type: text/plain' --data-raw $'it\\'s\\n\\u00e5 €'",
            {"body": "it's\nå €", "headers": {"Content-Type": "text/plain"}},
        ),
        (f'curl {URL} -d "price=\\$5"', {"form": {"price": "$5"}}),
        (f"curl {URL} -F note=hi -F doc=@a.pdf", {"form": {"note": "hi"}, "files": {"doc": "{{ files.doc }}"}}),
    ],
)
def test_a_command_becomes_a_step(command, config):
    assert from_curl(command) == {"method": "POST", "url": URL, **config}


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("", "begins with curl"),
        (f"wget {URL}", "begins with curl"),
        ("curl -s", "one address"),
        (f"curl '{URL}", "quote"),
        (f"curl {URL} -d @body.json", "body.json"),
        (f"curl {URL} --cert me.pem", "--cert"),
        (f"curl {URL} -H", "-H"),
    ],
)
def test_a_command_that_cannot_be_a_step_says_why(command, complaint):
    assert complaint in failure(from_curl, command).message


def test_the_step_sends_what_curl_would(fake_http):
    url = fake_http.reply("/")
    request(**from_curl(f"""curl {url} -d '{{"a": "b=c"}}'"""))
    request(**from_curl(f"curl {url} -F note=hi"))
    plain, multipart = fake_http.requests
    assert (plain.body, plain.headers["Content-Type"]) == (b'{"a": "b=c"}', "application/x-www-form-urlencoded")
    assert multipart.headers.get_content_type() == "multipart/form-data"
