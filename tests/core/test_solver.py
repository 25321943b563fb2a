"""The one solver: goals of several cues are met together, in any order, and a hard goal holds or is refused."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from handling import carry, degrees_between, gestures, look, palms, played, take
from making import BODY, follow, library_from, pack, samples, stooped
from stridepath.core.arrays import X, Z, norm, to_xy
from stridepath.core.body import ik
from stridepath.core.body.hands import find_hands
from stridepath.core.errors import StridepathError
from stridepath.core.motion import quat
from stridepath.core.path.scenery import Scenery
from stridepath.core.pose.acting.carried import track_props
from stridepath.core.request.acting import HandCue, HandPose, Layer, Reach
from stridepath.core.request.aims import Point, Surface
from stridepath.core.request.poses import KeyPose, Pose
from stridepath.core.request.seats import Sit
from stridepath.core.request.shorthand import Cue
from stridepath.core.request.shot import Kept

WAIT = Cue(4, frame=130, wait=6)


def reach(place, hand="R", **span):
    return Reach(place, hand, aim=Point(place), **span)


def somewhere(rng, low, high):
    return tuple(rng.uniform(low, high).tolist())


def crouch_at(metres):
    standing = samples()["idle"].motion[:1]
    lowered, rotations = standing.translate(-0.3 * Z), standing.rotations.copy()
    for leg in BODY.legs:
        ik.bend_limb(BODY.skeleton, BODY.limb(leg), lowered, standing.positions[:, leg.ankle], np.zeros(1), rotations)
    pose = stooped(BODY.pose(rotations, BODY.hips(lowered.positions)), 25)
    return Pose(None, 1, metres, key_pose=KeyPose(pose, np.ones(len(BODY.skeleton), bool), 0.0))


def bench():
    corners = np.array([(2, 1, 0.45), (6, 1, 0.45), (6, 1.44, 0.45), (2, 1.44, 0.45)])
    return corners[[[0, 1, 2], [0, 2, 3]]]


def tilt(thing):
    return degrees_between(quat.rotate(thing.turns, Z), Z).max()


def jolt(thing):
    return 900 * norm(np.diff(thing.middles, 2, axis=0)).max()


@pytest.mark.parametrize("seed", range(4))
def test_shuffling_cues_that_do_not_compete_changes_nothing(seed):
    """They follow each other so closely that one eases in while another eases out."""
    rng = np.random.default_rng(seed)
    cues = [WAIT, Layer("walk", "head", 0.5, frames=(20, 50)), Layer("idle", "arms", frames=(60, 80))]
    cues += [HandPose("fist", frames=(10, 30)), HandPose("point", frames=(40, 50))]
    for n, first in enumerate((150, 195, 240)):
        cues.append(look(somewhere(rng, (7, -2, 1), (9, 2, 2)), frames=(first - 120 + 5 * n, first - 90)))
        for hand, side in (("L", 1), ("R", -1)):
            place = somewhere(rng, (4.3, 0.2 * side - 0.1, 0.8), (4.5, 0.2 * side + 0.1, 1.3))
            cues.append(reach(place, hand, frames=(first + int(rng.integers(3)), first + 15)))
    one, other = (take(*(cues[n] for n in rng.permutation(len(cues)))).motion for _ in range(2))
    assert np.array_equal(one.positions, other.positions) and np.array_equal(one.rotations, other.rotations)


def test_each_pair_of_hard_goals_holds_or_is_refused():
    rng, held = np.random.default_rng(0), 0
    for _ in range(12):
        places = {hand: somewhere(rng, (4.1, -0.7, 0.2), (4.7, 0.7, 1.8)) for hand in "LR"}
        try:
            result = take(WAIT, *(reach(place, hand, frames=(175, 205)) for hand, place in places.items()))
        except StridepathError as error:
            assert "at once" in str(error) or "out of reach" in str(error)
            continue
        held += 1
        for hand, place in places.items():
            assert norm(palms(result.motion, hand)[174:205] - place).max() < 0.02
    assert 6 <= held < 12


def test_a_hand_leaves_a_long_reach_in_time_for_a_later_one_and_goes_back():
    rail, switch = (4.45, -0.25, 1.0), (4.4, -0.3, 1.5)
    hand = palms(take(WAIT, reach(rail, frames=(150, 290)), reach(switch, frames=(210, 230))).motion)
    assert norm(hand[209:230] - switch).max() < 0.005 and norm(hand[[160, 280]] - rail).max() < 0.005
    assert 30 * norm(np.diff(hand[150:290], axis=0)).max() < 3


@pytest.mark.parametrize("low_from", [200, 244])
def test_the_trunk_takes_its_time_between_the_goals_of_two_hands(low_from):
    high, low = (4.4, 0.25, 1.2), (4.4, -0.2, 0.4)
    motion = take(WAIT, reach(high, "L", frames=(150, 240)), reach(low, frames=(low_from, low_from))).motion
    assert norm(palms(motion, "L")[149:240] - high).max() < 0.005 and norm(palms(motion)[low_from - 1] - low) < 0.005
    assert 900 * norm(np.diff(motion.positions[140:290, BODY.chest], 2, axis=0)).max() < 10


@dataclass(frozen=True)
class HandOnHeart(HandCue):
    kind, title, description = "HEART", "Hand on Heart", "Lay a hand on the chest"

    def places(self, body, motion, frame, near):
        return motion.positions[:, body.chest] + quat.rotate(motion.rotations[:, body.chest], 0.2 * X)


def test_a_kind_of_cue_moves_a_hand_by_saying_where_the_palm_is():
    motion = take(HandOnHeart(frames=(60, 120))).motion
    assert norm(palms(motion) - HandOnHeart().places(BODY, motion, None, None))[59:120].max() < 0.04


@pytest.mark.parametrize("hands", ["L", "R", "LR"])
def test_a_hand_leaves_a_wide_thing_only_for_its_reach(hands):
    places = {hand: (4.45, {"L": 0.3, "R": -0.3}[hand], 1.4) for hand in hands}
    spans = {hand: (170 + 50 * n, 180 + 50 * n) for n, hand in enumerate(hands)}
    result = take(WAIT, carry("tray", (0, 0, 1), 0.14), *(reach(places[h], h, frames=spans[h]) for h in hands))
    (tray,) = track_props(played(result))
    for hand in "LR":
        first, last = spans.get(hand, (-99, -99))
        is_on = np.abs(norm(palms(result.motion, hand) - tray.middles) - 0.14) < 0.005
        assert is_on[np.abs(np.arange(len(is_on)) - (first + last) / 2) > 35].all()
    for hand, (first, last) in spans.items():
        assert norm(palms(result.motion, hand)[first - 1 : last] - places[hand]).max() < 0.005
    assert tilt(tray) < 1 and jolt(tray) < 15


def test_both_hands_cannot_leave_a_crate_at_once():
    reaches = [reach((4.45, y, 1.3), hand, frames=(170, 180)) for hand, y in (("L", 0.3), ("R", -0.3))]
    with pytest.raises(StridepathError, match="needs both hands"):
        take(WAIT, carry("crate", (0, 0, 1), 0.22), *reaches)


@pytest.mark.parametrize("radius", [0.04, 0.16])
def test_a_carried_thing_stays_upright_and_in_hand_through_a_key_pose(radius):
    result = take(crouch_at(4), Cue(4, wait=1), carry("cup", (0, 0, 1), radius))
    (cup,) = track_props(played(result))
    assert BODY.hips(result.motion.positions)[:, 2].min() < BODY.hip_height - 0.28 and tilt(cup) < 1
    if radius > 0.1:
        assert np.abs(norm(palms(result.motion, "L") - cup.middles) - radius).max() < 0.005


def test_the_free_arm_makes_the_gesture_of_a_performed_clip():
    hail = gestures().frames[gestures().clip("hail")]
    motions = {name: samples()[name].motion for name in ("idle", "walk")}
    library = library_from(motions | {"hail": BODY.pose(hail.rotations, hail.hips)})
    for full, free in ("RL", "LR"):
        result = follow(library, [0, 6], cues=[Cue(3, clip="hail"), carry("cup", (0, 0, 1), hand=full)])
        assert palms(result.motion, free)[:, 2].max() > 1.6 > palms(result.motion, full)[:, 2].max() + 0.3


@pytest.mark.parametrize("aside", [0.35, -0.1])
def test_the_free_hand_stays_out_of_the_floor(aside):
    motion = take(Cue(3, wait=1, facing=0.0), carry("coin", (3.35, aside, 0.01), 0.01, along=(3, 8))).motion
    hand = find_hands(BODY)["L"]
    tips = motion.positions[:, hand.wrist] + quat.rotate(motion.rotations[:, hand.wrist], hand.fingertip)
    assert tips[:, 2].min() > 0 and palms(motion)[:, 2].min() < 0.02


@pytest.mark.parametrize(
    ("radius", "xs", "ys"), [(0.04, (2, 6), (1.1, 1.3)), (0.16, (2, 6), (1.2, 1.3)), (0.04, (3.6, 4.4), (-0.2, 0.15))]
)
def test_one_who_sits_puts_a_thing_on_the_bench_or_on_a_low_table_in_front(radius, xs, ys):
    top = Surface(tuple((x, y, 0.45) for x in np.linspace(*xs, 81).tolist() for y in ys))
    sit, thing = Sit(4, "Bench", 3, faces=bench()), carry("tray", (0, 0, 1), radius, along=(0, 4))
    result = follow(pack(), [-1j, 8 - 1j], cues=[sit, replace(thing, landing=top)])
    (thing,) = track_props(played(result))
    hips = BODY.hips(result.motion.positions)[thing.last]
    assert norm(np.array(top.points) - thing.middles[-1]).min() < 0.02
    assert hips[2] < 0.6 and abs(to_xy(hips - thing.middles[-1])) > radius + 0.2


def test_a_wide_stance_is_narrowed_in_the_gap_between_a_seat_and_a_table():
    idle = samples()["idle"].motion
    apart = [ik.FootTarget(idle.positions[:, leg.ankle] * (1, 3.2, 1)) for leg in BODY.legs]
    library = library_from(
        {"idle": ik.solve_legs(BODY, idle.translate(-0.05 * Z), apart), "walk": samples()["walk"].motion}
    )
    table = Scenery.of({"Table": (bench() - (4, 0.86, 0)) * (0.3, 1, 1) + (4, 0, 0)})
    result = follow(library, [-1j, 8 - 1j], cues=[Sit(4, "Bench", 1, faces=bench(), neighbours=table)])
    ankles = result.motion.positions[:, [leg.ankle for leg in BODY.legs]]
    beside = ankles[(np.abs(ankles[..., 0] - 4) < 0.5) & (ankles[..., 1] > 0), 1]
    assert len(beside) > 100 and beside.min() > 0.64 and beside.max() < 0.93


@pytest.mark.parametrize("kept_until", [60, 75])
def test_hands_stay_on_what_they_carry_out_of_kept_frames(kept_until):
    first = take(tray := carry("tray", (0, 0, 1), 0.16))
    result = take(tray, kept=Kept(first.motion[:kept_until], 1, (0, first.distance[kept_until - 1])), seed=1)
    apart = norm(palms(result.motion, "L") - palms(result.motion, "R"))
    assert np.abs(apart - 0.32).max() < 0.005 and jolt(track_props(played(result))[0]) < 15
