"""Reaching and carrying at a stop: after the turn, on planted feet, and from near enough."""

from dataclasses import replace

import numpy as np
import pytest
from making import BODY, follow, sample_library, track
from stridepath.core.arrays import norm, to_xy
from stridepath.core.body.hands import hands_of
from stridepath.core.errors import StridepathError
from stridepath.core.finish.carried import Played, carried_things, timed_by_hands
from stridepath.core.motion import quat
from stridepath.core.path.ground import level
from stridepath.core.path.scenery import Scenery
from stridepath.core.request.acting import Carry, Reach
from stridepath.core.request.aims import Point
from stridepath.core.request.shorthand import Cue

LINE = [0, 8]


def take(*cues, **more):
    library = sample_library("idle", "walk", "walk start", "walk stop", "walk veer 30")
    return follow(library, LINE, cues=cues, **more)


def played(result):
    return Played(BODY, result.motion, 1 + np.arange(len(result.motion)), result.distance, result.cues)


def carry(name, place, radius=0.04, **more):
    return Carry(name, aim=Point(place), radius=radius, **more)


def reach(place):
    return Reach(place, aim=Point(place), along=(3, 3))


def touching(result, place):
    hand, motion = hands_of(BODY)["R"], result.motion
    palms = motion.positions[:, hand.wrist] + quat.rotate(motion.rotations[:, hand.wrist], hand.palm)
    return np.flatnonzero(norm(palms - place) < 0.005)


def feet_travel(result, first, last):
    ankles = result.motion.positions[first:last, [leg.ankle for leg in BODY.legs]]
    return np.ptp(ankles, axis=0).max()


def facing(result, row):
    left, right = (result.motion.positions[row, leg.hip] for leg in BODY.legs)
    return np.angle(to_xy(left - right) * -1j)


def test_a_thing_is_picked_up_and_put_down_after_each_turn_on_planted_feet():
    keys = carry("keys", (2, 0.4, 0.05), along=(2, 6), landing=Point((6, -0.4, 0.05)))
    result = take(Cue(2, wait=0.5, facing=np.pi / 2), Cue(6, wait=0.5, facing=-np.pi / 2), keys)
    (thing,) = carried_things(played(result))
    for row, heading in ((thing.first, np.pi / 2), (thing.last, -np.pi / 2)):
        assert facing(result, row) == pytest.approx(heading, abs=0.35)
        assert feet_travel(result, row - 28, row + 28) < 0.01
    untimed = [replace(cue, within=keys.within) for cue in result.cues if isinstance(cue, Carry)]
    (found,) = carried_things(timed_by_hands(played(result)._replace(cues=untimed)))
    assert (found.first, found.last) == (thing.first, thing.last)


def test_a_low_reach_holds_for_the_whole_wait_and_stoops_on_planted_feet():
    result = take(Cue(3, wait=1), reach(place := (3.4, -0.2, 0.3)))
    rows = touching(result, place)
    assert len(rows) >= 30 and feet_travel(result, rows[0] - 25, rows[-1] + 25) < 0.01


def test_a_stand_is_not_lengthened_at_the_cost_of_a_mark():
    due = int(np.argmax(take(Cue(3, wait=1)).distance >= 5)) + 1
    result = take(Cue(3, wait=1), Cue(5, frame=due), reach(place := (3.4, -0.2, 0.8)))
    assert abs(track(result)[due - 1] - 5) < 0.02 and len(touching(result, place)) >= 30


@pytest.mark.parametrize("seed", range(6))
def test_what_is_just_out_of_reach_is_stepped_up_to(seed):
    rng = np.random.default_rng(seed)
    spot = 3 + rng.uniform(1.1, 1.3) * np.exp(1j * (seed + 0.3))
    result = take(Cue(3, wait=1), reach(place := (spot.real, spot.imag, rng.uniform(0.2, 1.4))))
    rows = touching(result, place)
    assert len(rows) >= 30 and feet_travel(result, rows[0], rows[-1]) < 0.01
    assert abs(track(result)[[0, -1]] - LINE).max() < 0.05


def test_no_step_is_taken_into_furniture():
    corners = np.array([(1, 0.4, 0.7), (5, 0.4, 0.7), (5, 2, 0.7), (1, 2, 0.7)])
    table = Scenery.of({"Table": corners[[[0, 1, 2], [0, 2, 3]]]})
    with pytest.raises(StridepathError, match=r"out of reach.*move the target nearer"):
        take(Cue(3, wait=1), reach((3, 1.4, 0.8)), ground=lambda _: replace(level(0), scenery=table, obstacles=table))


def test_a_wide_thing_is_taken_in_one_hand_while_the_other_is_busy_if_one_can_hold_it():
    def both(radius):
        cup = carry("cup", (3.4, 0.25, 0.9), along=(3, 8), hand="L")
        return take(Cue(3, wait=2), cup, carry("book", (3.4, -0.25, 0.9), radius, along=(3, 8)))

    for thing in carried_things(played(both(0.12))):
        assert norm(thing.middles[thing.first] - thing.home) < 0.005 and thing.middles[-1, 0] > 8
    with pytest.raises(StridepathError, match="needs both hands"):
        both(0.25)
