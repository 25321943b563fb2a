"""Background crowds, as Blender evaluates them."""

import bpy
import numpy as np
import pytest
from staging import contents, imported, keys_of, make_rig
from stridepath import api
from stridepath.scene.crowd import background


@pytest.fixture(autouse=True)
def few_stills(monkeypatch):
    monkeypatch.setattr(background, "STILLS", (40, 40))


def street():
    return api.create_curve([(0, 0), (3, 1)])


def middles(frame, instanced):
    """Of each mesh that is shown: the mean of its vertices, in order of x."""
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
    found = []
    for shown in bpy.context.evaluated_depsgraph_get().object_instances:
        is_walkers = shown.is_instance if instanced else shown.object.name.startswith("Walker")
        if is_walkers and shown.object.type == "MESH":
            points = np.empty(3 * len(shown.object.data.vertices), "f4")
            shown.object.data.vertices.foreach_get("co", points)
            found.append((np.array(shown.matrix_world) @ [*points.reshape(-1, 3).mean(axis=0), 1])[:3])
    return np.array(sorted(found, key=tuple)).reshape(-1, 3)


@pytest.mark.versions
def test_walkers_become_instances_in_the_same_places_and_are_kept(library, monkeypatch):
    monkeypatch.setattr(background, "STILLS", (12, 12))
    takes = api.crowd(library, api.create_curve([(0, 0), (2.2, 0)]), 2, width=0.5, frame_start=-5)
    last, keys = max(take.frame_end for take in takes), keys_of(takes[0].action)
    frames = [-6, -5, 10, 10.25, takes[1].frame_start, last, last + 1]
    before = [middles(frame, False) for frame in frames]
    baked = api.to_background(takes)
    assert (baked.frame_start, baked.frame_end, baked.walkers) == (-5, last, 2)
    after = [middles(frame, True) for frame in frames]
    assert [len(each) for each in after] == [len(each) for each in before] == [0, 1, 1, 1, 2, 1, 0]
    assert np.abs(np.concatenate(after) - np.concatenate(before)).max() < 0.04
    assert after[3][0, 0] - after[2][0, 0] == pytest.approx(before[3][0, 0] - before[2][0, 0], abs=0.003)
    assert not len(middles(10, False)) and keys_of(takes[0].action) == keys
    bpy.context.scene.frame_set(1)


def test_a_crowd_of_odd_rigs_with_props_goes_straight_to_the_background_in_any_unit(library, characters):
    bpy.context.scene.unit_settings.scale_length = 0.5
    cast = [imported(characters / "Knight.glb"), make_rig(size=0.8, root=True, fbx_like=True)]
    actions, objects = len(bpy.data.actions), len(bpy.context.scene.objects)
    curve = street()
    baked = api.crowd(library, curve, 2, width=3, targets=cast, background=True)
    assert len(bpy.data.actions) == actions and len(bpy.context.scene.objects) == objects + 2 and baked.error_cm < 3
    shown = middles(50, True)
    api.crowd(library, curve, 2, width=3, targets=cast)
    walked = middles(50, False)
    assert len(shown) == len(walked) > 5
    assert np.linalg.norm(shown[:, None] - walked, axis=2).min(axis=1).max() * 0.5 < 0.15


def test_what_is_no_walker_and_work_that_is_dropped_change_nothing(library):
    takes = api.crowd(library, street(), 1)
    before = contents()
    for given, message in (([], "at least one"), (library.armature, "not playing a route"), ("Walker", "armature")):
        with pytest.raises(api.StridepathError, match=message):
            api.to_background(given)
    work = api.to_background.work(takes)
    while next(work).stage != "Posing stills":
        pass
    work.close()
    assert contents() == before


def test_the_sidebar_makes_a_background_and_turns_selected_walkers_into_one(library):
    settings = bpy.context.scene.stridepath
    settings.curve, settings.crowd.count, settings.crowd.hold = street(), 2, False
    bpy.ops.stridepath.make_crowd()
    walkers = sorted((obj for obj in bpy.data.objects if obj.name.startswith("Walker")), key=lambda obj: obj.name)
    bpy.context.scene.frame_set(30)
    bpy.context.view_layer.objects.active = walkers[1]  # the first one's mesh
    bpy.ops.stridepath.to_background()
    assert len(middles(30, True)) == len(middles(30, False)) == 1
    settings.crowd.background = True
    bpy.ops.stridepath.make_crowd()
    assert len(middles(30, True)) == 2  # the new crowd takes the place of the earlier one
