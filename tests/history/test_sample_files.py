from automate.engine.files import file_value, new_file
from automate.history import sample_files
from automate.models import HeldItem, SavedFile
from automate.workflows.drafts import import_data
from automate.workflows.running import start_run
from tests.support.history import later
from tests.support.workflows import transform, workflow


def attach(name):
    (file := new_file(None, name, "text/plain", b"text")).save()
    return file_value(file)


def sampled(name):
    return import_data(
        workflow(transform("same"), trigger={"connector": "webhook", "sample": {"upload": attach(name)}})
    )


def kept(**when):
    sample_files.delete_unused(later(**when))
    return dict(SavedFile.objects.values_list("name", "run"))


def test_a_replaced_samples_file_goes_once_nothing_can_use_it(db):
    start_run(sampled("in a snapshot"))
    run_id = start_run(import_data(workflow(name="Other")), {"upload": attach("ran")})
    sampled("replaced")
    flow = sampled("current")
    HeldItem.objects.create(workflow=flow, payload=f'{{"file":"{attach("held")["file"]}"}}')
    assert "replaced" in kept(hours=1), "Undo can still bring it back."
    assert kept(days=2) == {"in a snapshot": None, "ran": run_id, "current": None, "held": None}
