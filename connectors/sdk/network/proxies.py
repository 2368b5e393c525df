"""The standard proxy variables."""

import socket
from functools import lru_cache
from urllib.request import proxy_bypass

from requests.utils import get_environ_proxies, select_proxy

from connectors.sdk.errors import StepError
from connectors.sdk.network.addresses import AddressPolicy, blocked
from connectors.sdk.network.sockets import resolve
from connectors.sdk.network.urls import Origin, Url, parse_url

LOCAL_SUFFIXES = (".localhost", ".local", ".localdomain", ".internal", ".lan", ".corp", ".home", ".home.arpa", ".svc")


@lru_cache(maxsize=1024)
def proxy_for(origin: Origin) -> Url | None:
    # requests overlooks an exception that names an IP address together with a port.
    if proxy_bypass(f"{origin.host}:{origin.port}"):
        return None
    proxy = select_proxy(str(origin), get_environ_proxies(str(origin)))
    try:
        return parse_url(proxy if "://" in proxy else f"http://{proxy}") if proxy else None
    except StepError:
        raise StepError("network", "The proxy variables must name an http:// or https:// proxy.", sent=False) from None


def check_target(origin: Origin, policy: AddressPolicy) -> None:
    """The proxy picks the address, so all that the name has must be allowed."""
    host = origin.host.rstrip(".")
    try:
        addresses = [entry[4][0] for entry in resolve(host, origin.port, None)]
    except socket.gaierror:
        # On some networks only the proxy can look up outside names.
        if ("." not in host or host.endswith(LOCAL_SUFFIXES)) and not policy.lists(host):
            raise blocked(host) from None
        return
    for address in addresses:
        if not policy.allows(host, address):
            raise blocked(host, address)
