"""Making and revoking API tokens."""

from automate.models import ApiToken, User, audit
from automate.models.transactions import writing


def issue(user: User | None, name: str) -> str:
    """Returns the token, which cannot be read again."""
    with writing():
        audit.record("created", ApiToken(name=name), f"for {user}" if user else "with an owner's rights")
        return ApiToken.issue(user, name)


def revoke(token: ApiToken) -> None:
    with writing():
        audit.record("revoked", token, f"of {token.user}" if token.user else "")
        token.delete()
