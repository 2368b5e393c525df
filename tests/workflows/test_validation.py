import pytest

from automate.core.errors import InvalidWorkflow
from automate.core.graph import Graph
from automate.workflows.files import read_checking_the_rest
from automate.workflows.validation import require_valid
from tests.support.workflows import action, delay, filter_step, post, transform, workflow

GATE = filter_step("gate", "{{ trigger.go }}")

# A connector that is not installed may be an imported one.
pytestmark = pytest.mark.django_db


def problems(data):
    try:
        require_valid(read_checking_the_rest(data))
    except InvalidWorkflow as error:
        return [str(problem) for problem in error.problems]
    return []


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([{"type": "transform"}], "step '#1', key: A step_key is required."),
        ([transform("")], "A step_key is required."),
        ([transform("a b")], "letters, digits"),
        ([transform("a"), transform("a")], "step 'a': This key is used twice."),
        (
            [transform("a", number=2), transform("b", number=3, depend_on=[])],
            "Unknown key 'depend_on'. Did you mean 'depends_on'?",
        ),
        ([transform("a", settings={"timout": 1})], "step 'a', settings: Unknown key 'timout'. Did you mean 'timeout'?"),
        (
            [post("a", "http://x", settings={"retry": {"count": 6}})],
            "settings.retry.count: This should be less than or equal to 5",
        ),
        ([transform("a", after=["c"]), transform("b", after=["a"]), transform("c", after=["b"])], "a → b → c → a"),
        ([transform("a", after=["a"])], "a → a"),
        ([transform("first"), transform("b", after=["frist"])], "Unknown step 'frist'. Did you mean 'first'?"),
        ([transform("a"), transform("b", after=["a.no"])], "'a.no' names no output of the transform 'a'"),
        ([action("a", "tabels.add_row", {})], "Unknown connector 'tabels'. Did you mean 'tables'?"),
        ([action("a", "tables.add_rows", {})], "Unknown action 'add_rows' of tables. Did you mean 'add_row'?"),
        ([action("a", "http.http_request", {})], "step 'a', url:"),
        ([action("a", "http.http_request", {"url": "http://x", "header": {}})], "headers"),
        ([transform("a", "{{ trigger.x | nope }}")], "nope"),
        ([transform("a", "{% if trigger.x %}")], "step 'a', fields:"),
        ([transform("a"), transform("b", "{{ steps.a.x }}")], "steps.a reads 'a', which is not earlier"),
        ([transform("a"), transform("b", "{{step1.x}}")], "step1 reads 'a', which is not earlier"),
        ([transform("a", "{{ step9.x }}")], "step9 reads a step that does not exist."),
        ([transform("a", "{{ files.pdf }}")], "files.pdf reads a file that no step saves."),
        ([transform("a", "{{ sku }}")], "Unknown name 'sku'. Did you mean trigger.sku?"),
        ([transform("a", "{{ item }}")], "'item' only exists"),
        ([transform("a", for_each="trigger.items")], "Give an expression"),
        ([GATE, transform("y", after=["gate"]), transform("j", after=["y", "gate.no"])], "Set join: any."),
        ([filter_step("a", "trigger.total")], "expression"),
        ([filter_step("a", "{{ trigger.x }}", "greater")], "greater_than"),
        ([{"key": "a", "type": "filter"}], "step 'a', rules:"),
        ([delay("a", "soon")], "as a duration"),
        ([{"key": "a", "type": "delay"}], "how long"),
        (["text"], "Expected a mapping."),
    ],
)
def test_each_fault_is_named_once(steps, expected):
    [problem] = problems(workflow(*steps))
    assert expected in problem


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ([], "A workflow is a mapping"),
        ({"name": "x"}, "A trigger is required."),
        ({"trigger": {"connector": "manual"}}, "A name is required."),
        (workflow(trigger=[{"connector": "manual"}]), "exactly one trigger"),
        (workflow(trigger={"connector": "webook"}), "trigger: Unknown connector 'webook'. Did you mean 'webhook'?"),
        (workflow(timezone="Europe/Berln"), "Did you mean 'Europe/Berlin'?"),
        (workflow(keep_history="always"), "as a duration"),
        (workflow(keep_history=[1]), "keep_history"),
        (workflow(name="!!!"), "Add a slug."),
        (workflow() | {"steps": {"a": {}}}, "steps: This should be a valid list"),
        (workflow(*(transform(f"s{n}") for n in range(1001))), "at most 1,000 steps"),
    ],
)
def test_faults_of_the_whole_are_named(data, expected):
    [problem] = problems(data)
    assert expected in problem


def test_problems_of_shape_and_of_meaning_come_together():
    found = problems(
        workflow(transform("a", after=["b"], colour="red"), transform("b", after=["a"]), action("c", "x.y", {}))
    )
    assert ["colour" in found[0], "cycle" in found[1], "connector" in found[2]] == [True] * 3


def test_a_thousand_steps_in_a_row_are_valid():
    steps = [transform(f"s{n}", f"{{{{ step{n}.x }}}}", [f"s{n - 1}"]) for n in range(1, 1000)]
    assert problems(workflow(transform("s0"), *steps)) == []


def test_stages_follow_the_longest_path_and_then_position():
    steps = (
        transform("a", position=2),
        transform("b", position=1),
        transform("d", after=["a", "c"]),
        transform("c", after=["b"]),
    )
    assert Graph(read_checking_the_rest(workflow(*steps)).steps).stages == [["b", "a"], ["c"], ["d"]]
