"""The lock under which a workflow's keys, held items and batches change."""

from collections.abc import Collection

from django.db import connection

from automate.engine.db import sql
from automate.models import TriggerState
from automate.triggers import compiled
from automate.triggers.compiled import CompiledTrigger


def lock(workflow_ids: Collection[int]) -> None:
    """Call inside `writing()`, which on SQLite is lock enough."""
    if workflow_ids and connection.features.has_select_for_update:
        list(TriggerState.objects.select_for_update().filter(pk__in=workflow_ids).order_by("pk").values_list("pk"))


def locked(workflow_id: int) -> TriggerState:
    return TriggerState.objects.select_for_update().get_or_create(workflow_id=workflow_id)[0]


def published_trigger(workflow_id: int) -> tuple[int, CompiledTrigger]:
    """The id and the trigger of the version that is published at this moment."""
    version_id, digest = sql.published(workflow_id)
    return version_id, compiled.of_version(version_id, digest)
