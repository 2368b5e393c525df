from connectors.http.connection import WAYS, secret_has_a_way, server
from connectors.sdk import Connector
from connectors.sdk.any_request import DECLARATION, http_request

http = Connector(
    "http",
    label="HTTP",
    description="Call any API or web address.",
    color="#2563eb",
    auth=WAYS,
    connection=server,
    cross_check=secret_has_a_way,
    help="The API's own documentation names its base URL and how it wants a key sent.",
)


http.action(**DECLARATION, label="HTTP request", needs_connection=False)(http_request)
