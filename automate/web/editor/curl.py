from django.http import HttpRequest, HttpResponse

from automate.core import jsontext
from automate.web.editor.loading import open_draft
from automate.workflows.curl_import import read_curl


def import_curl(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    """Answers with the edit to make, so that the command itself never joins the tab's stored edits."""
    opened, form = open_draft(slug), request.POST
    if request.method != "POST":
        return opened.render(request, "dialogs/curl", number=number)
    found = read_curl(form.get("command", ""))
    if (found.connection or found.has_blanks) and "credential" not in form:
        return opened.render(request, "dialogs/curl", number=number, command=form["command"], found=found)
    connection = form.get("connection", "").strip() if found.connection and form["credential"] == "store" else None
    if connection is not None:
        found.store_connection(connection)
    config = jsontext.dumps(found.config)
    return opened.render(request, "dialogs/curl_edit", number=number, config=config, connection=connection or "")
