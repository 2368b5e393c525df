from django.db import models


class Lock(models.Model):
    """Says who may use a thing just now, such as a sheet or a refresh token. It goes when they are done."""

    thing = models.CharField(max_length=64, primary_key=True, help_text="A digest of its name.")
    holder = models.UUIDField()
    until = models.DateTimeField(help_text="A holder who has not renewed it by then is taken for dead.")

    def __str__(self) -> str:
        return self.thing[:12]
