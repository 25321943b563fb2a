"""One speed gives one walk, however it is asked for."""

import numpy as np
import pytest
from data import cmu_walks
from making import follow, follow_timed, pack, real_library, sample_library, track
from stridepath.core.arrays import to_xyz
from stridepath.core.clips.labels import RUN, WALK
from stridepath.core.locomotion.stride import gait_limits, split_speed
from stridepath.core.request.route import Route


def step_and_cadence(library, result):
    """Metres a step and steps a second along +X, from the moments at which one ankle passes the other."""
    left, right = (result.motion.positions[:, leg.ankle, 0] for leg in library.body.legs)
    lead = left - right
    before = np.flatnonzero(lead[:-1] * lead[1:] < 0)[2:-2]
    passing = (before + lead[before] / (lead[before] - lead[before + 1]))[::2]
    covered = np.interp(passing, np.arange(len(lead)), track(result, library.body).real)
    return np.diff(covered).mean() / 2, 2 * 30 / np.diff(passing).mean()


@pytest.mark.parametrize("make", [sample_library, pack, lambda: real_library(*cmu_walks())])
@pytest.mark.parametrize("share", [0.55, 0.8, 1.1, 1.45])
def test_a_curve_and_a_timed_route_at_one_speed_agree_in_step_and_cadence(make, share):
    library = make()
    speed = share * library.gaits[WALK].speed
    route = Route("Ann", np.array([0, 12 / speed]), to_xyz(np.array([0, 12], complex)), ("walk", "walk"))
    on_curve = step_and_cadence(library, follow(library, [0, 12], speed=speed))
    assert step_and_cadence(library, follow_timed(library, route)[0]) == pytest.approx(on_curve, rel=0.05)


@pytest.mark.parametrize("gait", [WALK, RUN])
def test_stride_and_tempo_make_the_speed_within_their_limits(gait):
    limits, rng = gait_limits(pack(), gait), np.random.default_rng(gait)
    lasting, brief = np.sort(rng.uniform(0.2, 1.5, 200)), rng.uniform(0.25, 1, 200)
    stride, tempo = split_speed(limits, lasting)
    assert stride * tempo == pytest.approx(lasting)
    assert np.diff(stride).min() >= 0 and stride.max() <= limits.longest_stride
    assert limits.tempo_range[0] - 1e-9 <= tempo.min() and tempo.max() <= limits.tempo_range[1]
    in_bend = split_speed(limits, lasting, brief)
    assert in_bend.stride * in_bend.tempo == pytest.approx(lasting * brief)
    assert (in_bend.stride < stride).all()
    assert ((in_bend.tempo >= tempo) == (gait == RUN)).all()
