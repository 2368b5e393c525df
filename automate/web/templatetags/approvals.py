from django import template

from automate.engine.approvals import of_run
from automate.engine.callbacks import has_come, link_of

register = template.Library()
register.filter("approvals", of_run)
register.filter("callback_link", link_of)
register.filter("has_callback", has_come)
