from django.urls import path
from django.views.generic import RedirectView

from automate.web import accounts, assets, batches, errors, first_owner, health, triggers, workflow_list
from automate.web.api import api
from automate.web.live import socket

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="workflows"), name="home"),
    path("setup/<token>/", first_owner.create_owner, name="setup"),
    path("login/", accounts.sign_in, name="login"),
    path("logout/", accounts.sign_out, name="logout"),
    path("workflows/", workflow_list.show, name="workflows"),
    *batches.urlpatterns,
    *triggers.urlpatterns,
    path("live/", socket.probe),
    path("assets/<digest>/<name>", assets.serve_asset),
    path("healthz", health.healthz, name="health"),
    path("api/v1/", api.urls),
]
