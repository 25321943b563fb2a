import ast
import sys
from collections import defaultdict

import pytest
from data import ROOT

BELOW = {"core": {"core"}, "scene": {"core", "scene"}, "api": {"core", "scene", "api"}}
# Each folder of the core may import those before it.
CORE = [
    "motion",
    "body",
    "clips",
    "sample",
    "transitions",
    "library",
    "path",
    "navigation",
    "request",
    "check",
    "locomotion",
    "jumps",
    "learn",
    "sentences",
    "engines",
    "timeline",
    "pose",
    "keys",
    "generate",
    "take",
    "planners",
    "video",
]


def imports(layer):
    for file in (ROOT / layer).rglob("*.py"):
        package = file.relative_to(ROOT).parts[:-1]
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((file, False, tuple(alias.name.split("."))) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                within = package[: len(package) + 1 - node.level] if node.level else ()
                module = (*within, *node.module.split(".")) if node.module else within
                yield from ((file, node.level > 0, (*module, alias.name)) for alias in node.names)


def test_the_core_needs_only_numpy_and_the_standard_library():
    outside = {name[0] for _, own, name in imports("core") if not own}
    assert outside - sys.stdlib_module_names == {"numpy"}
    assert not outside & {"threading", "pickle", "multiprocessing"}


@pytest.mark.parametrize("layer", BELOW)
def test_imports_run_one_way(layer):
    assert [(file.name, name) for file, own, name in imports(layer) if own and name[0] not in BELOW[layer]] == []


def test_imports_run_one_way_between_the_folders_of_the_core():
    assert {path.parent.name for path in ROOT.glob("core/*/__init__.py")} == set(CORE)

    def rank(parts):
        """The modules at the top, such as `arrays`, come before every folder."""
        return CORE.index(parts[1]) if parts[1] in CORE else -1

    upward = [
        (file.name, name)
        for file, own, name in imports("core")
        if own and rank(name) > rank(file.relative_to(ROOT).parts)
    ]
    assert upward == []


def test_only_the_registry_and_the_fallback_know_an_engine():
    engines = {path.parent.name for path in ROOT.glob("core/engines/*/__init__.py")}
    knowing = {
        file.relative_to(ROOT).as_posix()
        for file, own, name in imports("core")
        if own and name[1] == "engines" and name[2] in engines and name[2] != file.parent.name
    }
    assert knowing == {"core/engines/registry.py", "core/engines/fallback.py"}


def test_only_the_leg_solver_bends_a_leg():
    """Any other caller of `bend_limb` is at work on an arm, and says so by that name."""
    limbs = {
        (file.relative_to(ROOT).as_posix(), ast.unparse(node.args[1]))
        for layer in BELOW
        for file in (ROOT / layer).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("bend_limb")
    }
    assert {file for file, limb in limbs if "arm" not in limb} == {"core/body/ik.py"}


def test_a_class_name_has_one_meaning():
    """Each engine's own folder may name its parts as the others do."""
    homes = defaultdict(list)
    for layer in (*BELOW, "cli", "operators", "panels"):
        for file in set((ROOT / layer).rglob("*.py")) - set(ROOT.glob("core/engines/*/**/*.py")):
            for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
                if isinstance(node, ast.ClassDef):
                    homes[node.name.lstrip("_")].append(file.relative_to(ROOT).as_posix())
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
