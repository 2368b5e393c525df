"""Encryption at rest, with a key that lives outside the database."""

from base64 import urlsafe_b64encode
from functools import cache

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.utils.crypto import salted_hmac

from automate.core.errors import InvalidInput


@cache
def _cipher(secret_key: str) -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("automate.sealing", "", secret_key, algorithm="sha256").digest()))


def seal(content: bytes) -> str:
    return _cipher(settings.SECRET_KEY).encrypt(content).decode()


def unseal(sealed: str | bytes) -> bytes:
    try:
        return _cipher(settings.SECRET_KEY).decrypt(sealed)
    except InvalidToken:
        raise InvalidInput(
            "Stored secrets cannot be decrypted: AUTOMATE_SECRET_KEY, or secret.key in the data folder, "
            "is not the key they were saved with."
        ) from None
