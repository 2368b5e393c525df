"""Signing in and out, and changing one's password."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import logout, update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from automate.core.errors import InvalidInput
from automate.models import User, audit
from automate.web import login_limit
from automate.web.access import personal, public, signed_in_user
from automate.web.forms import cleaned, new_password_field
from automate.web.responses import go_to


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": "The username or password is wrong."}

    def clean(self) -> dict[str, Any]:
        assert self.request
        if not self.errors and not login_limit.take_attempt(self.request, self.cleaned_data["username"]):
            raise ValidationError(login_limit.TOO_MANY, code="limited")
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


class PasswordForm(forms.Form):
    current_password = forms.CharField(
        strip=False, widget=forms.PasswordInput({"autocomplete": "current-password", "autofocus": True})
    )
    new_password = new_password_field()


@personal
def change_password(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "accounts/password.html", {"form": PasswordForm()})
    given, user = cleaned(PasswordForm(request.POST)), signed_in_user(request)
    if not login_limit.take_attempt(request, user.username):
        raise InvalidInput(login_limit.TOO_MANY)
    if not user.check_password(given["current_password"]):
        raise InvalidInput("The current password is wrong.")
    user.set_password(given["new_password"])
    user.save(update_fields=["password"])
    audit.record("changed", user, "new password")
    update_session_auth_hash(request, user)
    messages.success(request, "Password changed. Your other browsers are signed out.")
    response = HttpResponseClientRefresh()
    login_limit.note_success(request, response, user.username)
    return response
