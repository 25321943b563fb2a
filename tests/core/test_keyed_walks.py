"""Walk cycles as they are first keyed: legs like pendulums, level hips, and poses that are held."""

from dataclasses import replace

import numpy as np
import pytest
from making import BODY, follow, library_from, samples, slide
from stridepath.core.arrays import X, Y, norm, to_xy, to_xyz
from stridepath.core.body import ik
from stridepath.core.clips.clip import prepare_clip
from stridepath.core.clips.corpus import assemble_corpus
from stridepath.core.clips.explanations import explain_labels
from stridepath.core.clips.labels import JUMP, WALK
from stridepath.core.clips.leg_swing import contacts_from_leg_swing
from stridepath.core.clips.stepped_keys import interpolate_holds
from stridepath.core.motion import quat
from stridepath.core.work import run


def swung(phases, knee=0, bob=0.06, swing=23):
    """Each thigh swings as a cosine, and its knee bends on the way forward."""
    rotations = quat.identity(len(phases), len(BODY.skeleton))
    for leg, angle in zip(BODY.legs, (2 * np.pi * phases, 2 * np.pi * phases + np.pi), strict=True):
        thigh, bend = -np.radians(swing) * np.cos(angle), np.radians(knee) * np.minimum(np.sin(angle), 0) ** 2
        rotations[:, leg.hip] = quat.about(Y, thigh - bend / 3)
        rotations[:, BODY.skeleton.subtree(leg.knee)] = quat.about(Y, thigh + 2 * bend / 3)[:, None]
    for side, sign in (("L", -1), ("R", 1)):
        rotations[:, BODY.skeleton.subtree(BODY.roles[f"upper_arm.{side}"])] = quat.about(X, sign * 1.4)
    return BODY.pose(rotations, to_xyz(phases * 0j, BODY.hip_height - bob * np.cos(2 * np.pi * phases) ** 2))


def cycle(frames, **manner):
    return swung(np.arange(frames + 1) / frames, **manner)


def assert_walks_its_stride(motion, frames, way=1):
    clip = prepare_clip(BODY, "", motion)
    stride = 2 * np.ptp(BODY.soles(cycle(frames))[:, 0].mean(axis=1)[:, 0])
    assert clip.loops and clip.in_place and clip.frames.contacts.any(axis=1).all()
    assert clip.frames.step.mean() == pytest.approx(way * stride / frames, rel=0.12)
    assert way < 0 or (clip.frames.label == WALK).all()


@pytest.mark.parametrize("frames", [24, 30, 32, 40, 60])
@pytest.mark.parametrize(("knee", "bob"), [(0, 0.06), (0, 0), (9, 0.06), (60, 0), (60, 0.06)])
def test_a_pendulum_walk_goes_as_far_as_its_legs_reach(frames, knee, bob):
    assert_walks_its_stride(cycle(frames, knee=knee, bob=bob), frames)


def test_played_backward_it_goes_backward():
    assert_walks_its_stride(cycle(32, knee=60)[::-1], 32, way=-1)


@pytest.mark.faults("gait")  # a knee that never bends must, for its foot to clear the floor
@pytest.mark.parametrize("knee", [0, 9])
def test_it_follows_a_line_with_a_foot_always_held(knee):
    result = follow(library_from({"cycle": cycle(32, knee=knee)}), [0, 4])
    speeds = 30 * np.abs(np.diff(to_xy(BODY.soles(result.motion)), axis=0)).min(axis=(1, 2))
    assert np.percentile(speeds, 75) < 0.02 and speeds.max() < 0.2


def test_a_run_and_a_lunge_are_not_read_as_walks():
    phases = np.arange(73) / 24
    assert contacts_from_leg_swing(BODY, swung(phases, knee=60)) is not None
    assert contacts_from_leg_swing(BODY, swung(phases, knee=60, bob=-0.06)) is None
    assert contacts_from_leg_swing(BODY, swung(np.minimum(3 * (phases % 1), 1), knee=60)) is None


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(("hold", "fps"), [(2, 30), (3, 30), (6, 30), (2, 24)])
def test_a_walk_with_held_poses_is_a_walk(hold, fps, closed):
    held = swung(np.arange(24 + closed) // hold * hold / 24, knee=60)
    assert_walks_its_stride(held.at(np.arange(0, len(held) - 1 + 1e-6, fps / 30)), round(24 * 30 / fps))


def test_a_capture_on_twos_gets_its_frames_back():
    walk = samples()["walk"].motion[:91]
    filled = interpolate_holds(BODY, walk[np.arange(91) // 2 * 2])
    assert norm(filled.positions - walk.positions).mean() < 0.005


def test_clips_on_ones_and_long_holds_are_left_alone():
    posed = swung(np.arange(120) // 30 / 4)
    for motion in (posed, cycle(8), *(sample.motion for sample in samples().values())):
        assert interpolate_holds(BODY, motion) is motion


def test_a_refusal_names_the_label_that_the_clip_list_shows():
    clip = prepare_clip(BODY, "a", samples()["walk"].motion)
    label = np.where(np.arange(len(clip.frames)) < 10, WALK, JUMP)
    corpus = run(assemble_corpus(BODY, [(replace(clip, frames=replace(clip.frames, label=label)), ())], mirror=False))
    told = explain_labels(BODY, corpus.clips, corpus.motion_classes)
    assert told.startswith("'a' was taken for jump") and "and for walk" in told


@pytest.mark.parametrize("frames", [48, 60, 75])
@pytest.mark.parametrize(("knee", "easing"), [(10, 0), (10, 1), (50, 0), (50, 0.6)])
@pytest.mark.parametrize("highest", [0, 0.1, 0.25, 0.4])
def test_a_slow_walk_is_no_jump_whenever_its_hips_rise(frames, knee, easing, highest):
    phases = np.arange(frames + 1) / frames
    motion = swung(phases - easing * np.sin(4 * np.pi * phases) / (4 * np.pi), knee=knee, bob=0)
    assert_walks_its_stride(motion.translate(to_xyz(0j, 0.025 * np.cos(4 * np.pi * (phases - highest)))), frames)


def test_where_neither_foot_lifts_the_name_says_which_way():
    assert prepare_clip(BODY, "Walk_Bwd", cycle(32)).frames.step.real.max() < 0


def test_long_steps_whose_back_foot_lifts_early_do_not_become_a_crouch():
    phases = np.arange(31) / 30
    hips = to_xyz(phases * 0j, BODY.hip_height - 0.05 - 0.045 * np.cos(4 * np.pi * phases))
    standing = BODY.pose(swung(phases, swing=0).rotations, hips)
    rotations = standing.rotations.copy()
    for leg, phase in zip(BODY.legs, (phases % 1, (phases + 0.5) % 1), strict=True):
        ahead = np.interp(phase, [0, 0.5, 0.6, 0.92, 1], [0.36, -0.58, -0.6, 0.4, 0.36])
        lift = np.interp(phase, [0.25, 0.5, 0.65, 0.9, 1], [0, 0.12, 0.28, 0.06, 0])
        ankle = BODY.skeleton.rest[leg.ankle] + to_xyz(ahead + 0j, lift)
        ik.bend_limb(BODY.skeleton, BODY.limb(leg), standing, ankle, 0 * phases, rotations)
    motion = follow(library_from({"walk": BODY.pose(rotations, hips)}), [0, 6]).motion
    assert BODY.hips(motion.positions)[:, 2].mean() == pytest.approx(hips[:, 2].mean(), abs=0.035)
    assert slide(BODY, motion) < 0.5
