"""The REST API, under /api/v1."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.parser import Parser
from ninja.renderers import BaseRenderer

from automate.core import jsontext
from automate.core.errors import InvalidInput, InvalidWorkflow
from automate.web.api import backtests, runs, tables, triggers, workflows
from automate.web.api.access import TokenAuth, needs_token


class JsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return jsontext.parse(request.body)


class JsonRenderer(BaseRenderer):
    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> str:
        return jsontext.dumps(data)


api = NinjaAPI(
    title="Automate",
    version="1",
    urls_namespace="api",
    auth=TokenAuth(),
    parser=JsonParser(),
    renderer=JsonRenderer(),
    docs_url=None,
    docs_decorator=needs_token,
)
for module in (workflows, backtests, triggers, runs, tables):
    api.add_router("", module.router)


@api.exception_handler(InvalidInput)
def invalid_input(request: HttpRequest, error: InvalidInput) -> HttpResponse:
    problems = {"problems": error.problems} if isinstance(error, InvalidWorkflow) else {}
    return api.create_response(request, {"detail": str(error)} | problems, status=400)


@api.exception_handler(ValidationError)
def invalid_parameters(request: HttpRequest, error: ValidationError) -> HttpResponse:
    lines = [f"{detail['loc'][-1]}: {detail['msg']}." for detail in error.errors]
    return api.create_response(request, {"detail": "\n".join(lines)}, status=400)


@api.exception_handler(Http404)
def not_found(request: HttpRequest, error: Http404) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=404)


@api.exception_handler(HttpError)
def refused(request: HttpRequest, error: HttpError) -> HttpResponse:
    # Ninja wraps the parser's error, which says where the JSON is broken.
    cause = error.__cause__ if isinstance(error.__cause__, InvalidInput) else error
    return api.create_response(request, {"detail": str(cause)}, status=error.status_code)
