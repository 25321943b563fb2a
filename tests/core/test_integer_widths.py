"""On Windows before numpy 2, numpy's default integer has 32 bits. Nothing may depend on its having more."""

import ast

import numpy as np
import pytest
from data import ROOT
from making import follow, library_from, samples, speeds
from stridepath.core.clips.corpus import ClipMark
from stridepath.core.clips.labels import LABELS, MAX_LABELS, has_label, pack_labels
from stridepath.core.errors import StridepathError
from stridepath.core.request.shorthand import Cue
from stridepath.core.transitions import minima

SOURCE = ("api", "benchmarks", "cli", "core", "examples", "operators", "panels", "scene")
DEFAULT_INTEGERS = {"int", "'int'", "'l'", "np.int_", "np.uint", "np.long", "np.ulong"}
OWN_LABELS = MAX_LABELS - len(LABELS)


def calls_and_shifts():
    for folder in SOURCE:
        for file in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
                if isinstance(node, ast.Call | ast.BinOp | ast.AugAssign):
                    yield file.relative_to(ROOT).as_posix(), node


def asks_for_default_integers(node):
    if not isinstance(node, ast.Call):
        return False
    types = [keyword.value for keyword in node.keywords if keyword.arg == "dtype"]
    function = ast.unparse(node.func)
    if function.startswith("np.") or function.endswith((".astype", ".view")):
        types += node.args
    return any(ast.unparse(given) in DEFAULT_INTEGERS for given in types)


def shifts(node):
    if isinstance(node, ast.Call):
        return ast.unparse(node.func) == "np.left_shift"
    return isinstance(node.op, ast.LShift)


@pytest.mark.parametrize(
    ("code", "is_caught"),
    [
        ("(a // b).astype(int)", True),
        ("np.zeros(3, int)", True),
        ("a.sum(dtype=int)", True),
        ("np.array(a, np.int_)", True),
        ("a.astype('int')", True),
        ("a.astype(np.int64)", False),
        ("np.zeros(int(a))", False),
        ("isinstance(a, int)", False),
    ],
)
def test_the_check_knows_each_spelling(code, is_caught):
    assert asks_for_default_integers(ast.parse(code, mode="eval").body) == is_caught


def test_every_integer_type_states_its_width():
    assert [f"{file}:{node.lineno}" for file, node in calls_and_shifts() if asks_for_default_integers(node)] == []


def test_sets_of_labels_are_made_in_one_place():
    assert {file for file, node in calls_and_shifts() if shifts(node)} == {"core/clips/labels.py"}


def test_sets_of_labels_and_keys_of_pairs_are_wide_whatever_they_are_made_from():
    labels = np.arange(MAX_LABELS, dtype=np.int32)
    assert labels[has_label(labels, pack_labels(*labels[[1, 31, 32, -1]]))].tolist() == [1, 31, 32, MAX_LABELS - 1]
    first, second = np.array([[600_000], [500_000]], np.int32)
    assert minima._make_key(first, second, 650_000).tolist() == [500_000 * 650_000 + 600_000]


def library_with_labels(count):
    """Its last label, "zoom", is all of a run. The others mark one frame each."""
    motions = {name: samples()[name].motion for name in ("idle", "walk", "run", "walk turn 90")}
    marks = {
        "run": [ClipMark(0, len(motions["run"]), "zoom")],
        "walk turn 90": [ClipMark(n, n + 1, f"label {n}") for n in range(count - 1)],
    }
    return library_from(motions, marks=marks)


@pytest.mark.parametrize("engine", ["graph", "matching", "field"])
def test_the_last_label_that_a_library_can_have_is_a_gait_like_any_other(engine):
    library = library_with_labels(OWN_LABELS)
    assert library.labels.index("zoom") == MAX_LABELS - 1
    result = follow(library, [0, 30], engine=engine, cues=[Cue(8, label="zoom")])
    assert (result.label[-30:] == MAX_LABELS - 1).all()
    assert speeds(result)[-30:].mean() > 2


def test_one_label_more_is_refused():
    with pytest.raises(StridepathError, match=f"can have {OWN_LABELS} labels of your own, not {OWN_LABELS + 1}"):
        library_with_labels(OWN_LABELS + 1)
