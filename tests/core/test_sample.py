import numpy as np
import pytest
from stridepath.core.arrays import Y, norm, to_xy, unit
from stridepath.core.body.anatomy import joint_pair
from stridepath.core.body.stance import midpoint
from stridepath.core.motion import quat
from stridepath.core.sample.figure import make_sample_body
from stridepath.core.sample.gait import synthesize_gait


@pytest.mark.parametrize("speed", [0.8, 1.2, 1.4, 1.6])
def test_the_samples_knees_neither_lock_nor_snap(speed):
    body = make_sample_body()
    positions = synthesize_gait(body, np.full(200, speed), np.zeros(200))[0].positions
    assert norm(np.diff(positions, 2, axis=0)).max() * 900 < 70
    assert all(
        norm(positions[:, leg.hip] - positions[:, leg.ankle]).max() < 0.995 * body.leg_length for leg in body.legs
    )


def stride(speed):
    body = make_sample_body()
    return body, synthesize_gait(body, np.full(120, speed), np.zeros(120))[0]


def across(body, motion, part):
    """The heading of the line from the right joint to the left, in degrees from square."""
    left, right = motion.positions[:, joint_pair(body.roles, part)].swapaxes(0, 1)
    return np.degrees(np.angle(to_xy(left - right) * -1j))


@pytest.mark.parametrize("speed", [1.25, 3.0])
def test_the_samples_trunk_twists_and_flexes_and_its_arms_swing(speed):
    body, motion = stride(speed)
    hips, shoulders = across(body, motion, "thigh"), across(body, motion, "upper_arm")
    assert np.corrcoef(hips, shoulders)[0, 1] < -0.7 and np.ptp(shoulders - hips) > 25
    flex = quat.twist(quat.delta(motion.rotations[:, body.pelvis], motion.rotations[:, body.chest]), Y)
    assert np.degrees(np.ptp(flex)) > 2
    arm = body.arm("L")
    upper = unit(motion.positions[:, arm.middle] - motion.positions[:, arm.top])
    assert np.degrees(np.ptp(np.arcsin(upper[:, 0]))) > 35
    assert np.ptp(body.hips(motion.positions)[:, 2]) > 0.03


def test_the_samples_hand_follows_its_elbow_late():
    body, motion = stride(1.25)
    arm = body.arm("L")
    upper, lower = np.diff(motion.positions[:, [arm.top, arm.middle, arm.end], 0], axis=1).T
    lag = max(range(-5, 6), key=lambda frames: np.corrcoef(upper[10:-10], np.roll(lower, -frames)[10:-10])[0, 1])
    assert lag > 0


def test_the_samples_run_leans_and_its_knees_do_not_lock():
    body, motion = stride(3.0)
    trunk = unit(midpoint(motion.positions, body.roles, "upper_arm") - body.hips(motion.positions))
    assert 8 < np.degrees(np.arcsin(trunk[:, 0])).mean() < 16
    for leg in body.legs:
        assert norm(motion.positions[:, leg.hip] - motion.positions[:, leg.ankle]).max() < 0.99 * body.leg_length
