"""An operation with a server of its own had that server in its path, where no base URL could replace it."""

import hashlib
import json
import re
from typing import Any

from django.db import migrations

ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^/]*", re.IGNORECASE)


def move_to_base_url(apps: Any, schema_editor: Any) -> None:
    for stored in apps.get_model("automate", "ImportedConnector").objects.all():
        blueprint = json.loads(stored.blueprint)
        moved = [endpoint for endpoint in blueprint["endpoints"] if ORIGIN.match(endpoint["path"])]
        if not moved:
            continue
        base_path = ORIGIN.sub("", blueprint["base_url"], count=1)
        for endpoint in moved:
            path = ORIGIN.sub("", endpoint["path"], count=1)
            endpoint["path"] = path.removeprefix(base_path) if path.startswith(f"{base_path}/") else path
        blueprint.setdefault("notes", []).append(
            f"The file names other servers for {', '.join(endpoint['name'] for endpoint in moved)}, which are sent to "
            "the base URL instead. To use the file's servers, replace the file and leave the base URL empty."
        )
        stored.blueprint = json.dumps(blueprint, ensure_ascii=False, separators=(",", ":"))
        stored.digest = hashlib.sha256(stored.blueprint.encode()).hexdigest()
        stored.save(update_fields=["blueprint", "digest"])


class Migration(migrations.Migration):
    dependencies = [("automate", "0008_links_of_stored_runs")]

    operations = [migrations.RunPython(move_to_base_url, migrations.RunPython.noop)]
