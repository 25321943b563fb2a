"""A reverse foot's controls, and hooves."""

import bpy
import numpy as np
import pytest
from making import BODY
from staging import make_rig
from stridepath import api
from stridepath.core.arrays import norm


def ends(take, names):
    """(frames, bones, head and tail, 3)."""
    found = []
    for frame in range(take.frame_start, take.frame_end + 1):
        bpy.context.scene.frame_set(frame)
        found.append([[[*bone.head], [*bone.tail]] for bone in map(take.armature.pose.bones.get, names)])
    return np.array(found)


@pytest.mark.parametrize("aim", ["DAMPED_TRACK", "STRETCH_TO"])
def test_a_reverse_foot_walks_as_a_plain_one_and_its_control_comes_along(aim, library):
    shin, foot, toe = (BODY.skeleton.names[BODY.roles[f"{part}.L"]] for part in ("shin", "foot", "toe"))
    plain, rig = make_rig(root=True), make_rig(root=True)
    bpy.ops.object.mode_set(mode="EDIT")
    bones, parent = rig.data.edit_bones, "root"
    ankle, ball, tip = (point.copy() for point in (bones[foot].head, bones[toe].head, bones[toe].tail))
    pivots = {"main": (ankle, tip), "on tip": (tip, ball), "on ball": (ball, ankle), "goal": (ankle, ball)}
    for name, (head, tail) in pivots.items():
        bone = bones.new(name)
        bone.head, bone.tail, bone.parent, bone.use_deform = head, tail, bones[parent], False
        parent = name
    bpy.ops.object.mode_set(mode="OBJECT")
    for owner, kind, target in ((shin, "IK", "goal"), (foot, aim, "on ball"), (toe, aim, "on tip")):
        constraint = rig.pose.bones[owner].constraints.new(kind)
        constraint.target, constraint.subtarget = rig, target
    rig.pose.bones[shin].constraints[0].chain_count = 2
    line = api.create_curve([(0, 0), (2, 0)])
    wanted = ends(api.follow_curve(library, line, plain), [foot, toe])
    shown = ends(api.follow_curve(library, line, rig), [foot, toe, "main"])
    assert norm(shown[:, :2] - wanted).max() < 0.005
    assert norm(shown[:, 2, 0] - shown[:, 0, 0]).max() < 0.005


def test_a_horse_stands_on_its_hooves(mocap):
    library = api.import_clips(mocap / "dog/dog_quad_walkrun_001.bvh")
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_horse_metarig_add()
    horse = bpy.context.object
    take = api.follow_curve(library, api.create_curve([(0, 0), (12, 0)]), horse)
    for fetlock, hoof in (("f_toe.L", "f_hoof.L"), ("r_toe.R", "r_hoof.R")):
        points = ends(take, [fetlock, hoof])
        held, tips = norm(np.diff(points[:, 0, 0, :2], axis=0)) < 1e-4, points[:, 1, 1]
        assert held.mean() > 0.15
        assert np.median(np.abs(tips[1:][held, 2])) < 0.005 and tips[:, 2].min() > -0.01
        assert norm(np.diff(tips[:, :2], axis=0))[held].max() < 0.002
