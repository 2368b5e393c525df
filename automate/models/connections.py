from typing import Any

from django.db import models

from automate.core import jsontext
from automate.models.fields import Prose
from automate.models.sealing import seal, unseal


class Connection(models.Model):
    """An account at a service. All of its fields are encrypted."""

    name = models.CharField(max_length=200, unique=True)
    connector = models.CharField(max_length=200)
    sealed = models.TextField(editable=False)
    sealed_token = models.TextField(editable=False, default="")
    # Raised with each new token, so that a slow worker cannot put an older one back.
    token_number = models.PositiveIntegerField(editable=False, default=0)
    broken_at = models.DateTimeField(null=True, editable=False, help_text="Since when the provider turns it away.")
    problem = Prose(editable=False, default="")
    paused_until = models.FloatField(null=True, editable=False, help_text="As its service asked, in Unix seconds.")
    queued_until = models.FloatField(null=True, editable=False, help_text="When the last waiting step comes back.")
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def read_fields(self) -> dict[str, Any]:
        return dict(jsontext.loads(unseal(self.sealed)))

    def write_fields(self, fields: dict[str, Any]) -> None:
        self.sealed = seal(jsontext.dumps(fields).encode())

    def read_token(self) -> list[Any]:
        return list(jsontext.loads(unseal(self.sealed_token))) if self.sealed_token else []

    @staticmethod
    def token_columns(token: tuple[Any, ...]) -> dict[str, Any]:
        """For the update that stores a new OAuth token."""
        sealed = seal(jsontext.dumps(list(token)).encode())
        return {"sealed_token": sealed, "token_number": models.F("token_number") + 1}


class Slot(models.Model):
    """A recent or imminent call, which counts towards its connection's rate."""

    # Without a constraint, so that deleting a connection cannot fail the commit that books for it.
    connection = models.ForeignKey(Connection, models.CASCADE, db_index=False, db_constraint=False)
    at = models.FloatField(help_text="In Unix seconds.")

    class Meta:
        indexes = [models.Index(fields=["connection", "at"], name="slots_by_time")]

    def __str__(self) -> str:
        return f"Call at {self.at}"
