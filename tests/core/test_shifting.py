import numpy as np
import pytest
from making import sample_library
from stridepath.core.clips.frames import RATE, Frames
from stridepath.core.clips.labels import IDLE
from stridepath.core.engines.weight_shifts import WeightShifter
from stridepath.core.library.stands import make_stand_pose
from stridepath.core.motion import quat


def waiting(seed=0, variety=0.5):
    library = sample_library()
    stand = make_stand_pose(library, IDLE).remove_root_motion()
    return stand, WeightShifter(library.body, stand, variety, np.random.default_rng(seed))


def waited(seconds, **options):
    stand, shifting = waiting(**options)
    return shifting.throughout(stand[np.zeros(seconds * RATE, np.int64)])


@pytest.mark.parametrize("seed", range(3))
def test_a_wait_shifts_its_weight_both_ways_over_feet_that_stay(seed):
    body, frames = sample_library().body, waited(60, seed=seed, variety=1)
    sway = frames.hips[:, 1] - frames.hips[0, 1]
    assert sway.min() < -0.03 and sway.max() > 0.03
    assert np.ptp(body.soles(body.pose(frames.rotations, frames.hips)), axis=0).max() < 0.004
    assert quat.angle(frames.rotations[0], frames.rotations[-1]).max() < 1e-3


def test_no_three_seconds_of_a_wait_come_again():
    frames = waited(120, variety=0)[2 * RATE : -2 * RATE]
    poses = quat.to_vector(frames.rotations[::6]).reshape(len(frames[::6]), -1)
    windows = np.lib.stride_tricks.sliding_window_view(poses, 15, axis=0).reshape(len(poses) - 14, -1)
    nearest = min(np.abs(windows[lag:] - windows[:-lag]).max(axis=1).min() for lag in range(15, len(windows), 2))
    assert nearest > np.radians(0.3)


def test_variety_widens_a_wait():
    steady, loose = (np.ptp(waited(60, variety=variety).hips[:, 1]) for variety in (0, 1))
    assert loose > 1.5 * steady > 0.03


def test_a_driven_wait_fades_in_and_out():
    stand, shifting = waiting()
    frames = Frames.concatenate([shifting.next(stand, n < 3 * RATE) for n in range(4 * RATE)])
    assert np.abs(frames.hips - stand.hips).max() > 0.015
    assert np.abs(np.diff(frames.hips, axis=0)).max() < 0.006
    assert np.array_equal(frames.hips[-1], stand.hips[0])
