from django import template

from automate.engine.approvals import of_run

register = template.Library()
register.filter("approvals", of_run)
