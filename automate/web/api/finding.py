"""What an address names, or a 404 that says what there is instead."""

from django.http import Http404

from automate.core.wording import did_you_mean
from automate.engine.host import table_rows
from automate.models import BulkJob, Run, Table, Workflow


def find_workflow(slug: str) -> Workflow:
    if found := Workflow.objects.filter(slug=slug).first():
        return found
    near = did_you_mean(slug, Workflow.objects.values_list("slug", flat=True))
    raise Http404(f"There is no workflow '{slug}'.{near or ' GET /workflows lists them.'}")


def find_table(name: str) -> Table:
    if found := table_rows.find(name):
        return found
    near = did_you_mean(name, Table.objects.values_list("name", flat=True))
    raise Http404(f"There is no table '{name}'.{near or ' A table is made by the first step that writes to it.'}")


def find_run(run_id: int) -> Run:
    if found := Run.objects.filter(pk=run_id).first():
        return found
    raise Http404(f"There is no run {run_id}, or it has been cleaned up. GET /runs lists them.")


def find_bulk_job(job_id: int) -> BulkJob:
    if found := BulkJob.objects.filter(pk=job_id).first():
        return found
    raise Http404(f"There is no bulk job {job_id}, or it has been cleaned up. Use the id that POST /bulk-jobs gave.")
