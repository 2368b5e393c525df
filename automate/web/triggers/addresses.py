from django.conf import settings
from django.http import HttpRequest

from automate.models import Workflow
from automate.triggers import activation


def webhook_address(request: HttpRequest, workflow: Workflow) -> str | None:
    path = activation.webhook_path(workflow)
    return path and (settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path))
