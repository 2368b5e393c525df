"""On random graphs, the engine agrees with a small oracle about which steps run."""

from hypothesis import given, settings
from hypothesis import strategies as st

from automate.core.reading import read_definition
from automate.engine.execution.executor import Execution
from automate.engine.execution.plan import Plan
from automate.engine.execution.retry_policy import NO_TIME
from automate.engine.execution.scopes import Start
from automate.models import LedgerEntry
from connectors.sdk import StepError
from tests.support.workflows import filter_step, post, transform, workflow

BUILDERS = {
    "works": lambda key, **options: transform(key, **options),
    "breaks": lambda key, **options: transform(key, "{{ trigger.missing }}", **options),
    "answers": lambda key, **options: post(key, "http://example.com/answers", **options),
    "refuses": lambda key, **options: post(key, "http://example.com/refuses", **options),
    "yes": lambda key, **options: filter_step(key, "{{ trigger.on }}", value=True, **options),
    "no": lambda key, **options: filter_step(key, "{{ trigger.on }}", value=False, **options),
}


@st.composite
def graphs(draw):
    steps, outputs = {}, []
    for number in range(draw(st.integers(1, 12))):
        key, kind = f"s{number}", draw(st.sampled_from(list(BUILDERS)))
        after = draw(st.lists(st.sampled_from(outputs), max_size=3, unique=True)) if outputs else []
        steps[key] = (kind, after, draw(st.sampled_from(["all", "any"])))
        outputs += [f"{key}.yes", f"{key}.no"] if kind in ("yes", "no") else [key]
    return steps


def oracle(steps):
    ran, live, broken = set(), set(), set()
    for key, (kind, after, join) in steps.items():
        if any(name.split(".")[0] in broken for name in after):
            broken.add(key)
        elif not after or {"all": all, "any": any}[join](name in live for name in after):
            ran.add(key)
            broken |= {key} if kind in ("breaks", "refuses") else set()
            live.add(f"{key}.{kind}" if kind in ("yes", "no") else key)
    return ran, bool(broken)


def execute(steps, random):
    """Calls come back in any order, and between them the run may be dropped and picked up from its ledger."""
    built = [BUILDERS[kind](key, after=after, join=join) for key, (kind, after, join) in steps.items()]
    plan, ledger = Plan(read_definition(workflow(*built))), {}

    def pick_up():
        return Execution(Start(1, 1, 1, "live", 0, 0, {"on": True}, entries=list(ledger.values())), plan, "")

    execution = pick_up()
    while True:
        execution.advance()
        if execution.calls:
            entry = execution.calls.pop(random.randrange(len(execution.calls)))
            execution.begin_call(entry, 0)
            failure = StepError("http", "Refused.", status=400) if "refuses" in entry.input["url"] else None
            execution.end_call(entry, {}, failure, NO_TIME)
        for entry in execution.changed:
            assert entry.step.key not in ledger, "A finished step was written again."
            kept = {name: getattr(entry, name) for name in ("status", "attempts", "output", "error")}
            ledger[entry.step.key] = LedgerEntry(key=entry.step.key, path="", sealed="", **kept)
        execution.changed = {}
        if execution.status != "running":
            return execution.status, ledger
        if random.random() < 0.3:
            execution = pick_up()


@settings(max_examples=400)
@given(graphs(), st.randoms(use_true_random=False))
def test_the_engine_runs_exactly_the_steps_the_oracle_names(steps, random):
    status, ledger = execute(steps, random)
    ran, failed = oracle(steps)
    assert {key: entry.attempts for key, entry in ledger.items()} == {key: int(key in ran) for key in steps}
    leaves = steps.keys() - {name.split(".")[0] for _, after, _ in steps.values() for name in after}
    filtered = all(key not in ran or steps[key][0] == "no" for key in leaves)
    assert status == ("failed" if failed else "filtered" if filtered else "succeeded")
