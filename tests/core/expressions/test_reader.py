import pytest
from liquid import Environment

from automate.core.errors import ExpressionError
from automate.core.expressions.reader import Reader


@pytest.mark.parametrize(
    "comment",
    ["{% comment %}x{% endcomment %}", "{% # x %}", "{% doc %}x{% enddoc %}", "{% liquid # x %}"],
)
def test_a_comment_gives_nothing(comment):
    assert Reader().nodes(Environment().from_string(f"a{comment}b").nodes) == ("a", "b")


def test_a_tag_that_only_the_library_knows_is_not_taken_for_a_comment():
    with pytest.raises(ExpressionError, match=r"cycle .. is not supported"):
        Reader().nodes(Environment().from_string("{% cycle 1, 2 %}").nodes)
