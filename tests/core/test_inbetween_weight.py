"""In-betweens have weight, whatever the model guesses. Here its guess is plain interpolation."""

from itertools import pairwise

import numpy as np
import pytest
from making import BODY
from stridepath.core.arrays import X, Z, norm, to_xy
from stridepath.core.body import ik
from stridepath.core.body.centre import find_centre_of_mass
from stridepath.core.generate.held_poses import _rest_in_holds
from stridepath.core.generate.leaps import make_leaps
from stridepath.core.generate.rising import lean_over_feet
from stridepath.core.motion import quat
from stridepath.core.motion.skeleton import Motion


def pose(ahead=0.0, height=0.0, crouch=0.0):
    """A stand whose feet are so far ahead and so high, with its hips lower over them by `crouch`."""
    stand = BODY.pose(quat.identity(1, len(BODY.skeleton)), np.array([[0, 0, BODY.hip_height]]))
    lowered = ik.solve_legs(BODY, stand.translate(-Z * max(crouch, 0.01)), ik.find_feet(BODY, stand))
    return lowered.translate(X * ahead + Z * height)


def interpolated(poses):
    parts = [Motion.concatenate([poses[a], poses[b]]).at(np.arange(b - a) / (b - a)) for a, b in pairwise(poses)]
    motion = Motion.concatenate([*parts, poses[max(poses)]])
    return motion, np.isin(np.arange(len(motion)), list(poses))


@pytest.mark.parametrize("seed", range(12))
def test_a_leap_pushes_from_planted_feet_and_falls_through_its_pose(seed):
    rng = np.random.default_rng(seed)
    fps, far, crouch = rng.choice([24, 30, 60]), rng.uniform(0, 1.5), rng.uniform(0, 0.3)
    top, end = np.round(np.cumsum(rng.uniform(0.5, 0.8, 2)) * fps).astype(int)
    poses = {0: pose(crouch=crouch), top: pose(far / 2, rng.uniform(0.35, 0.55), 0.2), end: pose(far, crouch=crouch)}
    guess, kept = interpolated(poses)
    motion, flying = make_leaps(BODY, guess, kept, np.zeros(len(kept)), fps)

    assert np.allclose(motion.positions[kept], guess.positions[kept])
    centres = find_centre_of_mass(BODY, motion.positions)[flying]
    assert len(centres) > 0.2 * fps and np.abs(np.diff(centres, 2, axis=0) * fps**2 + 9.81 * Z).max() < 0.1
    takeoff, touchdown = np.flatnonzero(flying)[[0, -1]] + (-1, 1)
    balls = BODY.soles(motion)[:, :, 1]
    assert norm(balls[: takeoff + 1] - balls[0]).max() < 0.02 and norm(balls[touchdown:] - balls[-1]).max() < 0.02
    stretch, length = ik.measure_legs(BODY, motion)
    assert (stretch / length)[[takeoff, touchdown]].min() > 0.88 and BODY.soles(motion)[..., 2].min() > -0.02


def test_two_poses_in_the_air_share_one_fall():
    poses = {0: pose(crouch=0.2), 14: pose(0.4, 0.3, 0.1), 22: pose(0.8, 0.3, 0.1), 36: pose(1.2, crouch=0.2)}
    guess, kept = interpolated(poses)
    motion, flying = make_leaps(BODY, guess, kept, np.zeros(len(kept)), 30)
    centres = find_centre_of_mass(BODY, motion.positions)[flying]
    assert flying[14:23].all() and np.abs(np.diff(centres, 2, axis=0) * 900 + 9.81 * Z).max() < 0.1


def test_a_body_that_hangs_in_the_air_is_left_as_it_is_keyed():
    guess, kept = interpolated({0: pose(), 20: pose(height=0.5), 80: pose(height=0.5), 100: pose()})
    assert make_leaps(BODY, guess, kept, np.zeros(len(kept)), 30)[0] is guess


def test_the_model_is_told_that_a_held_pose_is_still_and_nothing_of_a_pose_that_is_passed_through():
    guess, kept = interpolated({0: pose(), 20: pose(), 60: pose(1.5), 90: pose(3)})
    poses, known = _rest_in_holds(BODY, guess, kept, np.zeros(1, bool))
    assert known[16:21].all() and np.array_equal(known[21:], kept[21:])
    assert np.abs(np.diff(to_xy(BODY.hips(poses.positions[:21])))).max() == 0


@pytest.mark.parametrize("heading", [0, 2])
@pytest.mark.parametrize("order", [1, -1])
def test_the_weight_is_over_the_feet_as_the_hips_leave_a_seat_or_come_to_it(heading, order):
    stand = pose()
    seated = ik.solve_legs(BODY, stand.translate(-0.42 * X - 0.42 * Z), ik.find_feet(BODY, stand))
    guess = interpolated({0: seated, 40: stand})[0].transform(quat.about(Z, heading), 1)
    motion = lean_over_feet(BODY, guess[::order])[::order]
    assert np.allclose(motion.positions[[0, -1]], guess.positions[[0, -1]], atol=1e-6)
    heights = BODY.hips(motion.positions)[:, 2]
    off_the_seat = np.argmax(heights > heights[0] + 0.1)
    assert abs(to_xy(find_centre_of_mass(BODY, motion.positions)[off_the_seat])) < 0.12
    crouching = interpolated({0: pose(crouch=0.4), 40: stand})[0]
    assert lean_over_feet(BODY, crouching) is crouching
