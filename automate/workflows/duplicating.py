from itertools import chain, count

from automate.core.definition import slugify
from automate.models import Workflow
from automate.models.transactions import writing
from automate.workflows.drafts import store


def duplicate(workflow: Workflow) -> Workflow:
    """A copy of the draft. It is off, and has a webhook address of its own and no history."""
    name, copy = f"{workflow.name[:193]} (copy)", Workflow(next_number=workflow.next_number)
    with writing():
        store(copy, workflow.draft().model_copy(update={"name": name, "slug": free_slug(f"{workflow.slug} copy")}))
    return copy


def free_slug(name: str) -> str:
    base = slugify(name)[:90] or "workflow"
    taken = set(Workflow.objects.filter(slug__startswith=base).values_list("slug", flat=True))
    return next(slug for slug in chain([base], (f"{base}-{number}" for number in count(2))) if slug not in taken)
