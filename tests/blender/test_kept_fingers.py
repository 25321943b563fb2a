"""The artist's fingers in a take that keeps frames."""

import bpy
import numpy as np
import pytest
from mathutils import Quaternion
from staging import keys_of, make_rig
from stridepath import api

FINGER = "RightHandIndex1"


def bends(rig, frames):
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        found.append(rig.pose.bones[FINGER].matrix_basis.to_quaternion().angle)
    return np.array(found)


def walked(library, is_keyed):
    rig, line = make_rig(fingers=True), api.create_curve([(0, 0), (5, 0)])
    bone = rig.pose.bones[FINGER]
    for frame, angle in ((1, 1.2), (60, 0.8)):
        bone.rotation_quaternion = Quaternion((1, 0, 0), angle)
        if is_keyed:
            bone.keyframe_insert("rotation_quaternion", frame=frame)
    return rig, line, api.follow_curve(library, line, target=rig)


def again(library, rig, line, take, how, cues=()):
    if how == "after":
        return api.follow_curve(library, api.create_curve([(5, 0), (8, 0)]), target=rig, after=take.action, cues=cues)
    return api.follow_curve(library, line, target=rig, lock=(10, 40), seed=1, cues=cues)


@pytest.mark.parametrize("is_keyed", [True, False])
@pytest.mark.parametrize("how", ["after", "lock"])
def test_keeping_frames_leaves_the_artists_fingers_to_them(library, how, is_keyed):
    rig, line, take = walked(library, is_keyed)
    before, keyed = bends(rig, range(1, 90)), set(keys_of(take.action))
    take = again(library, rig, line, take, how)
    assert set(keys_of(take.action)) == keyed
    assert before.min() > 0.7 and bends(rig, range(1, 90)) == pytest.approx(before, abs=1e-4)


@pytest.mark.parametrize(("how", "is_keyed"), [("after", True), ("lock", False)])
def test_a_new_hand_pose_leaves_the_fingers_of_kept_frames_and_eases_out_of_them(library, how, is_keyed):
    rig, line, take = walked(library, is_keyed)
    last = take.frame_end if how == "after" else 40
    before = bends(rig, range(10, last + 1))
    take = again(library, rig, line, take, how, [api.HandPose("fist", frames=(last + 35, last + 60))])
    after = bends(rig, range(10, last + 50))
    assert after[: len(before)] == pytest.approx(before, abs=1e-3)
    assert np.abs(np.diff(after[: len(before) + 20])).max() < 0.25
    assert after[-1] > 1.2
