"""The sidebar, and what else every page's frame needs."""

from typing import Any, NamedTuple

from django.http import HttpRequest

from automate.web.access import Area, refusal, rights
from automate.web.theme import THEME_ICONS, chosen_theme


class Section(NamedTuple):
    label: str
    icon: str
    path: str
    area: Area = Area.TEAM
    counter: str = ""  # The live feed of the number beside it.


SECTIONS = [
    Section("Dashboard", "home", "/", counter="alert-count"),
    Section("Workflows", "workflow", "/workflows/"),
    Section("Runs", "runs", "/runs/"),
    Section("Approvals", "checkbox", "/approvals/", counter="approval-count"),
    Section("Batches", "batch", "/batches/"),
    Section("Tables", "table", "/tables/"),
    Section("Connections", "plug", "/connections/"),
    Section("Settings", "settings", "/settings/", Area.OWNERS),
]


def frame(request: HttpRequest) -> dict[str, Any]:
    role = getattr(request.user, "role", "")
    around = [section for section in SECTIONS if request.path.startswith(section.path)]
    around = around if request.path == "/" else around[1:]  # Every path begins like the dashboard's.
    return rights(role) | {
        "sections": [section for section in SECTIONS if not refusal(role, area=section.area)],
        "current_section": max(around, key=lambda section: len(section.path), default=None),
        "theme": chosen_theme(request),
        "themes": THEME_ICONS,
    }
