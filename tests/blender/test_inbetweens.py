"""In-betweens on real rigs. The model has hardly learned: how good its motion is, the core's tests tell."""

import bpy
import numpy as np
import pytest
from staging import animate, contents, every_head, heads, keys_of, make_rig, push_down, rigify_human
from stridepath import api
from stridepath.core.arrays import norm
from stridepath.core.learn.run import EFFORTS
from stridepath.scene.keys import actions

KEEP = [10, 25, 41, 60]


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    monkeypatch.setitem(EFFORTS, "normal", 0.0005)


def block(library, curve, rig, travel="auto", interpolation="BEZIER"):
    """An action of the artist's own, with poses on KEEP and one on either side."""
    take = api.follow_curve(library, curve, rig, output=api.Output(travel))
    del take.action["stridepath"]
    for each in actions.curves(take.action):
        poses = [(frame, each.evaluate(frame)) for frame in (1, *KEEP, 70)]
        each.keyframe_points.clear()
        for pose in poses:
            each.keyframe_points.insert(*pose).interpolation = interpolation
    return take.action


def assert_fills(library, rig, names, **options):
    old = rig.animation_data.action
    frames, keys = np.arange(1, 71), keys_of(old)
    before = heads(rig, names, frames)
    take = api.inbetween(library, rig, KEEP, **options)
    after = heads(rig, names, frames)
    kept = np.isin(frames, KEEP) | (frames < KEEP[0]) | (frames > KEEP[-1])
    assert norm(after - before)[kept].max() < 1e-4 and norm(after - before).max() > 0.01
    assert norm(np.diff(after[KEEP[0] - 1 : KEEP[-1]], axis=0)).max() < 0.3
    assert rig.animation_data.action == take.action != old and keys_of(old) == keys and old.use_fake_user
    return take


@pytest.mark.parametrize(("travel", "interpolation"), [("hips", "BEZIER"), ("root", "LINEAR"), ("object", "BEZIER")])
def test_kept_frames_stay_and_so_does_whatever_carries_the_body(travel, interpolation, library, curve):
    rig = make_rig(size=0.8, a_pose=0.7, seed=1, root=True, fbx_like=True, fingers=True)
    rig.pose.bones["LeftArm"].rotation_mode = "XZY"
    old = keys_of(block(library, curve, rig, travel, interpolation))
    new = keys_of(assert_fills(library, rig, rig.data.bones.keys()).action)
    theirs = [key for key in old if "root" in key[0] or "bones" not in key[0] or "Index" in key[0]]
    assert theirs and all(new[key] == old[key] for key in theirs)


def test_stepped_poses_at_another_rate(library, curve):
    bpy.context.scene.render.fps = 24
    rig = make_rig()
    block(library, curve, rig, interpolation="CONSTANT")
    assert_fills(library, rig, rig.data.bones.keys())


@pytest.mark.faults("skid")  # the model has had only a few steps of training
def test_rigify_with_controls_that_only_an_artist_poses(library, curve):
    rig = rigify_human()
    block(library, curve, rig)
    animate(rig.pose.bones["chest"], "rotation_quaternion", {1: (1, 0.1, 0, 0), 70: (1, 0.2, 0.1, 0)})
    names = [f"DEF-{part}.{side}" for part in ("foot", "shin", "hand", "upper_arm") for side in "LR"]
    blocked = rig.animation_data.action
    assert_fills(library, rig, names)
    actions.assign(rig, blocked)
    assert_fills(library, rig, names, parts="arms")


@pytest.mark.faults("skid")  # the model has had only a few steps of training
def test_one_part_leaves_every_other_curve(library, curve):
    rig = make_rig()
    old = keys_of(block(library, curve, rig))
    new = keys_of(assert_fills(library, rig, rig.data.bones.keys(), parts="arm.L").action)
    changed = {key[0].split('"')[1] for key in old if new[key] != old[key]}
    assert {"LeftArm", "LeftForeArm"} <= changed <= {"LeftShoulder", "LeftArm", "LeftForeArm", "LeftHand"}


def test_a_stretch_of_a_take_in_the_nla_is_mended(library, curve):
    take = api.follow_curve(library, curve, make_rig())
    push_down(take.armature)
    outside = [*range(1, 31), *range(60, take.frame_end + 1)]
    before = every_head(take.armature, outside)
    mended = api.inbetween(library, take.armature, [30.0, 60.0])
    assert np.abs(every_head(take.armature, outside) - before).max() < 1e-5
    assert (mended.frame_start, mended.frame_end) == (take.frame_start, take.frame_end)
    assert list(mended.record["distance"]) == list(take.record["distance"])
    assert api.take_of(take.armature).action == mended.action


def test_the_button_keeps_the_selected_keys_and_can_be_pressed_again(library, curve):
    rig = bpy.context.scene.stridepath.target = make_rig()
    for each in actions.curves(block(library, curve, rig)):
        for key in each.keyframe_points:
            key.select_control_point = key.co.x in (10, 41)
    results = [every_head(rig, [10, 25, 41, 50])]
    for seed in (0, 1):
        bpy.context.scene.stridepath.seed = seed
        bpy.ops.stridepath.inbetween()
        results.append(every_head(rig, [10, 25, 41, 50]))
        moved = norm(results[-1] - results[-2]).max(axis=1)
        assert moved[[0, 2, 3]].max() < 1e-5 < moved[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": [10]}, "at least two frames"),
        ({"keep": [10, 11, 12]}, "nothing to make"),
        ({"keep": [10, 20.5]}, "whole number"),
        ({"keep": "10 20"}, "whole number"),
        ({"keep": [1, 5000]}, "more than 60 s apart"),
        ({"keep": [200, 230]}, "outside the action"),
        ({"keep": KEEP, "parts": "tail"}, "`parts` must be"),
        ({"keep": KEEP, "seed": -1}, "`seed`"),
    ],
)
def test_mistakes_are_refused_and_change_nothing(options, message, library):
    rig = make_rig()
    animate(rig.pose.bones["Hips"], "location", {1: (0, 0, 0), 70: (1, 0, 0)})
    before = contents()
    with pytest.raises(api.StridepathError, match=message):
        api.inbetween(library, rig, **options)
    assert contents() == before and library.trained("diffusion") is None


def test_a_character_with_no_action_is_refused(library):
    with pytest.raises(api.StridepathError, match="Key some poses first"):
        api.inbetween(library, make_rig(), KEEP)
