import hashlib
from typing import Any

from django.db import models, transaction

from automate.core.values import equality_key
from automate.models.fields import JsonText


class Table(models.Model):
    name = models.CharField(max_length=200, unique=True)
    columns = JsonText(default=list, blank=True, help_text="Every column its rows have had, in order of appearance.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Row(models.Model):
    table = models.ForeignKey(Table, models.CASCADE, related_name="rows")
    values = JsonText()
    added_by = models.CharField(  # noqa: DJ001
        max_length=100, null=True, unique=True, editable=False, help_text="Keeps a repeated call from adding it twice."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Row {self.pk}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        with transaction.atomic(savepoint=False):
            if self.pk:
                self.cells.all().delete()
            super().save(*args, **kwargs)
            Cell.objects.bulk_create(
                Cell(row=self, digest=cell_digest(self.table_id, column, value))
                for column, value in self.values.items()
            )
            if new_columns := [column for column in self.values if column not in self.table.columns]:
                self.table.columns += new_columns
                self.table.save(update_fields=["columns"])


class Cell(models.Model):
    """An index of rows by the value in a column, so a match costs the same in a table of any size."""

    row = models.ForeignKey(Row, models.CASCADE, related_name="cells")
    digest = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["digest", "row"], name="rows_by_cell")]

    def __str__(self) -> str:
        return f"Cell of row {self.row_id}"


def cell_digest(table_id: int, column: str, value: Any) -> int:
    text = f"{table_id}\n{column}\n{equality_key(value)}"
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
