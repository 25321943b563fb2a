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


def test_a_dogs_own_toes_are_still_while_its_paws_are_down(mocap):
    library = api.import_clips(mocap / "dog/dog_quad_walkrun_001.bvh")
    take = api.follow_curve(library, api.create_curve([(0, 0), (6, 0)]))
    for ball, toe in (("b_LeftAnkle", "b_LeftToe002"), ("b__LeftFinger", "b__LeftFinger")):
        points = ends(take, [ball, toe])
        held = norm(np.diff(points[:, 0, 0, :2], axis=0)) < 1e-4
        assert held.mean() > 0.15 and np.percentile(norm(np.diff(points[:, 1, 1, :2], axis=0))[held], 90) < 5e-4


def test_short_hooves_under_a_fetlock_and_a_toe_are_still_while_down(mocap):
    library = api.import_clips(mocap / "dog/dog_quad_walkrun_001.bvh")
    chains = [("", "hips chest neck head", [(0.5, 1.1), (-0.3, 1.1), (-0.6, 1.2), (-0.9, 1.5), (-1.1, 1.3)], 0)]
    hind = [(0.5, 1), (0.42, 0.78), (0.63, 0.45), (0.66, 0.09), (0.64, 0.05), (0.62, 0)]
    front = [(-0.5, 0.95), (-0.4, 0.72), (-0.42, 0.4), (-0.41, 0.09), (-0.43, 0.05), (-0.45, 0)]
    for side, x in (("L", 0.15), ("R", -0.15)):
        for parent, end, points in (("hips", "back", hind), ("chest", "front", front)):
            names = " ".join(f"{end}_{part}.{side}" for part in ("high", "low", "ankle", "foot", "toe"))
            chains.append((parent, names, points, x))
    bpy.ops.object.armature_add(enter_editmode=True, location=(0, 0, 0))
    pony = bpy.context.object
    bones = pony.data.edit_bones
    bones.remove(bones[0])
    for parent, names, points, x in chains:
        for name, head, tail in zip(names.split(), points, points[1:], strict=False):
            bone = bones.new(name)
            bone.head, bone.tail, bone.parent, parent = (x, *head), (x, *tail), bones.get(parent), name
    bpy.ops.object.mode_set(mode="OBJECT")
    assert api.bone_map(pony)["thigh.L"] == "back_high.L"
    take = api.follow_curve(library, api.create_curve([(0, 0), (8, 0)]), pony)
    for tip in ends(take, ["back_toe.L", "front_toe.R"])[:, :, 1].swapaxes(0, 1):
        down = np.maximum(tip[1:, 2], tip[:-1, 2]) < 0.004
        assert down.mean() > 0.15 and np.percentile(norm(np.diff(tip[:, :2], axis=0))[down], 75) < 5e-4
