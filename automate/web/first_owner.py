"""The link that creates the first owner. It works only while there is no user."""

from django.utils.crypto import salted_hmac


def setup_token() -> str:
    return salted_hmac("automate.first_owner", "", algorithm="sha256").hexdigest()[:32]


def setup_path() -> str:
    return f"/setup/{setup_token()}/"
