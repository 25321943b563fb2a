import numpy as np
import pytest
from stridepath.core.arrays import norm, smooth
from stridepath.core.keys import bezier
from stridepath.core.work import run


def fitted(values, tolerance):
    seeds = bezier.find_key_frames(values, np.full(values.shape[1], 3 * tolerance))
    return run(bezier.fit(values, seeds, lambda tried: norm(tried - values) / tolerance))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("count", [1, 2, 3, 40, 400])
def test_a_fit_stays_within_its_tolerance_and_holds_true_values(count, seed):
    rng = np.random.default_rng(seed)
    values, tolerance = smooth(rng.normal(size=(count, 3)), rng.uniform(0, 6)), 10 ** rng.uniform(-4, -1)
    spline = fitted(values, tolerance)
    assert norm(spline.at(np.arange(count)) - values).max() <= tolerance
    assert np.array_equal(spline.values, values[spline.times]) and {0, count - 1} <= set(spline.times)


def test_a_swing_is_keyed_at_its_extremes_with_flat_handles():
    spline = fitted(np.cos(np.arange(121) * np.pi / 20)[:, None], 0.03)
    assert spline.times.tolist() == list(range(0, 121, 20)) and np.abs(spline.slopes).max() < 1e-12


def test_a_hold_is_two_keys_and_quite_still_between_them():
    values = np.r_[np.linspace(0, 1, 20), np.ones(30), np.linspace(1, 3, 20)][:, None]
    spline = fitted(values, 0.01)
    assert [time for time in spline.times if 19 <= time <= 50] == [19, 50]
    assert (spline.at(np.linspace(19, 50, 100)) == 1).all()


def test_a_loop_leaves_its_end_as_it_arrives():
    phase = np.linspace(0, 2 * np.pi, 60)
    spline = fitted(np.c_[np.sin(phase), np.sin(2 * phase + 1)], 0.05)
    assert np.array_equal(spline.slopes[0], spline.slopes[-1]) and spline.slopes[0].all()
