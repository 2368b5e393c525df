import pytest

from automate.models import Connection
from automate.workflows.curl_import import read_curl


@pytest.mark.parametrize(
    ("command", "fields"),
    [
        ("curl https://x.test/a -H 'Authorization: Bearer SECRET'", {"auth": "bearer", "token": "SECRET"}),
        ("curl https://x.test/a -u me:SECRET", {"auth": "basic", "username": "me", "password": "SECRET"}),
        ("curl https://me:SECRET@x.test/a", {"auth": "basic", "username": "me", "password": "SECRET"}),
        ("curl https://x.test/a -H 'X-Api-Key: SECRET'", {"auth": "header", "name": "X-Api-Key", "value": "SECRET"}),
        ("curl 'https://x.test/a?key=SECRET'", {"auth": "query", "name": "key", "value": "SECRET"}),
    ],
)
def test_a_curl_commands_credential_goes_to_a_connection(db, command, fields):
    found = read_curl(command)
    assert found.with_connection(found.movable.suggested_name) == {"method": "GET", "url": "https://x.test/a"}
    assert Connection.objects.get(name="x-test").read_fields() == fields | {"base_url": "https://x.test"}
