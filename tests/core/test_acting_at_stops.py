"""Reaching and carrying at a stop: after the turn, on planted feet, and from near enough."""

from dataclasses import replace

import numpy as np
import pytest
from building import block, plane, scenery
from handling import LINE, carry, palms, played, take
from making import BODY, speeds, track
from stridepath.core.arrays import Z, norm, to_xy, wrap
from stridepath.core.body.hands import find_hands
from stridepath.core.errors import StridepathError
from stridepath.core.motion import quat
from stridepath.core.path.ground import make_level_ground
from stridepath.core.path.scenery import Scenery
from stridepath.core.pose.acting.carried import time_carries_by_hands, track_props
from stridepath.core.request.acting import Carry, Reach
from stridepath.core.request.aims import Point, Rail, Surface
from stridepath.core.request.holds import BOTH_HANDS, PropHold
from stridepath.core.request.shorthand import Cue


def reach(place):
    return Reach(place, aim=Point(place), along=(3, 3))


def touching(result, place):
    hand, motion = find_hands(BODY)["R"], result.motion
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
    (thing,) = track_props(played(result))
    for row, heading in ((thing.first, np.pi / 2), (thing.last, -np.pi / 2)):
        assert facing(result, row) == pytest.approx(heading, abs=0.35)
        assert feet_travel(result, row - 28, row + 28) < 0.01
    untimed = [replace(cue, within=keys.within) for cue in result.cues if isinstance(cue, Carry)]
    (found,) = track_props(time_carries_by_hands(played(result)._replace(cues=untimed)))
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


@pytest.mark.parametrize(
    ("place", "span"),
    [
        ((3, -1.2, 1.0), {"along": (3, 3)}),
        ((3, 1.1, 0.4), {"along": (3, 3)}),
        ((3.6, -1.2, 1.0), {"frames": (90, 105)}),
        ((8.3, -1.1, 1.0), {"along": (8, 8)}),
        ((9.2, -0.2, 1.0), {"along": (8, 8)}),
    ],
)
def test_what_is_just_out_of_reach_of_a_walk_is_stopped_for(place, span):
    result = take(Reach(place, aim=Point(place), **span))
    rows = touching(result, place)
    if "along" in span:
        assert len(rows) >= 10 and feet_travel(result, rows[0], rows[-1]) < 0.02
    else:
        assert set(range(89, 105)) <= set(rows)


def test_a_walk_swerves_to_a_rail_that_is_just_out_of_reach():
    result = take(Reach((0, 0, 0), aim=Rail(((0, -1.2, 1), (8, -1.2, 1))), along=(3, 5)))
    on_rail = palms(result.motion)[(result.distance > 3) & (result.distance < 5)]
    assert np.abs(on_rail[:, 1:] - (-1.2, 1)).max() < 0.01 and speeds(result).min() > 0.7
    assert abs(track(result)[[0, -1]] - LINE).max() < 0.05


def test_no_step_is_taken_into_furniture():
    corners = np.array([(1, 0.4, 0.7), (5, 0.4, 0.7), (5, 2, 0.7), (1, 2, 0.7)])
    table = Scenery.of({"Table": corners[[[0, 1, 2], [0, 2, 3]]]})
    with pytest.raises(StridepathError, match=r"out of reach.*no room to stand"):
        take(
            Cue(3, wait=1),
            reach((3, 1.4, 0.8)),
            ground=lambda _: replace(make_level_ground(0), scenery=table, obstacles=table),
        )


def test_a_wide_thing_is_taken_in_one_hand_while_the_other_is_busy_if_one_can_hold_it():
    def both(radius):
        cup = carry("cup", (3.4, 0.25, 0.9), along=(3, 8), hand="L")
        return take(Cue(3, wait=2), cup, carry("book", (3.4, -0.25, 0.9), radius, along=(3, 8)))

    for thing in track_props(played(both(0.12))):
        assert norm(thing.middles[thing.first] - thing.home) < 0.005 and thing.middles[-1, 0] > 8
    with pytest.raises(StridepathError, match="needs both hands"):
        both(0.25)


@pytest.mark.parametrize(("hand", "place"), [("L", (3, -0.55, 0.75)), ("R", (3, -0.6, 0.6)), ("R", (2.6, -0.2, 1.1))])
def test_what_would_be_a_strain_is_turned_to(hand, place):
    result = take(Cue(3, wait=1), carry("cup", (0, 0, 1), along=(0, 3), hand=hand, landing=Point(place)))
    (cup,) = track_props(played(result))
    assert abs(wrap(facing(result, cup.last) - np.angle(to_xy(np.array(place)) - 3))) < np.radians(50)
    assert norm(cup.middles[-1] - place) < 0.01


def test_a_stop_keeps_its_own_facing_and_what_is_handy_is_not_turned_to():
    for stop, place in ((Cue(3, wait=1, facing=0.0), (3, -0.6, 0.8)), (Cue(3, wait=1), (3.1, -0.55, 1.2))):
        result = take(stop, reach(place))
        assert abs(facing(result, touching(result, place)[0])) < 0.3


def test_what_would_need_a_deep_lean_is_stepped_up_to():
    result = take(Cue(3, wait=1), reach(place := (3.9, -0.2, 0.9)))
    assert track(result)[touching(result, place)[0]].real > 3.2


def test_with_no_room_to_step_the_character_still_turns():
    corners = np.array([(1, 0.25, 0.7), (5, 0.25, 0.7), (5, 2, 0.7), (1, 2, 0.7)])
    table = Scenery.of({"Table": corners[[[0, 1, 2], [0, 2, 3]]]})
    ground = replace(make_level_ground(0), scenery=table, obstacles=table)
    result = take(Cue(3, wait=1), reach(place := (3, 0.85, 0.9)), ground=lambda _: ground)
    assert len(touching(result, place)) >= 30


FURNITURE = {
    "shelves": ([block((2.5, 0.68, z), (3.5, 1.1, z + 0.03)) for z in (0.1, 0.47, 0.9, 1.1, 1.3)], (3, 0.85, 0.56)),
    "cupboard": ([block((2, 0.6, 0), (4, 1.2, 0.9)), block((2, 0.68, 1.25), (4, 1.2, 2))], (3, 1.1, 0.97)),
    "wall": ([block((2, 0.8, 0), (4, 0.9, 2.4))], (3, 0.76, 0.15)),
}


@pytest.mark.parametrize("name", FURNITURE)
def test_a_stoop_keeps_the_head_before_the_furniture(name):
    blocks, place = FURNITURE[name]
    room = scenery({name: np.concatenate(blocks), "Floor": plane((-2, -3), (10, 3))})
    ground = replace(make_level_ground(0), scenery=room, obstacles=room)
    result = take(Cue(3, wait=1), reach(place), ground=lambda _: ground)
    head = BODY.roles["head"]
    skulls = result.motion.positions[:, head] + quat.rotate(result.motion.rotations[:, head], 0.1 * Z)
    assert len(touching(result, place)) >= 30 and skulls[:, 1].max() < blocks[-1][..., 1].min() - 0.08


def test_a_box_that_is_picked_up_again_is_taken_by_its_sides():
    hold = PropHold(BOTH_HANDS, (0.12, 0.2, 0), (0, 0.2, 0), (0, -0.2, 0), 0)
    box = carry("box", (2.5, 0, 0.9), 0.12, along=(2, 4), landing=Point((4.4, 0.3, 0.9)), kept_hold=hold)
    again = replace(box, along=(4.3, 8), landing=None)
    result = take(Cue(2, wait=1), Cue(4, wait=1), Cue(4.3, wait=1), box, again)
    (thing,) = track_props(played(result))
    across = palms(result.motion, "L") - palms(result.motion, "R")
    first, second = (quat.rotate(quat.inverse(thing.turns[grip.first]), across[grip.first]) for grip in thing.grips)
    assert np.abs(first) == pytest.approx([0, 0.4, 0], abs=0.02) == np.abs(second)


def test_things_are_picked_up_in_turn_and_a_full_hand_goes_down_with_the_body():
    jar, tin = carry("jar", (3.5, 0.1, 1.3), along=(3, 8), hand="L"), carry("tin", (3.45, -0.1, 0.3), along=(3, 8))
    result = take(Cue(3, wait=1), jar, tin)
    jar, tin = track_props(played(result))
    assert (jar.thing, tin.thing) == ("jar", "tin") and tin.first - jar.first >= 45
    arm = BODY.arm("L")
    shoulder, elbow, wrist = result.motion.positions[tin.first, [arm.top, arm.middle, arm.end], 2]
    assert max(elbow, wrist) < shoulder


def test_one_hand_puts_a_thing_down_and_then_takes_another():
    brought = carry("cup", (0, 0, 1), along=(0, 3), landing=Point(place := (3.45, -0.25, 0.9)))
    cup, book = track_props(played(take(Cue(3, wait=1), carry("book", (3.45, 0, 0.9), along=(3, 8)), brought)))
    assert book.first - cup.last >= 25
    assert norm(cup.middles[-1] - place) < 0.01 and norm(book.middles[book.first] - book.home) < 0.01


def test_a_place_on_a_bench_is_found_beside_the_lap():
    bench = Surface(tuple((x / 50, 0.0, 0.45) for x in range(-40, 41)))
    lap = np.array([(-0.1, 0, 0.5), (0.1, 0, 0.5)])
    (place,) = bench.beside(lap, 0.2).at(np.zeros(1), lap[1:] + 0.2 * Z)
    assert place[0] == pytest.approx(0.3)


def test_pointing_is_judged_by_the_fingertip_until_the_hand_is_full():
    pointing = Reach(place := (3.55, -0.2, 1.5), aim=Point(place), pose="point", along=(3, 3))
    result = take(Cue(3, wait=1), pointing, Cue(6, wait=1), carry("chalk", (6.45, -0.2, 0.9), along=(6, 8)))
    assert not result.report.faults


@pytest.mark.parametrize("mark", [None, 80])
@pytest.mark.parametrize("kind", ["carry", "reach"])
def test_a_span_of_frames_is_turned_to_as_one_along_the_curve_is(kind, mark):
    place, headings = (3, 0.5, 0.8), []
    for span in ({"along": (3, 3)}, {"frames": (155, 165)}):
        cue = carry("mug", place, **span) if kind == "carry" else Reach(place, aim=Point(place), **span)
        result = take(Cue(3, frame=mark, wait=3), cue)
        row = track_props(played(result))[0].first if kind == "carry" else touching(result, place)[0]
        headings.append(facing(result, row))
    assert headings[0] > 0.7 and headings[1] == pytest.approx(headings[0], abs=0.2)


def test_a_timed_stop_steps_up_to_what_would_need_a_deep_lean():
    cue = reach(place := (3, -0.8, 0.9))
    untimed, timed = (take(Cue(3, frame=mark, wait=1), cue) for mark in (None, 80))
    stood = [track(result)[touching(result, place)[0]] for result in (untimed, timed)]
    assert stood[0].imag < -0.1 and abs(stood[1] - stood[0]) < 0.05


def test_a_hand_goes_round_the_trunk_to_the_far_side_of_it():
    place = (3, 0.45, 0.85)
    joints = take(Cue(3, wait=1, facing=0), carry("mug", place, along=(3, 8))).motion.positions
    shoulders = joints[:, [BODY.arm(side).top for side in "LR"]].mean(axis=1)
    trunk = np.linspace(BODY.hips(joints), shoulders, 20)
    assert norm(trunk - joints[:, BODY.arm("R").end]).min() > 0.16
