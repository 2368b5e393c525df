import pytest

from automate.core.errors import ExpressionError
from automate.core.expressions import Scope, compile_value


def render(template, escape=None, /, **names):
    return compile_value(template, escape)(Scope(names))


def refusal(template, escape=None, /, **names):
    """The message with which a template fails."""
    with pytest.raises(ExpressionError) as caught:
        render(template, escape, **names)
    return str(caught.value)
