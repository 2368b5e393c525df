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
    choice, connection = form.get("credential"), ""
    if (found.movable or found.has_credentials) and not choice:
        return opened.render(request, "dialogs/curl", number=number, command=form["command"], found=found)
    if choice == "store":
        config = found.with_connection(connection := form.get("connection", "").strip())
    else:
        config = found.as_typed if choice == "keep" else found.without_credentials()
    return opened.render(
        request, "dialogs/curl_edit", number=number, config=jsontext.dumps(config), connection=connection
    )
