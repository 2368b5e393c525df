from django.urls import include, path

from automate.web import (
    accounts,
    admin,
    approvals,
    assets,
    backtest,
    batches,
    connections,
    errors,
    first_owner,
    health,
    history,
    new_workflow,
    settings,
    start_run,
    tables,
    triggers,
    workflow_list,
    workflow_menu,
)
from automate.web.api import api
from automate.web.live import socket

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error

urlpatterns = [
    *history.urlpatterns,
    path("setup/<token>/", first_owner.create_owner, name="setup"),
    path("login/", accounts.sign_in, name="login"),
    path("logout/", accounts.sign_out, name="logout"),
    path("password/", accounts.change_password, name="password"),
    path("new-workflow/", new_workflow.create, name="new-workflow"),
    path("new-workflow/example/", new_workflow.copy_example, name="copy-example"),
    path("import-workflow/", new_workflow.import_file, name="import-workflow"),
    path("workflows/<slug:slug>/switch/", workflow_list.switch, name="switch-workflow"),
    path("workflows/<slug:slug>/address/", workflow_list.show_address, name="webhook-address"),
    path("workflows/<slug:slug>/start/", start_run.start, name="start-run"),
    path("admin/", admin.site.urls),
    path("workflows/", workflow_list.show, name="workflows"),
    path("", include("automate.web.editor.urls")),
    path("workflows/<slug:slug>/backtest/", backtest.advance, name="backtest"),
    *workflow_menu.urlpatterns,
    *approvals.urlpatterns,
    *connections.urlpatterns,
    *tables.urlpatterns,
    *settings.urlpatterns,
    *batches.urlpatterns,
    *triggers.urlpatterns,
    path("live/", socket.probe),
    path("assets/<digest>/<path:name>", assets.serve_asset),
    path("healthz", health.healthz, name="health"),
    path("api/v1/", api.urls),
]
