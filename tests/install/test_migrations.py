import ast

import pytest

from tests.support.site import ROOT


@pytest.mark.parametrize("path", sorted((ROOT / "automate" / "migrations").glob("0*.py")), ids=lambda path: path.stem)
def test_a_migration_imports_no_code_that_may_change(path):
    nodes = list(ast.walk(ast.parse(path.read_text())))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    own = {module for module in modules if module.startswith(("automate", "connectors"))}
    # Django names fields and their defaults by these paths.
    assert own <= {"automate.models.fields", "automate.models.workflows"}
