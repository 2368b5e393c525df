"""The page behind an invitation's link."""

from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from automate.core.errors import InvalidInput
from automate.team import invitations
from automate.web import login_limit
from automate.web.access import public
from automate.web.errors import refuse
from automate.web.forms import AccountForm


@public
def join(request: HttpRequest, token: str) -> HttpResponse:
    if not (invitation := invitations.find(token)):
        return refuse(request, 404, invitations.GONE)
    form = AccountForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            user = invitations.accept(invitation, **form.cleaned_data)
        except InvalidInput as error:
            form.add_error(None, str(error))
        else:
            login(request, user)
            response = redirect("home")
            login_limit.note_success(request, response, user.username)
            return response
    return render(request, "accounts/join.html", {"form": form, "invitation": invitation})
