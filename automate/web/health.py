from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse

from automate.engine.runner.leases import a_worker_is_up
from automate.web.access import public


@public
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        state = {"database": True, "worker": a_worker_is_up()}
    except DatabaseError:
        state = {"database": False, "worker": False}
    return JsonResponse(state, status=200 if all(state.values()) else 503)
