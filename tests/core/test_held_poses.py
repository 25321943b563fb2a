"""What two kept poses share lasts through the gap between them, and steps are still taken."""

import numpy as np
import pytest
from denoising import model
from making import BODY, samples, slide
from stridepath.core.arrays import X, Y, Z, norm, to_xy
from stridepath.core.body import ik
from stridepath.core.body.retarget import make_retargeter
from stridepath.core.generate.inbetween import Inbetweening
from stridepath.core.motion import quat
from stridepath.core.motion.skeleton import Motion
from stridepath.core.request.shot import Clock
from stridepath.core.work import run

STAND = samples()["idle"].motion[:1]
HANDS = [BODY.roles["hand.L"], BODY.roles["hand.R"]]


def posed(**degrees):
    """The stand with both sides' joints pitched, and set on the floor."""
    rotations = STAND.rotations.copy()
    for part, angle in degrees.items():
        for joint in [BODY.top] if part == "top" else [BODY.roles[f"{part}.{side}"] for side in "LR"]:
            turned = quat.multiply(quat.about(Y, np.radians(angle)), rotations[:, joint])
            ik.turn_branch(BODY.skeleton, joint, turned, rotations)
    pose = BODY.pose(rotations, BODY.hips(STAND.positions))
    return pose.translate(-Z * min(BODY.soles(pose)[..., 2].min(), BODY.hips(pose.positions)[0, 2] - 0.06))


POSES = {
    "lying": posed(top=-90),
    "seated": posed(thigh=-88, shin=88),
    "crouched": posed(thigh=-60, shin=110, foot=-50),
    "reaching": posed(upper_arm=-160),
    "carrying": posed(forearm=-90),
}


def between(first, last, count):
    motion = Motion.concatenate([first, last]).at(np.linspace(0, 1, count + 1))
    kept = np.isin(np.arange(count + 1), [0, count])
    return run(Inbetweening(model(), make_retargeter(BODY, BODY), motion, kept, Clock(1, 30)).result(0))


def passings(motion):
    left, right = (motion.positions[:, leg.ankle, 0] for leg in BODY.legs)
    return np.count_nonzero(np.diff(np.sign(left - right)[np.abs(left - right) > 0.1]))


@pytest.mark.parametrize("name", POSES)
@pytest.mark.parametrize("count", [20, 59, 66, 150])
def test_a_pose_that_is_keyed_twice_is_held(name, count):
    pose = POSES[name]
    result = between(pose, pose, count)
    assert norm(result.motion.positions - pose.positions)[:, BODY.landmarks].max() < 0.08
    assert np.abs(BODY.hips(result.motion.positions - pose.positions)[:, 2]).max() < 0.02
    assert not result.report.notes


@pytest.mark.parametrize("name", ["crouched", "reaching", "carrying"])
@pytest.mark.parametrize("count", [59, 120])
def test_a_pose_is_carried_along_on_real_steps(name, count):
    pose = POSES[name]
    made = between(pose, pose.translate(X * count / 30), count).motion
    hips, own_hips = BODY.hips(made.positions), BODY.hips(pose.positions)
    assert hips[:, 2].max() < own_hips[0, 2] + 0.06
    if name != "crouched":
        heights = made.positions[:, HANDS, 2] - hips[:, 2:]
        assert np.abs(heights - (pose.positions[:, HANDS, 2] - own_hips[:, 2:])).max() < 0.1
    assert passings(made) >= count // 40 and slide(BODY, made) < 5


def test_hanging_arms_still_swing_and_no_foot_scrapes():
    result = between(STAND, STAND.translate(3 * X), 100)
    made = result.motion
    assert np.ptp(made.positions[:, HANDS[0], 0] - BODY.hips(made.positions)[:, 0]) > 0.15
    soles = BODY.soles(made)
    speeds = np.abs(np.gradient(to_xy(soles), axis=0)).min(axis=2) * 30
    assert soles[..., 2].min(axis=2)[(speeds > 1) & ~result.contacts].min() > 0.007
    assert not result.report.notes


@pytest.mark.parametrize("frame", [20, 28, 36])
def test_arms_that_are_caught_in_mid_stride_go_on_swinging(frame):
    pose = samples()["walk"].motion[frame : frame + 1]
    made = between(pose, pose.translate(4 * X), 100).motion
    assert np.ptp(made.positions[:, HANDS, 0] - BODY.hips(made.positions)[:, :1], axis=0).min() > 0.15


def test_poses_too_far_apart_for_their_time_are_named():
    (note,) = between(STAND, STAND.translate(12 * X), 30).report.notes
    assert "frames 1 and 31 are 12.0 m and 1.0 s apart" in note


def test_a_scaled_character_moves_as_it_does_at_its_own_size():
    ends = [STAND, STAND.translate(X + 0.1 * Y)]  # straight ahead, rounding can choose which foot goes first
    large = between(*(pose.transform(quat.IDENTITY, 1.5) for pose in ends), 40).motion
    assert np.allclose(large.positions, 1.5 * between(*ends, 40).motion.positions, atol=1e-3)
