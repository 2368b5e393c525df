"""Full addresses, for people and services outside."""

from django.conf import settings
from django.http import HttpRequest

from automate.models import Workflow
from automate.triggers.activation import webhook_path


def full_address(request: HttpRequest, path: str) -> str:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def webhook_address(request: HttpRequest, workflow: Workflow) -> str | None:
    path = webhook_path(workflow)
    return path and full_address(request, path)
