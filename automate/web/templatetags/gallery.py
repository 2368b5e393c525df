from typing import Any

from django import template

from automate.engine import catalog
from automate.gallery import examples

register = template.Library()


@register.inclusion_tag("workflows/_gallery.html")
def gallery(heading: str) -> dict[str, Any]:
    cards = [(each, [catalog.find_connector(name).label for name in each.accounts]) for each in examples().values()]
    return {"heading": heading, "cards": cards}
