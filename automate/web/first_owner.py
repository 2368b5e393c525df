"""The link that creates the first owner. It works only while there is no user."""

from django.contrib.auth import login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare, salted_hmac

from automate.models import Installation, Role, User
from automate.models.transactions import writing
from automate.web import login_limit
from automate.web.access import public
from automate.web.forms import AccountForm


def setup_token() -> str:
    return salted_hmac("automate.first_owner", "", algorithm="sha256").hexdigest()[:32]


def setup_path() -> str:
    return f"/setup/{setup_token()}/"


@public
def create_owner(request: HttpRequest, token: str) -> HttpResponse:
    if not constant_time_compare(token, setup_token()):
        raise Http404
    if User.objects.exists():
        return redirect("home")
    form = AccountForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "accounts/first_owner.html", {"form": form})
    owner = User(username=form.cleaned_data["username"], role=Role.OWNER)
    owner.set_password(form.cleaned_data["password"])
    response = redirect("workflows")
    if _save_if_first(owner):
        login(request, owner)
        login_limit.note_success(request, response, owner.username)
    return response


def _save_if_first(owner: User) -> bool:
    with writing():
        Installation.locked()  # Two people with the link take turns here.
        if User.objects.exists():
            return False
        owner.save()
        return True
