import pytest

from automate.core.errors import InvalidInput
from automate.models import SeenKey, Workflow
from automate.triggers import sampling
from automate.workflows.connections import save_connection
from automate.workflows.drafts import import_data
from tests.support.triggers import Listing, deliver, hook, live, payloads
from tests.support.workflows import workflow

pytestmark = pytest.mark.usefixtures("triggers")


def sample():
    return Workflow.objects.get().trigger.get("sample")


def test_an_inactive_workflow_hears_one_delivery_and_runs_nothing():
    sampling.listen(flow := import_data(workflow(trigger=hook(dedupe_key="{{ trigger.typo }}"))))
    assert sampling.is_listening(flow)
    assert [deliver(flow, {"n": n}).status for n in (1, 2)] == [202, 404]
    assert (sample(), sampling.is_listening(flow), payloads()) == ({"n": 1}, False, [])


def test_an_active_workflow_also_runs_what_it_hears():
    sampling.listen(flow := live(hook(split="{{ trigger }}")))
    deliver(flow, [{"n": 1}, {"n": 2}])
    assert (sample(), len(payloads())) == ({"n": 1}, 2)


def test_listening_checks_signatures_and_ends(monkeypatch):
    save_connection("sender", "webhook", {"secret": "shared"})
    sampling.listen(flow := import_data(workflow(trigger=hook(connection="sender"))))
    assert (deliver(flow, {}).status, sample()) == (401, None)
    monkeypatch.setattr(sampling, "LISTEN_SECONDS", 0)
    sampling.listen(flow)
    assert (deliver(flow, {}).status, sampling.is_listening(flow)) == (404, False)


def test_a_fetched_item_becomes_the_sample_and_is_not_seen(fake_http):
    source = Listing(fake_http, per_page=1)
    flow = import_data(workflow(trigger=source.trigger()))
    with pytest.raises(InvalidInput, match="no items yet"):
        sampling.fetch_recent(flow)
    source.add(1, 2)
    sampling.fetch_recent(flow)
    assert (sample(), SeenKey.objects.count(), len(fake_http.requests)) == ({"id": 2}, 0, 2)
