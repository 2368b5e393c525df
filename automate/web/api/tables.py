from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Query, Router

from automate.models import Table
from automate.web.api.lists import Window

router = Router(tags=["tables"])


@router.get("/tables/{path:name}/rows")
def list_rows(request: HttpRequest, name: str, window: Query[Window]) -> dict[str, Any]:
    """Oldest first, as flat objects from column to value."""
    return window.of(get_object_or_404(Table, name=name).rows.all(), lambda row: row.values)
