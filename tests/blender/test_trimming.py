import shutil

import numpy as np
import pytest
from making import samples, write_bvh
from stridepath import api
from stridepath.core.transitions import minima
from stridepath.scene.keys import actions
from stridepath.scene.library import building, cache


@pytest.fixture
def library(tmp_path, monkeypatch):
    monkeypatch.setattr(building, "LARGE", 0)
    monkeypatch.setattr(building, "MOSTLY", 0.5)
    names = ("idle", "walk", "run")
    return api.import_clips([write_bvh(tmp_path / f"{name}.bvh", samples()[name].motion) for name in names])


def built(library):
    return api.run(library.built()).library


def forget_everything():
    cache.memory.kinds.clear()
    shutil.rmtree(cache.folder("cache"), ignore_errors=True)


def test_a_marked_library_is_the_same_whichever_build_surveyed_its_founders(library):
    forget_everything()
    built(library)
    library.clips["run"].label = "banned"
    after_plain = built(library).graph.edges
    forget_everything()
    at_once = built(library).graph.edges
    assert np.array_equal(after_plain.plays.enter, at_once.plays.enter)
    assert np.array_equal(after_plain.places, at_once.places)


def test_synthesized_clips_that_have_not_changed_are_not_searched_again(library, monkeypatch):
    built(library)
    searched = []
    monkeypatch.setattr(minima, "_find_near_pairs", lambda *given: searched.append(given[2]))
    library.clips["run"].tags = "normal"
    assert built(library).synthesized.any() and not searched


def test_a_huge_library_that_is_replaced_leaves_memory(library, monkeypatch):
    monkeypatch.setattr(building, "HUGE", 0)
    first = built(library)
    assert built(library) is first
    library.clips["walk"].start += 5
    second = built(library)
    held = list(cache.memory.kinds["library"].values())
    assert second in held and first not in held


def test_every_kind_of_edit_to_a_key_changes_the_fingerprint(library):
    action = library.clips["walk"].action
    curve = max(actions.curves(action), key=lambda curve: len(curve.keyframe_points))
    key, seen = curve.keyframe_points[7], [actions.fingerprint(action, library.armature)]
    edits = [
        ("co", (key.co.x, 2)),
        ("interpolation", "CONSTANT"),
        ("interpolation", "BEZIER"),
        ("handle_right", (9, 9)),
    ]
    for name, value in edits:
        setattr(key, name, value)
        seen.append(actions.fingerprint(action, library.armature))
    assert len(set(seen)) == len(seen)
