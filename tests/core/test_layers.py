import ast
import sys

import pytest
from data import ROOT

BELOW = {"core": {"core"}, "scene": {"core", "scene"}, "api": {"core", "scene", "api"}}


def imports(layer):
    for file in (ROOT / layer).rglob("*.py"):
        package = file.relative_to(ROOT).parts[:-1]
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((file, False, alias.name.split(".")[0]) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                within = package[: len(package) + 1 - node.level] if node.level else ()
                yield file, node.level > 0, (*within, *(node.module or node.names[0].name).split("."))[0]


def test_the_core_needs_only_numpy_and_the_standard_library():
    outside = {name for _, own, name in imports("core") if not own}
    assert outside - sys.stdlib_module_names == {"numpy"}
    assert not outside & {"threading", "pickle", "multiprocessing"}


@pytest.mark.parametrize("layer", BELOW)
def test_imports_run_one_way(layer):
    assert [(file.name, name) for file, own, name in imports(layer) if own and name not in BELOW[layer]] == []
