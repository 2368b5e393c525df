from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe
from ninja.errors import HttpError
from ninja.security import HttpBearer

from automate.models import ApiToken, Role, User, audit
from automate.web.access import refusal


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> ApiToken | None:
        found = ApiToken.find(token)
        if found and (reason := refusal(found.user.role if found.user else Role.OWNER, request.method or "")):
            raise HttpError(403, reason)
        if found:
            audit.actor.set(f"{found.user} (API)" if found.user else f"API token {found.pk}")
        return found


def needs_token(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @require_safe
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        return view(request, **kwargs) if TokenAuth()(request) else JsonResponse({"detail": "Unauthorized"}, status=401)

    return guarded


def user_of(request: HttpRequest) -> User | None:
    return request.auth.user  # type: ignore[attr-defined]
