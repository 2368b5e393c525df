from django.db import models


class ImportedConnector(models.Model):
    """A connector made from an OpenAPI file. Only what its actions need is kept, as JSON."""

    name = models.CharField(max_length=60, unique=True)
    blueprint = models.TextField(editable=False)
    digest = models.CharField(max_length=64, editable=False)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
