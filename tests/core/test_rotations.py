from itertools import permutations

import numpy as np
import pytest
from making import BODY, random_rotations
from stridepath.core.arrays import X, Z, envelope, norm, unit
from stridepath.core.body import ik
from stridepath.core.keys.reduce import select_linear_keys
from stridepath.core.motion import quat

SEEDS = range(5)


@pytest.mark.parametrize("seed", SEEDS)
def test_quaternions_agree_with_matrices_and_vectors(seed):
    rng = np.random.default_rng(seed)
    a, b = random_rotations(rng, 2, 200)
    assert np.allclose(quat.to_matrix(quat.multiply(a, b)), quat.to_matrix(a) @ quat.to_matrix(b))
    assert quat.angle(quat.from_matrix(quat.to_matrix(a) * rng.uniform(0.01, 9, (200, 1, 3))), a).max() < 1e-6
    assert quat.angle(quat.from_vector(quat.to_vector(a)), a).max() < 1e-6
    share = rng.random(200)
    assert np.allclose(quat.angle(a, quat.slerp(a, b, share)), share * quat.angle(a, b), atol=1e-4)


def test_degenerate_rotations_are_sound():
    assert np.array_equal(quat.from_vector(np.zeros(3)), quat.IDENTITY)
    assert np.allclose(quat.slerp(quat.IDENTITY, -quat.IDENTITY, 0.5), quat.IDENTITY)
    assert np.allclose(quat.swing(np.zeros(3), X), quat.IDENTITY)
    for axis in (*np.eye(3), unit(np.ones(3))):
        assert np.allclose(quat.rotate(quat.swing(axis, -axis), axis), -axis)


@pytest.mark.parametrize("order", ["".join(axes) for axes in permutations("XYZ")])
def test_euler_angles_round_trip_without_jumps(order):
    for axis in (*np.eye(3), unit(np.array([1.0, 2, 3]))):  # three whole turns, some right through the pole
        rotations = quat.about(axis, np.radians(np.arange(0, 1080, 3)))
        angles = quat.to_euler(rotations, order)
        assert quat.angle(quat.from_euler(angles, order), rotations).max() < 1e-6
        assert np.abs(np.diff(angles, axis=0)).max() < 1


@pytest.mark.parametrize("seed", SEEDS)
def test_a_leg_reaches_what_it_can_and_points_at_the_rest(seed):
    rng = np.random.default_rng(seed)
    hip, knee, ankle, goal = rng.normal(size=(4, 300, 3))
    ankle[:20] = hip[:20] + 2 * (knee[:20] - hip[:20])  # straight legs
    goal[20] = hip[20]
    upper, lower = ik.solve(hip, knee, ankle, goal, unit(rng.normal(size=(300, 3))), np.zeros(300))
    reached = hip + quat.rotate(upper, knee - hip) + quat.rotate(lower, ankle - knee)
    thigh, shin, wanted = norm(knee - hip), norm(ankle - knee), norm(goal - hip)
    assert np.allclose(
        norm(reached - goal), np.abs(wanted - np.clip(wanted, np.abs(thigh - shin), thigh + shin)), atol=1e-4
    )


@pytest.mark.parametrize("side", "LR")
def test_an_arm_reaches_with_its_elbow_back_and_moves_nothing_else(side):
    arm, motion = BODY.arm(side), BODY.skeleton.still()
    goal = (motion.positions[:, arm.top] + motion.positions[:, arm.end]) / 2
    rotations = motion.rotations.copy()
    ik.bend_limb(BODY.skeleton, arm, motion, goal, np.zeros(1), rotations)
    (bent,) = BODY.pose(rotations, BODY.hips(motion.positions)).positions
    assert np.allclose(bent[arm.end], goal) and bent[arm.middle, 0] < goal[0, 0] - 0.15
    assert set(np.flatnonzero(norm(bent - motion.positions[0]) > 1e-9)) == {arm.middle, arm.end}


def test_a_straight_knee_bends_forward():
    upper, _ = ik.solve(Z[None], 0.5 * Z[None], np.zeros((1, 3)), 0.2 * Z[None], X[None], np.zeros(1))
    assert np.allclose(quat.rotate(upper, -0.5 * Z), [[0.3, 0, -0.4]])


@pytest.mark.parametrize("seed", SEEDS)
def test_reduced_keys_stay_within_the_tolerance(seed):
    values = np.cumsum(np.cumsum(np.random.default_rng(seed).normal(size=(300, 3)), axis=0), axis=0) / 1000
    keys = select_linear_keys(values, 0.01)
    rebuilt = np.stack([np.interp(np.arange(300), keys, column) for column in values[keys].T], axis=1)
    assert norm(rebuilt - values).max() <= 0.01 and len(keys) < 100
    assert (envelope(values[:, 0], 3) >= values[:, 0]).all()


def test_bending_a_nearly_straight_limb_does_not_magnify_its_sideways_wobble():
    hip, knee, ankle = Z[None], np.array([[0.005, 0.02, 0.5]]), np.zeros((1, 3))
    upper, _ = ik.solve(hip, knee, ankle, 0.1 * Z[None], X[None], np.zeros(1))
    forward, sideways, _ = quat.rotate(upper, knee - hip)[0]
    assert forward > 0.2 and abs(sideways) < 0.025
