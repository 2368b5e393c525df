"""Testing a connection."""

from typing import NamedTuple

from connectors.sdk.context import Context
from connectors.sdk.operations import look_up


class Verdict(NamedTuple):
    message: str
    is_sure: bool = True  # False when nothing went wrong, but nothing proved the credentials right either.


def try_out(ctx: Context) -> Verdict:
    """Raises a redacted StepError if the connection does not work."""
    return Verdict(*look_up(ctx, "The test", _try))


def _try(ctx: Context) -> Verdict:
    # A token from earlier says nothing about a client secret that has been changed since.
    if (grant := ctx.grant) and (ctx.account.token.refresh or not grant.asks_a_person(ctx.connection)):
        ctx.renew_token()
    if test := ctx.connector.connection_test:
        return Verdict(test(ctx) or "The connection works.")
    if grant:
        ctx.credentials()
        return Verdict("The provider gave an access token.")
    if not (ctx.connector.base_url or ctx.connection.get("base_url")):
        return Verdict("Its fields are complete. Only real use can show that they are right.", False)
    response = ctx.http.get("", accept_status={*range(300, 600)} - {401})
    return Verdict(
        f"{response.address.origin.host} answered {response.status} at the base URL, and did not refuse the "
        "credentials. Test a step to be sure of them.",
        False,
    )
