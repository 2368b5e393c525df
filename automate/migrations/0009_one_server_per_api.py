"""An operation with a server of its own had that server in its path, where no base URL could replace it.

Whether the API's base URL was entered or came from its file was not stored, so the operation keeps its server.
"""

import hashlib
import json
import re
from typing import Any
from urllib.parse import urlsplit

from django.db import migrations

ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^/]*", re.IGNORECASE)


def split_off_servers(apps: Any, editor: Any) -> None:
    connectors = apps.get_model("automate", "ImportedConnector").objects.using(editor.connection.alias)
    for pk, content in list(connectors.values_list("pk", "blueprint")):
        blueprint = json.loads(content)
        base_path, names = urlsplit(blueprint["base_url"]).path, []
        for endpoint in blueprint["endpoints"]:
            if origin := ORIGIN.match(url := endpoint["path"]):
                server = origin[0] + base_path if url.startswith(f"{origin[0]}{base_path}/") else origin[0]
                endpoint.update(server=server, path=url.removeprefix(server))
                names.append(endpoint["name"])
        if names:
            blueprint.setdefault("notes", []).append(
                f"These go to a server that the file names for them: {', '.join(names)}. "
                "To send them to the base URL, replace the file and enter that URL."
            )
            content = json.dumps(blueprint, ensure_ascii=False, separators=(",", ":"))
            connectors.filter(pk=pk).update(blueprint=content, digest=hashlib.sha256(content.encode()).hexdigest())


class Migration(migrations.Migration):
    dependencies = [("automate", "0008_links_of_stored_runs")]

    operations = [migrations.RunPython(split_off_servers, migrations.RunPython.noop)]
