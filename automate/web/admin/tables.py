from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from automate.core import jsontext
from automate.core.errors import InvalidInput
from automate.engine.host import table_rows
from automate.models import Row, Table
from automate.models.transactions import writing
from automate.tables.editing import locked
from automate.web.admin.base import DeletesItsParts, ReadOnlyAdmin, never, site


class RowForm(forms.ModelForm):
    def clean_values(self) -> dict[str, Any]:
        try:
            values = jsontext.parse(self.data["values"])
        except InvalidInput as error:
            raise forms.ValidationError(str(error)) from None
        if not isinstance(values, dict):
            raise forms.ValidationError("A row is a JSON object, from column to value.")
        return values


@admin.register(Table, site=site)
class TableAdmin(ReadOnlyAdmin):
    """A table is deleted on its own page: the admin would do it in one long transaction."""

    list_display = ["name", "columns", "created_at"]
    search_fields = ["name"]


@admin.register(Row, site=site)
class RowAdmin(DeletesItsParts):
    form = RowForm
    editable = ("values",)
    list_display = ["__str__", "table", "preview", "created_at"]
    list_filter = ["table"]
    search_fields = ["values"]
    ordering = ["-id"]
    has_add_permission = never

    def get_queryset(self, request: HttpRequest) -> QuerySet[Row]:
        return super().get_queryset(request).exclude(table__name="")

    def preview(self, row: Row) -> str:
        return jsontext.dumps(row.values)[:120]

    def save_model(self, request: HttpRequest, obj: Row, form: Any, change: bool) -> None:
        with writing():
            table = locked(obj.table)
            values = table_rows.in_columns(table.columns, obj.values)
            table_rows.replace_rows(table, [(obj.pk, row.values, values) for row in table.rows.filter(pk=obj.pk)])
