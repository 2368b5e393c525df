from typing import Any

from django.db import models

from automate.core.names import fold
from automate.models.fields import JsonText
from automate.models.runs import Run


class NotDeleted(models.Manager["Table"]):
    def get_queryset(self) -> models.QuerySet["Table"]:
        return super().get_queryset().exclude(name="")


class Table(models.Model):
    """Deleting one takes its name away at once. Its rows follow, some at a time."""

    name = models.CharField(max_length=200)
    folded_name = models.TextField(default="", db_index=True, editable=False)
    columns = JsonText(default=list, blank=True, help_text="Every column its rows have had, in order of appearance.")
    imports = models.PositiveIntegerField(default=0, editable=False, help_text="So that one preview imports once.")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = NotDeleted()

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["name"], condition=~models.Q(name=""), name="one_table_per_name")
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.folded_name = fold(self.name)
        super().save(*args, **kwargs)


class Row(models.Model):
    """Written by `engine/host/table_rows.py`, which keeps its cells in step."""

    table = models.ForeignKey(Table, models.CASCADE, related_name="rows")
    values = JsonText()
    shape = models.BigIntegerField(default=0, editable=False, help_text="A digest of which columns hold a value.")
    added_by = models.TextField(null=True, editable=False, help_text="The tag of the run that added it.")  # noqa: DJ001
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["table", "shape"], name="rows_by_shape")]

    def __str__(self) -> str:
        return f"Row {self.pk}"


class Cell(models.Model):
    """An index of rows by the value in a column, so a match costs the same in a table of any size."""

    row = models.ForeignKey(Row, models.CASCADE, related_name="cells")
    digest = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["digest", "row"], name="rows_by_cell")]

    def __str__(self) -> str:
        return f"Cell of row {self.row_id}"


class Receipt(models.Model):
    """What a step's write to a table gave, or a part of another write that is done. Kept while it might be repeated."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    key = models.CharField(max_length=32, help_text="The call's idempotency key.")
    request = models.TextField(null=True, help_text="Its action, and a digest of its input.")  # noqa: DJ001
    result = models.TextField(help_text="As JSON.")
    sealed = models.BooleanField(help_text="Part of a discarded output: encrypted, until the run ends.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="one_receipt_per_call")]

    def __str__(self) -> str:
        return f"Receipt in run {self.run_id}"
