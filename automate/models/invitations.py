from django.db import models

from automate.models.users import Role, User


class Invitation(models.Model):
    """A link that makes one account. Its secret is stored hashed, and it is deleted when it is used."""

    digest = models.CharField(max_length=64, unique=True, editable=False)
    role = models.CharField(max_length=10, choices=Role)
    note = models.CharField(max_length=100, blank=True, help_text="Who it is for.")
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="invitations")
    expires_at = models.DateTimeField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"for {self.note}" if self.note else f"number {self.pk}"
