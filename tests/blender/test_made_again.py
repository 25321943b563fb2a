"""Making something again keeps the artist's edits, and does not pile the new on the old."""

import bpy
import numpy as np
import pytest
from staging import keys_of, make_rig
from stridepath import api
from stridepath.scene.keys import actions, layers


@pytest.fixture
def line():
    return api.create_curve([(0, 0), (5, 0)])


def head_curve(take):
    path = actions.bone_path(api.bone_map(take.armature)["head"], "rotation_quaternion")
    return actions.curves(take.action).find(path, index=2)


def turn_head(take):
    for point in head_curve(take).keyframe_points[40:60]:
        point.co.y += 0.5


def turned_frames(take):
    values = actions.read_key_field(head_curve(take), "co")[:, 1]
    return np.flatnonzero(values - np.median(values) > 0.3)


@pytest.mark.parametrize("stands", [False, True])
def test_a_walkers_edits_follow_it_when_it_is_redone(stands, line):
    library = api.load_sample(mannequin=False)
    (take,) = api.crowd(library, line, 1, hold=(1, 90), standing=1) if stands else api.crowd(library, line, 1)
    turn_head(take)
    edited, keys = take.action, keys_of(take.action)
    for _ in range(2):
        take = api.redo_walker(library, take.armature)
        assert turned_frames(take)[[0, -1]] == pytest.approx([40, 59], abs=4)
        assert any("Hand edits carried over" in note for note in take.report.notes)
    assert edited.use_fake_user and keys_of(edited) == keys


def test_a_walker_with_no_record_of_its_keys_says_where_its_edits_are(library, line):
    (take,) = api.crowd(library, line, 1)
    del take.record["baseline"]
    notes = api.redo_walker(library, take.armature).report.notes
    assert any(f"{take.action.name!r}, is kept with any hand edits" in note for note in notes)
    assert not any("carried over" in note for note in notes)


@pytest.mark.parametrize("walk", [api.together, api.meet])
def test_a_members_edits_are_carried_or_else_named(walk, library):
    rigs, line = [make_rig(), make_rig()], api.create_curve([(0, 0), (9, 0)])
    turn_head(walk(library, line, rigs)[1])
    plain, polished = walk(library, line, rigs, seed=1)
    assert not len(turned_frames(plain)) and turned_frames(polished)[[0, -1]] == pytest.approx([40, 59], abs=5)
    first, second = walk(library, line, rigs, polish=False)
    assert not len(turned_frames(second)) and not any("hand edits" in note for note in first.report.notes)
    assert any(f"{polished.action.name!r}, is kept with any hand edits" in note for note in second.report.notes)


def test_edits_are_carried_along_a_curve_that_has_been_renamed(library, line):
    rig = make_rig()
    turn_head(api.follow_curve(library, line, rig))
    line.name = "To the window"
    assert turned_frames(api.follow_curve(library, line, rig, polish=True))[[0, -1]] == pytest.approx([40, 59], abs=1)


def shown_walkers():
    bpy.context.view_layer.update()
    return {obj for obj in bpy.context.view_layer.objects if layers.top_action(obj, "stridepath_route")}


@pytest.mark.versions
def test_a_crowd_takes_the_place_of_the_last_on_its_way(library, line):
    settings, other = bpy.context.scene.stridepath, api.create_curve([(0, 9), (5, 9)])
    settings.crowd.count, settings.crowd.hold = 2, False

    def make_crowd(curve):
        for obj in (line, other):
            obj.select_set(obj == curve)
        before = shown_walkers()
        bpy.ops.stridepath.make_crowd()
        return shown_walkers() - before

    first, apart = make_crowd(line), make_crowd(other)
    line.name = "Renamed"
    second = make_crowd(line)
    assert len(second) == 2 and shown_walkers() == apart | second
    assert all(walker.users_scene and walker.animation_data.action for walker in first)
    settings.frame_start = 1000
    later = make_crowd(line)
    assert shown_walkers() == apart | second | later


def test_clips_imported_after_the_sample_get_a_library_of_their_own(folder):
    sample = api.load_sample(mannequin=False)
    count, settings = len(sample.clips), bpy.context.scene.stridepath
    for name in ("walk.bvh", "walk turn 90.bvh"):
        bpy.ops.stridepath.import_clips(directory=str(folder), files=[{"name": name}])
    assert len(sample.clips) == count and len(api.Library(settings.library_armature).clips) == 2
    settings.library_armature = sample.armature
    bpy.ops.stridepath.import_clips(directory=str(folder), files=[{"name": "walk.bvh"}], separate=False)
    assert len(sample.clips) == count + 1
