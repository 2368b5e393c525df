"""Fitting a stopped run's ledger to another version of its workflow."""

from automate.core.errors import InvalidInput
from automate.engine import effects
from automate.models import Run, Version

# Between a key and a number, in an entry whose step is not in the run's version. No step's key can have it.
RETIRED = "~"


def move(run: Run, version: Version) -> None:
    """Steps of the same kind keep their entries, also if renamed. The other entries stay, but only as a record."""
    old = {step.key: step for step in run.version.definition.steps}
    new = {step.key: step for step in version.definition.steps}
    renamed = {step.number: step for step in new.values() if step.key not in old}
    heirs = {}
    for key, step in old.items():
        if (heir := new.get(key) or renamed.get(step.number)) and heir.kind == step.kind:
            heirs[key] = heir.key
    newcomers = [step for step in new.values() if step.key not in heirs.values()]
    for key in set(run.entries.values_list("key", flat=True)) & old.keys():
        entries = run.entries.filter(key=key)
        if key not in heirs:
            twin = next((step for step in newcomers if step.operation == old[key].operation), None)
            done = entries.filter(status="succeeded").values_list("input", flat=True)
            if twin and any(effects.changes_something(old[key], config) for config in done):
                raise InvalidInput(
                    f"'{key}' has already made its call, and '{twin.key}' in the newest version might make it again. "
                    "Retry on the run's own version, or run it again from the start."
                )
            entries.filter(attempts=0).delete()
            entries.update(key=f"{key[:80]}{RETIRED}{run.revision}-{old[key].number}")
        elif heirs[key] != key:
            entries.update(key=heirs[key])
    run.version = version
