"""In-betweens for actions that key more than rotations, and the keys that the button heeds."""

import bpy
import numpy as np
import pytest
from staging import animate, every_head, make_rig
from stridepath import api
from stridepath.core.arrays import norm
from stridepath.core.learn.run import EFFORTS
from stridepath.operators.inbetweens import list_selected_frames, what_is_kept
from stridepath.scene.keys import actions


@pytest.mark.faults("skid", "sunk")  # its poses do not stand on one floor
def test_keyed_locations_and_scales_go_evenly_from_pose_to_pose(library, monkeypatch):
    monkeypatch.setitem(EFFORTS, "normal", 0.0005)
    rig = make_rig(root=True)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in rig.data.edit_bones:
        bone.use_connect = False
    bpy.ops.object.mode_set(mode="OBJECT")
    bones = rig.pose.bones
    animate(bones["Hips"], "location", {1: (0, 0, 0), 30: (0.4, 0, 0)})
    for keys in (
        (bones["LeftFoot"], "location", {1: (0, 0, 0), 15: (0.5, 0, 0), 30: (0.04, 0, 0)}),
        (bones["LeftForeArm"], "location", {1: (0.05, 0, 0), 30: (0, 0.05, 0.05)}),
        (bones["RightArm"], "scale", {1: (1, 1, 1), 15: (3, 3, 3), 30: (1.2, 1.2, 1.2)}),
        (bones["Hips"].parent, "scale", {1: (1.3, 1.3, 1.3)}),
    ):
        animate(*keys)
    old, before = rig.animation_data.action, every_head(rig, [1, 30])
    for parts in ("legs", None):
        actions.assign(rig, old)
        api.inbetween(library, rig, [1, 30], parts=parts)
        assert norm(every_head(rig, [1, 30]) - before).max() < 1e-4
    bpy.context.scene.frame_set(15)
    assert bones["LeftFoot"].location.x == pytest.approx(0.04 * 14 / 29)
    assert np.allclose(bones["RightArm"].scale, 1 + 0.2 * 14 / 29)
    animate(bones["Hips"], "scale", {1: (1, 1, 1), 30: (0.9, 1.3, 0.9)})
    squashed = every_head(rig, [1, 30])
    api.inbetween(library, rig, [1, 30])
    assert norm(every_head(rig, [1, 30]) - squashed).max() < 1e-4


@pytest.mark.versions
def test_only_the_keys_that_the_timeline_shows_are_kept():
    context = bpy.context
    rig = context.scene.stridepath.target = make_rig()
    for name in ("Hips", "Head"):
        animate(rig.pose.bones[name], "location", dict.fromkeys((1, 2, 3, 50, 80), (0, 0, 0)))
    for curve in actions.curves(rig.animation_data.action):
        for key in curve.keyframe_points:
            key.select_control_point = "Hips" in curve.data_path or key.co.x >= 50
    flags = rig.pose.bones if bpy.app.version >= (5, 0) else rig.data.bones
    for bone in flags:
        bone.select = bone.name == "Head"
    context.scene.show_keys_from_selected_only = True
    assert list_selected_frames(context) == [50, 80] and what_is_kept(context) == "Keeps frames 50 and 80"
    context.scene.show_keys_from_selected_only = False
    assert what_is_kept(context) == "Keeps frames 1 to 3, 50 and 80"
    flags["Hips"].hide = True
    assert list_selected_frames(context) == [50, 80]
