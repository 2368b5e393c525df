"""Signing in and out."""

from typing import Any

from django.contrib.auth import logout
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from automate.models import User
from automate.web import login_limit
from automate.web.access import personal, public
from automate.web.redirects import go_to


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": "The username or password is wrong."}

    def clean(self) -> dict[str, Any]:
        assert self.request
        if not self.errors and not login_limit.take_attempt(self.request, self.cleaned_data["username"]):
            wait = f"Too many failed attempts. Try again in {login_limit.WINDOW_MINUTES} minutes."
            raise ValidationError(wait, code="limited")
        return super().clean()


class SignIn(LoginView):
    form_class = SignInForm
    template_name = "accounts/login.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(nobody_yet=not User.objects.exists(), **kwargs)

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_valid(form)
        login_limit.note_success(self.request, response, form.get_user().get_username())
        return response

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error(NON_FIELD_ERRORS, "limited"):
            response.status_code = 429
        return response


sign_in = public(SignIn.as_view())


@personal
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    logout(request)
    return go_to(request, "login")
