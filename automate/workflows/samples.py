"""The data that a draft is mapped and tested against: the newest real output of each step, or else a stand-in."""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from automate.core.called import is_called
from automate.core.definition import StepDefinition
from automate.core.discarding import DISCARDED
from automate.core.editing.draft import Draft, leads_to, paths_read
from automate.core.errors import InvalidInput
from automate.core.expressions import Placeholder, Scope, compile_value
from automate.core.paths import ROOT
from automate.core.scope import add_error, add_output, for_item, new_scope
from automate.core.steps import kind_of
from automate.core.steps.workflow import OPERATION
from automate.core.triggers.batches import sample_batch, sample_record
from automate.engine import catalog
from automate.engine.execution.simulation import as_raw_response
from automate.models import Event, Mode, Run, Workflow
from automate.workflows.calling import example_output
from automate.workflows.drafts import discarding_keys, replaced_by
from automate.workflows.error_samples import EXAMPLE_ERROR, failures_before, last_error
from automate.workflows.running import SAMPLE_REQUEST, sample_payload

EXAMPLE = "example data"
SAMPLE_RUN = {"id": 1, "url": "[run.url]", "started_at": "2026-03-02T09:00:00Z", "approval_url": "[run.approval_url]"}


class Sample(NamedTuple):
    value: Any
    origin: str
    is_real: bool = True
    file: Any = None

    @property
    def is_complete(self) -> bool:
        """Whether a field that it lacks is worth a warning."""
        return self.origin != EXAMPLE


class Samples:
    """Runs after `newest_run_id` are left out."""

    def __init__(self, workflow: Workflow, draft: Draft, newest_run_id: int | None = None) -> None:
        self._workflow, self._newest_run_id = workflow, newest_run_id
        self.draft = draft

    @cached_property
    def _last_run(self) -> Run | None:
        runs = self._workflow.runs.filter(mode=Mode.LIVE).order_by("-id")
        return (runs if self._newest_run_id is None else runs.filter(pk__lte=self._newest_run_id)).first()

    @property
    def run_id(self) -> int:
        return self._last_run.pk if self._last_run else 0

    @cached_property
    def _event(self) -> Event | None:
        """What the last run started with, unless the trigger was given a sample or changed after that."""
        if not (run := self._last_run):
            return None
        if run.version.trigger["connector"] != self.draft.definition.trigger.connector:
            return None  # The published version goes on with its own trigger.
        later = self._workflow.changes.filter(created_at__gt=run.created_at)
        if later.filter(touched__regex=r"(?m)^0/(sample|connector|event)$").exists():
            return None
        return Event.objects.filter(run=run).exclude(payload=DISCARDED).first()

    @cached_property
    def trigger(self) -> Sample:
        if self._event:
            # The run may be from before batches were switched on or off.
            payload = self._event.payload
            if self.draft.definition.trigger.batch is not None:
                payload = sample_batch(payload)
            elif self._last_run and self._last_run.source == "batch":
                payload = sample_record(payload)
            return Sample(payload, f"run {self._event.run_id}")
        origin = EXAMPLE if self.draft.definition.trigger.sample is None else "the trigger's sample"
        return Sample(sample_payload(self.draft.definition), origin, is_real=False)

    def recorded(self, keys: Collection[str]) -> dict[str, Sample]:
        """Outputs of the last run and of tests, whichever is newer."""
        wanted = set(keys) - discarding_keys(self.draft.definition)
        run, found = self._last_run if wanted else None, {}
        if run:
            ran = {step.key: step for step in run.version.definition.steps}
            entries = run.entries.filter(path=ROOT, status="succeeded")
            replaced = replaced_by(self._workflow.changes.filter(created_at__gt=run.version.created_at))
            still = {key: self._still(then, replaced) for key, then in ran.items()}
            same = {key: now for key, now in still.items() if now and now.key in wanted}
            for key, output, file in entries.filter(key__in=same).values_list("key", "output", "file"):
                if output != DISCARDED:
                    found[same[key].key] = Sample(output, f"run {run.pk}", file=file)
        tested = self._workflow.steps.filter(key__in=wanted, sampled_at__isnull=False)
        for key, output, moment in tested.values_list("key", "sample", "sampled_at"):
            if key not in found or (run and moment and moment > run.created_at):
                found[key] = Sample(output, "its last test", file=found[key].file if key in found else None)
        return found

    def _still(self, then: StepDefinition, replaced: list[int]) -> StepDefinition | None:
        now = self.draft.by_number.get(then.number or 0)
        if not now or now.operation != then.operation:
            return None
        is_same_call = (now.connection, now.config) == (then.connection, then.config)
        return now if is_same_call or now.number not in replaced else None

    def error_of(self, step: StepDefinition) -> Sample:
        is_hidden = step.key in discarding_keys(self.draft.definition)
        if not is_hidden and (past := last_error(self._workflow, step, self._newest_run_id)):
            return Sample(past.value, f"run {past.run_id}")
        return Sample(EXAMPLE_ERROR, "an example", is_real=False)

    def before(self, step: StepDefinition) -> tuple[Scope, dict[str, Sample]]:
        """What a step's expressions see, and the sample of each earlier step on its path, in running order.

        The sample of one that must have failed is its error.
        """
        graph = self.draft.graph
        reads_all = not step.key and is_called(self.draft.definition.trigger)  # The trigger's output does.
        earlier = [graph.steps[key] for key in graph.depths if reads_all or key in graph.earlier.get(step.key, ())]
        recorded = self.recorded([each.key for each in earlier])
        request = ((self._event and self._event.context) or {}).get("scope", {}).get("request", SAMPLE_REQUEST)
        timezone, keys = self.draft.definition.timezone, [each.key for each in earlier]
        links = {each.key: f"[links.{each.key}]" for each in graph.steps.values() if each.link_kind}
        scope = new_scope(timezone, self.trigger.value, keys, request=request, run=SAMPLE_RUN, links=links)
        samples: dict[str, Sample] = {}
        failures = failures_before(graph, step.key)
        for each in earlier:
            if failures.get(each.key):
                samples[each.key] = error = self.error_of(each)
                add_output(scope, each, None)
                add_error(scope, each.key, error.value, error.value["effect"])
                continue
            sample = self._worked_out(each, scope, samples) or recorded.get(each.key) or _declared(each)
            samples[each.key] = sample
            file = sample.file or {"name": each.settings.save_to_file, "size": 0, "content_type": "text/plain"}
            add_output(scope, each, sample.value, file)
        if step.for_each is not None:
            first: Any = Placeholder("[item]")
            with suppress(InvalidInput):
                if isinstance(items := compile_value(step.for_each)(scope), list) and items:
                    first = items[0]
            scope = for_item(scope, first, 0)
        return scope, samples

    def read_by(self, step: StepDefinition, samples: dict[str, Sample]) -> dict[str, Sample]:
        paths, steps = paths_read(step), self.draft.graph.steps
        read = {key: each for key, each in samples.items() if any(leads_to(path, steps[key]) for path in paths)}
        return ({"the trigger": self.trigger} if any(path[0] == "trigger" for path in paths) else {}) | read

    def _worked_out(self, step: StepDefinition, scope: Scope, samples: dict[str, Sample]) -> Sample | None:
        """A transform calls nothing, so its output can follow its fields as they are edited."""
        if step.type != "transform":
            return None
        with suppress(InvalidInput):
            resolve = compile_value(step.config.get("fields"))
            if step.for_each is None:
                value = resolve(scope)
            elif isinstance(items := compile_value(step.for_each)(scope), list):
                value = [resolve(for_item(scope, item, index)) for index, item in enumerate(items)]
            else:
                return None
            return Sample(value, "its fields", all(each.is_real for each in self.read_by(step, samples).values()))
        return None


def _declared(step: StepDefinition) -> Sample:
    value: Any = {}
    with suppress(InvalidInput):
        value = example_output(step) if step.operation == OPERATION else catalog.find_action(step).sample
    if step.link_kind:
        value = kind_of(step).after_waiting(step.config, 0, is_simulated=True)
    if step.type == "transform" and isinstance(fields := step.config.get("fields"), dict):
        value = {name: Placeholder(f"[{name}]") for name in fields}
    if step.settings.raw_response:
        value = as_raw_response(value)
    return Sample(value if step.for_each is None else [value], EXAMPLE, is_real=False)
