"""Acting cues in number, and beside each other. The check judges each take, so every palm is also on its target."""

import numpy as np
import pytest
from making import BODY, follow, pack, random_rotations, sample_library, track
from stridepath.core.arrays import norm, to_xy, wrap
from stridepath.core.body import ik, stance
from stridepath.core.errors import StridepathError
from stridepath.core.request.acting import Reach
from stridepath.core.request.aims import Point
from stridepath.core.request.shorthand import Cue
from stridepath.core.request.spans import Face

WAIT = Cue(4, frame=130, wait=5)


def reach(place, hand="R", **span):
    return Reach(place, hand=hand, aim=Point(place), **span)


def wrists(result, hand):
    return result.motion.positions[:, BODY.arm(hand).end]


def test_rotations_stay_unit_however_often_a_branch_is_turned():
    rotations = random_rotations(np.random.default_rng(0), 5, len(BODY.skeleton)).astype("f4").astype(float)
    for _ in range(100):
        ik.turn_branch(BODY.skeleton, BODY.chest, rotations[:, BODY.chest].copy(), rotations)
    assert norm(rotations) == pytest.approx(1, abs=1e-6)


def test_eight_reaches_in_one_take_are_all_met():
    handles = {x: (x + 0.45, -0.25, 0.6 + 0.06 * x) for x in range(2, 18, 2)}
    cues = [cue for x, at in handles.items() for cue in (Cue(x, wait=1), reach(at, along=(x, x)))]
    result = follow(sample_library(), [0, 18], cues=cues)
    assert max(norm(wrists(result, "R") - at).min() for at in handles.values()) < 0.1


@pytest.mark.parametrize("seed", range(6))
def test_the_order_of_two_hands_cues_makes_no_difference(seed):
    rng = np.random.default_rng(seed)
    left, right = (tuple(rng.uniform((4.2, 0.1, 0.4), (4.55, 0.45, 1.6)) * (1, side, 1)) for side in (1, -1))
    limbs = BODY.landmarks[:-1]  # the head glances at the later one
    cues, outcomes = [reach(left, "L", frames=(175, 205)), reach(right, "R", frames=(175, 205))], []
    for order in (cues, cues[::-1]):
        try:
            outcomes.append(follow(sample_library(), [0, 6], cues=[WAIT, *order]).motion.positions[190, limbs])
        except StridepathError as error:
            assert "at once" in str(error)
            outcomes.append(np.zeros(3))
    assert outcomes[0] == pytest.approx(outcomes[1], abs=1e-3)


def test_a_low_reach_does_not_pull_the_hand_off_the_one_before():
    high, low = (4.45, -0.25, 1.5), (4.4, -0.25, 0.6)
    result = follow(
        sample_library(), [0, 6], cues=[WAIT, reach(high, frames=(160, 180)), reach(low, frames=(204, 220))]
    )
    assert (
        norm(wrists(result, "R")[159:180] - high).max() < 0.1 and norm(wrists(result, "R")[203:220] - low).max() < 0.1
    )


def away_from_the_way(result):
    return np.degrees(np.abs(wrap(stance.measure_headings(result.motion.positions, BODY.roles))))


@pytest.mark.parametrize("stop", [None, 6.1, 7.7])
@pytest.mark.parametrize("library", [sample_library, pack])
def test_keep_facing_is_let_go_of_when_its_span_ends(library, stop):
    face = Face((4.5, -2.5), along=(2, 6), places=lambda frames: np.full(len(frames), 4.5 - 2.5j))
    result = follow(library(), [0, 11], cues=[face, *([Cue(stop, wait=2)] if stop else [])])
    assert away_from_the_way(result)[track(result).real > 7.3].max() < 60
    if stop:
        assert away_from_the_way(result)[np.abs(result.distance - stop) < 0.02][-30:].max() < 30


def test_a_stops_own_facing_has_its_way_over_keep_facing():
    result = follow(sample_library(), [0, 8], cues=[Face(1.2), Cue(4, wait=2, facing=-2.0)])
    chest = np.angle(stance.find_chest_direction(result.motion.positions, BODY.roles))
    assert (np.abs(wrap(chest + 2.0)) < 0.2).sum() > 50
    assert np.abs(wrap(chest - 1.2))[to_xy(BODY.hips(result.motion.positions)).real > 6].max() < 0.3


@pytest.mark.parametrize("end", [7.9, 8.1, 8.3])
def test_a_runner_does_not_turn_round_for_a_last_glimpse_of_its_target(end):
    face = Face((7, 2.8), along=(3, end), places=lambda frames: np.full(len(frames), 7 + 2.8j))
    result = follow(sample_library(), [0, 10], cues=[Cue(0.5, label="run"), face])
    assert away_from_the_way(result)[track(result).real > 9.3].max() < 60
