"""What every admin page shares: no secrets, and lists that cost the same at any size."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Max, Model, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from automate.core import jsontext
from automate.models import audit
from automate.models.fields import JsonText
from automate.web.templatetags.values import SHOWN_CHARACTERS

SECRET = re.compile("sealed|token|digest|password|secret")
MOST_ROWS_COUNTED = 10_000
RECENT_ROWS = 100_000

site = admin.AdminSite()
site.site_header = site.site_title = "Automate admin"
site.index_title = "Stored data"


class CappedPaginator(Paginator):
    @cached_property
    def count(self) -> int:
        return self.object_list.order_by().values("pk")[:MOST_ROWS_COUNTED].count()  # type: ignore[attr-defined]


class RecentFilter(admin.ChoicesFieldListFilter):
    """For a column with no index, where looking for a rare value would read the whole table."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.title = f"{self.title} (newest {RECENT_ROWS:,})"

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any] | None:
        if self.used_parameters:
            newest = queryset.model.objects.aggregate(id=Max("pk"))["id"] or 0
            queryset = queryset.filter(pk__gt=newest - RECENT_ROWS)
        return super().queryset(request, queryset)


class BaseAdmin(admin.ModelAdmin):
    """Shows every field but the secret and `hidden` ones. Only those named in `editable` can be changed."""

    editable: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    deferred: tuple[str, ...] = ()
    paginator = CappedPaginator
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        for field in self.opts.fields:
            if isinstance(field, JsonText):
                setattr(self, f"{field.name}_json", _as_json(field.name))

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).defer(*self.deferred)

    def get_fields(self, request: HttpRequest, obj: Model | None = None) -> Any:
        return [*self.editable, *self.get_readonly_fields(request, obj)]

    def get_readonly_fields(self, request: HttpRequest, obj: Model | None = None) -> Any:
        shown = [field for field in self.opts.fields if self._is_shown(field.name) and field.name not in self.editable]
        return [f"{field.name}_json" if isinstance(field, JsonText) else field.name for field in shown] if obj else []

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        # A filter typed into the address could read a secret letter by letter.
        return all(map(self._is_shown, lookup.split("__"))) and super().lookup_allowed(lookup, value, request)

    def log_addition(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        audit.record("added", obj)
        return super().log_addition(request, obj, message)

    def log_change(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        entry = super().log_change(request, obj, message)
        audit.record("changed", obj, entry.get_change_message())
        return entry

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        for obj in queryset:
            audit.record("deleted", obj)
        return super().log_deletions(request, queryset)

    def _is_shown(self, name: str) -> bool:
        return name not in self.hidden and not SECRET.search(name)


def _as_json(name: str) -> Callable[[Model], str]:
    @admin.display(description=name.replace("_", " "))
    def show(obj: Model) -> str:
        text = jsontext.dumps(getattr(obj, name), indent=2)
        return format_html("<pre>{}{}</pre>", text[:SHOWN_CHARACTERS], "…" * (len(text) > SHOWN_CHARACTERS))

    return show


def never(*_: Any, **__: Any) -> bool:
    return False


class ReadOnlyAdmin(BaseAdmin):
    has_add_permission = has_change_permission = has_delete_permission = never


class DeletesItsParts(BaseAdmin):
    """Django would list every part, and refuse because the parts' own pages are read-only."""

    def parts_of(self, obj: Any) -> dict[str, int]:
        """What goes with it that a person would miss, and how many of each."""
        return {}

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        counts = Counter({str(self.opts.verbose_name_plural): len(objs)})
        for obj in objs:
            counts += Counter(self.parts_of(obj))
        return [str(obj) for obj in objs], counts, set(), []


class WorkflowPartAdmin(ReadOnlyAdmin):
    list_select_related = ["workflow"]
    search_fields = ["workflow__name", "workflow__slug"]
    ordering = ["-pk"]
