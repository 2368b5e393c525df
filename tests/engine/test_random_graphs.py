"""On random graphs, the engine agrees with a small oracle about which steps run."""

from datetime import UTC, datetime
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from automate.core.reading import read_definition
from automate.engine.execution.entries import AS_STORED, ENDED
from automate.engine.execution.executor import Execution
from automate.engine.execution.plan import Plan
from automate.engine.execution.retry_policy import NO_TIME
from automate.engine.execution.scopes import Start
from automate.models import LedgerEntry
from connectors.sdk import StepError
from tests.support.workflows import delay, fail, filter_step, post, switch, transform, workflow

BUILDERS = {
    "works": lambda key, **options: transform(key, **options),
    "breaks": lambda key, **options: transform(key, "{{ trigger.missing }}", **options),
    "answers": lambda key, **options: post(key, "http://example.com/answers", **options),
    "refuses": lambda key, **options: post(key, "http://example.com/refuses", **options),
    "loops": lambda key, **options: post(key, "http://example.com/answers", for_each=[1, 2], parallel=2, **options),
    "stumbles": lambda key, **options: post(key, "http://example.com/{{ item }}", for_each=["refuses", 2], **options),
    "waits": lambda key, **options: delay(key, 0, **options),
    "gives up": lambda key, **options: fail(key, "No.", **options),
    "yes": lambda key, **options: filter_step(key, "{{ trigger.on }}", value=True, **options),
    "no": lambda key, **options: filter_step(key, "{{ trigger.on }}", value=False, **options),
    "first": lambda key, **options: switch(key, "{{ trigger.text }}", {"a": "a", "b": "b"}, **options),
    "every": lambda key, **options: switch(
        key, "{{ trigger.text }}", {"a": "a", "b": "b"}, every_match=True, **options
    ),
    "other": lambda key, **options: switch(key, "{{ trigger.text }}", {"a": "x", "b": "y"}, **options),
}
FAILING = ("breaks", "refuses", "stumbles", "gives up")
CASES = [".a", ".b", ".other"]
OUTPUTS = {
    "yes": [".yes", ".no"],
    "no": [".yes", ".no"],
    "first": CASES,
    "every": CASES,
    "other": CASES,
    "gives up": [],
}
TAKEN = {"yes": [".yes"], "no": [".no"], "first": [".a"], "every": [".a", ".b"], "other": [".other"]}


@st.composite
def graphs(draw):
    steps, outputs = {}, []
    for number in range(draw(st.integers(1, 12))):
        key, kind = f"s{number}", draw(st.sampled_from(list(BUILDERS)))
        after = draw(st.lists(st.sampled_from(outputs), max_size=3, unique=True)) if outputs else []
        steps[key] = (kind, after, draw(st.sampled_from(["all", "any"])))
        outputs += [key + output for output in (*OUTPUTS.get(kind, [""]), ".error")]
    return steps


def oracle(steps):
    ran, live, broken = set(), set(), set()
    linked = {name for _, after, _ in steps.values() for name in after}
    for key, (kind, after, join) in steps.items():
        if any(name.split(".")[0] in broken for name in after):
            broken.add(key)
        elif not after or {"all": all, "any": any}[join](name in live for name in after):
            ran.add(key)
            live |= {key + output for output in ([".error"] if kind in FAILING else TAKEN.get(kind, [""]))}
            broken |= {key} if kind in FAILING and f"{key}.error" not in linked else set()
    return ran, bool(broken)


def execute(steps, random):
    """Calls come back in any order, and at any point the run may be dropped and picked up from its ledger."""
    built = [BUILDERS[kind](key, after=after, join=join) for key, (kind, after, join) in steps.items()]
    plan, ledger, calls = Plan(read_definition(workflow(*built))), {}, []

    def pick_up():
        start = Start(1, 1, 1, "live", 0, 0, {"on": True, "text": "ab"}, entries=list(ledger.values()))
        return Execution(start, plan, "")

    execution = pick_up()
    while True:
        execution.wake(float("inf"))
        execution.advance(until=random.choice([0, float("inf")]))
        if execution.calls:
            entry = execution.calls.pop(random.randrange(len(execution.calls)))
            calls.append((entry.step.key, entry.path))
            execution.begin_call(entry, 0)
            failure = StepError("http", "Refused.", status=400) if "refuses" in entry.input["url"] else None
            execution.end_call(entry, {}, failure, NO_TIME)
        for entry in execution.changed:
            place = entry.step.key, entry.path
            assert place not in ledger or ledger[place].status not in ENDED, "A finished step was written again."
            wake_at = entry.wake_at and datetime.fromtimestamp(entry.wake_at - 1, UTC)
            kept = {name: getattr(entry, name) for name in AS_STORED}
            ledger[place] = LedgerEntry(key=place[0], path=place[1], sealed="", wake_at=wake_at, **kept)
        execution.changed = {}
        if execution.status not in ("running", "waiting"):
            return execution.status, ledger, calls
        if random.random() < 0.2:
            execution = pick_up()


@settings(max_examples=400)
@given(graphs(), st.integers())
def test_the_engine_runs_exactly_the_steps_the_oracle_names(steps, seed):
    status, ledger, calls = execute(steps, Random(seed))
    ran, failed = oracle(steps)
    assert {key: ledger[key, ""].attempts for key in steps} == {key: int(key in ran) for key in steps}
    paths = {"answers": [""], "refuses": [""], "loops": ["0", "1"], "stumbles": ["0", "1"]}
    assert sorted(calls) == sorted((key, path) for key in ran for path in paths.get(steps[key][0], []))
    led_on = {name.split(".")[0] for _, after, _ in steps.values() for name in after if not name.endswith(".error")}
    filtered = all(key not in ran or steps[key][0] == "no" for key in steps.keys() - led_on)
    assert status == ("failed" if failed else "filtered" if filtered else "succeeded")
