"""Looking, layers, reaching and carrying, on the sample's figure."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
from handling import LINE, degrees_between, gestures, look, palms, walks
from making import BODY, follow, peak_acceleration, sample_library
from stridepath.core.arrays import X, Y, Z, dot, norm, to_xy, unit
from stridepath.core.body.anatomy import find_roles
from stridepath.core.body.body import make_body
from stridepath.core.body.hands import find_hands
from stridepath.core.body.parts import find_eyes
from stridepath.core.errors import StridepathError
from stridepath.core.motion import quat
from stridepath.core.motion.skeleton import Skeleton
from stridepath.core.pose.acting.carried import PlayedTake, track_props
from stridepath.core.request.acting import Carry, HandPose, Layer, Reach
from stridepath.core.request.aims import Point, Rail
from stridepath.core.request.shorthand import Cue

HEAD = BODY.roles["head"]
FEET = [joint for leg in BODY.legs for joint in (leg.ankle, leg.toe)]
WAIT = Cue(4, frame=130, wait=4)
HELD = slice(174, 205)


@dataclass(frozen=True)
class Circling:
    middle: tuple

    def at(self, frame, near):
        return self.middle + 0.1 * np.c_[np.cos(frame / 10), np.zeros(len(frame)), np.sin(frame / 10)]


def reach(place, **more):
    return Reach(place, aim=Point(place), frames=(175, 205), **more)


@cache
def plain(*cues):
    return follow(walks(), LINE, cues=cues).motion


@cache
def detailed():
    """The sample's figure with eyes, and flat, splayed fingers."""
    skeleton = BODY.skeleton
    rows = list(zip(skeleton.names, skeleton.parents, skeleton.rest, skeleton.tips, strict=True))
    for side, word, out in (("L", "Left", Y), ("R", "Right", -Y)):
        eye = skeleton.rest[HEAD] + [0.08, 0, 0.08] + 0.03 * out
        rows.append((f"{word}Eye", HEAD, eye, eye + 0.02 * X))
        wrist = BODY.roles[f"hand.{side}"]
        for across, finger in enumerate(("Thumb", "Index", "Middle", "Ring", "Pinky")):
            way = unit(out + 0.2 * (2.5 - across) * X)
            for n in range(3):
                head = skeleton.rest[wrist] + way * ((0.09 if across else 0.03) + 0.03 * n)
                rows.append((f"{word}Hand{finger}{n + 1}", len(rows) - 1 if n else wrist, head, head + 0.03 * way))
    names, parents, rest, tips = zip(*rows, strict=True)
    skeleton = Skeleton(names, parents, np.array(rest), np.array(tips))
    return make_body(skeleton, find_roles(skeleton, skeleton.rest), quat.identity(len(names)), floor=0)


def gaze(motion, joint=HEAD):
    return quat.rotate(motion.rotations[:, joint], X)


def feet_moved(motion, other):
    return np.abs(motion.positions[:, FEET] - other.positions[:, FEET]).max()


@pytest.mark.parametrize("seed", range(6))
def test_a_place_is_looked_at_through_the_span_and_the_feet_do_not_know(seed):
    place = tuple(np.random.default_rng(seed).uniform((6.5, -4, 0.5), (9, 4, 2.5)))
    result = follow(walks(), LINE, cues=[look(place, along=(2, 5))])
    motion, inside = result.motion, (result.distance > 2) & (result.distance < 5)
    assert degrees_between(gaze(motion), place - motion.positions[:, HEAD])[inside].max() < 5
    assert 30 * degrees_between(gaze(motion)[1:], gaze(motion)[:-1]).max() < 240
    assert feet_moved(motion, plain()) < 1e-6
    assert np.abs(motion.positions[-10:] - plain().positions[-10:]).max() < 1e-6


def test_a_target_that_passes_behind_is_let_go_of_within_the_necks_limits():
    motion = follow(walks(), LINE, cues=[look((3, 1, 1.6))]).motion
    chest = gaze(motion, BODY.chest)
    assert 20 < np.degrees(np.angle(to_xy(chest))).max() < 45
    assert 60 < degrees_between(gaze(motion), chest).max() < 88
    assert degrees_between(gaze(motion)[-30:], X).max() < 12
    assert 30 * degrees_between(gaze(motion)[1:], gaze(motion)[:-1]).max() < 240


def test_the_eyes_arrive_first_and_stay_on_the_target():
    body, place = detailed(), (12, 6, 1.6)
    motion = follow(walks(), LINE, target=body, cues=[look(place, frames=(70, 130))]).motion
    eye = find_eyes(body)[0]
    off = [degrees_between(gaze(motion, joint), place - motion.positions[:, eye]) for joint in (eye, HEAD)]
    assert off[0][69:130].max() < 1.5
    assert off[0][58] < off[1][58] - 5


def test_the_head_leads_into_a_turn_that_the_clips_do_not_have():
    motion = follow(
        sample_library("walk"), [*np.linspace(0, 4, 20), *(4 + 2j - 2j * np.exp(0.1j * np.arange(1, 30)))]
    ).motion
    ahead = np.degrees(np.angle(to_xy(gaze(motion)) / to_xy(gaze(motion, BODY.pelvis))))
    assert abs(ahead[10:60].mean()) < 2
    assert 8 < ahead[120:180].mean() < 20


@pytest.mark.parametrize("parts", ["upper", "arms", "arm.R"])
def test_a_layer_loops_or_holds_through_its_span_over_the_walks_own_swing(parts):
    walk = follow(gestures(), [0, 14]).motion
    for name, raisings in (("hail", 3), ("salute", 1)):
        motion = follow(gestures(), [0, 14], cues=[Layer(name, parts, frames=(60, 236))]).motion
        up = palms(motion)[:, 2] > 1.6
        assert (np.diff(up.astype(np.int64)) == 1).sum() == raisings
        assert feet_moved(motion, walk) < 1e-6
        swings = [np.diff(np.angle(to_xy(gaze(each, BODY.chest)))) for each in (motion, walk)]
        assert np.std(swings[0] - swings[1]) < 0.4 * np.std(swings[1])
        assert np.abs(motion.positions[260:] - walk.positions[260:]).max() < 1e-6
        assert (np.abs(palms(motion, "L") - palms(walk, "L")).max() < 1e-6) == (parts == "arm.R")


def test_half_a_layer_raises_the_arm_half_as_far():
    def raised(weight):
        motion = follow(gestures(), LINE, cues=[Layer("salute", "arm.R", weight)]).motion[90:]
        return degrees_between(palms(motion) - motion.positions[:, BODY.arm("R").top], -Z).mean()

    assert raised(0.5) == pytest.approx((raised(0) + raised(1)) / 2, abs=8)


@pytest.mark.parametrize("seed", range(10))
def test_the_palm_gets_to_any_place_within_reach_on_planted_feet(seed):
    rng = np.random.default_rng(seed)
    place, side = tuple(rng.uniform((4.25, -0.3, 0.15), (4.5, 0.3, 1.7))), "LR"[seed % 2]
    motion = follow(walks(), LINE, cues=[WAIT, reach(place, hand=side)]).motion
    assert norm(palms(motion, side)[HELD] - place).max() < 0.003
    assert feet_moved(motion, plain(WAIT)) < 0.002
    assert peak_acceleration(motion[140:240]) < 25
    arm = BODY.arm(side)
    shoulder, elbow, wrist = (motion.positions[HELD, joint] for joint in (arm.top, arm.middle, arm.end))
    assert ((elbow - (shoulder + wrist) / 2) @ [-0.5, 0.5 if side == "L" else -0.5, -1] > 0).all()
    assert quat.angle(motion.rotations[HELD, arm.middle], motion.rotations[HELD, arm.end]).max() < np.radians(75)


def test_the_back_helps_only_an_arm_that_is_too_short():
    def drop(place):
        motion = follow(walks(), LINE, cues=[WAIT, reach(place)]).motion
        return (plain(WAIT).positions - motion.positions)[190, [BODY.chest, BODY.pelvis], 2]

    assert drop((4.35, -0.2, 1.2)).max() < 0.005
    assert (drop((4.4, -0.2, 0.3)) > [0.3, 0.1]).all()


def test_the_palm_stays_on_a_moving_handle_and_slides_along_a_rail():
    handle = Circling((4.4, -0.2, 1.1))
    motion = follow(walks(), LINE, cues=[WAIT, replace(reach((0, 0, 0)), aim=handle)]).motion
    assert norm(palms(motion)[HELD] - handle.at(np.arange(175, 206), None)).max() < 0.003
    rail = Rail(((0, -0.4, 1), (8, -0.4, 1)))
    result = follow(walks(), LINE, cues=[Reach((0, 0, 0), aim=rail, along=(2, 6))])
    on_rail = palms(result.motion)[(result.distance > 2) & (result.distance < 6)]
    assert np.abs(on_rail[:, 1:] - (-0.4, 1)).max() < 0.003 and (np.diff(on_rail[:, 0]) > 0.02).all()


@pytest.mark.parametrize(
    ("place", "advice"),
    [
        ((6.5, -0.2, 1), r"Stand at 6\.[23] m"),
        ((4.2, -2, 1), r"Stand at x = 4\.\d+, y = -1\.5"),
        ((4.2, 0, 2.6), "too high"),
    ],
)
def test_what_is_out_of_reach_is_refused_with_where_to_stand(place, advice):
    with pytest.raises(StridepathError, match=f"out of reach on frame 175.*{advice}"):
        follow(walks(), LINE, cues=[WAIT, reach(place)])


def carry(**span):
    return Carry(
        "cup", aim=Point((2.4, -0.25, 0.8)), radius=0.04, height=0.05, landing=Point((6.45, -0.1, 0.5)), **span
    )


def test_a_thing_is_lifted_carried_upright_and_put_down_with_no_jump():
    cues = [Cue(2, wait=1.5), Cue(6, wait=1.5), carry(along=(2, 6))]
    result = follow(walks(), LINE, cues=cues)
    frames = 1 + np.arange(len(result.motion))
    (cup,) = track_props(PlayedTake(BODY, result.motion, frames, result.distance, result.cues))
    assert norm(cup.middles[[0, -1]] - [(2.4, -0.25, 0.8), (6.45, -0.1, 0.55)]).max() < 0.003
    assert degrees_between(quat.rotate(cup.turns, Z), Z).max() < 1
    assert 900 * norm(np.diff(cup.middles, 2, axis=0)).max() < 15
    assert cup.middles[cup.first : cup.first + 20, 2].min() > 0.797


def test_a_hand_that_is_full_reaches_with_what_it_holds():
    tap = (4.45, -0.3, 1.25)
    cues = [
        *(Cue(at, wait=1.5) for at in (2, 4, 6)),
        carry(along=(2, 6)),
        replace(reach(tap), frames=None, along=(4, 4)),
    ]
    result = follow(walks(), LINE, cues=cues)
    frames = 1 + np.arange(len(result.motion))
    (cup,) = track_props(PlayedTake(BODY, result.motion, frames, result.distance, result.cues))
    assert (norm(palms(result.motion, "R") - tap) < 0.01).sum() >= 44
    assert degrees_between(quat.rotate(cup.turns, Z), Z).max() < 1
    assert 900 * norm(np.diff(cup.middles, 2, axis=0)).max() < 15


def test_a_hand_that_is_full_cannot_pick_up_more():
    book = Carry("book", aim=Point((4.4, -0.25, 0.9)), radius=0.04, along=(4, 7))
    with pytest.raises(StridepathError, match="still being carried"):
        follow(walks(), LINE, cues=[*(Cue(at, wait=1.5) for at in (2, 4, 6)), carry(along=(2, 6)), book])


@pytest.mark.parametrize("side", "LR")
def test_fingers_curl_into_the_palm_by_their_pose(side):
    body = detailed()
    hand = find_hands(body)[side]

    def bends(*cues):
        motion = follow(walks(), [0, 2], target=body, cues=cues).motion
        ends = [hand.fingers[finger][1] for finger in ("index", "ring")]
        inside = quat.multiply(quat.inverse(motion.rotations[20, hand.wrist]), motion.rotations[20, ends])
        pointing = quat.rotate(inside, hand.along)
        return np.degrees(np.arctan2(-pointing[:, 2], dot(pointing, hand.along)) % (2 * np.pi))

    relaxed, grip, point, fist = bends(), *(bends(HandPose(pose, side)) for pose in ("grip", "point", "fist"))
    assert (relaxed > 25).all() and (grip > relaxed + 25).all() and (fist > grip + 50).all()
    assert point[0] < 20 and point[1] > 150


def test_a_cue_that_can_have_no_effect_is_named_in_the_report():
    cues = [look((-5, 0, 1.6)), HandPose("fist", frames=(900, 950))]
    behind, late = follow(walks(), LINE, cues=cues).note_missed_spans(1).report.notes
    assert "target is behind" in behind and "'fist, hand R, frames 900 to 950' is outside the take" in late


def worst_jerk(motion, joint):
    """The most by which its turn in one frame differs from that in the next, in degrees."""
    return np.degrees(np.abs(np.diff(quat.angle(motion.rotations[1:, joint], motion.rotations[:-1, joint])))).max()


@pytest.mark.parametrize("seed", range(6))
def test_a_hand_lets_go_smoothly_of_what_is_walked_past(seed):
    place = tuple(np.random.default_rng(seed).uniform((4, -0.5, 0.9), (4.1, -0.3, 1.4)))
    motion = follow(walks(), LINE, cues=[Reach(place, aim=Point(place), along=(3.7, 4.3))]).motion
    assert worst_jerk(motion, BODY.arm("R").top) < 8


def test_a_hand_slides_round_the_inside_of_a_bend_in_a_rail():
    rail = Rail(((0, -0.4, 0.9), (4, -0.4, 0.9), (5, -0.4, 1.5), (8, -0.4, 1.5)))
    result = follow(walks(), LINE, cues=[Reach((0, 0, 0), aim=rail, along=(2, 6))])
    on_rail = palms(result.motion)[(result.distance > 2) & (result.distance < 6)]
    assert norm(np.diff(on_rail, axis=0)).max() < 0.085


@pytest.mark.parametrize("span", [{}, {"along": (0, 3)}, {"along": (9, 13)}])
def test_a_layer_crosses_the_seam_of_a_loop(span):
    circle = 2 * np.exp(2j * np.pi * np.linspace(0, 1, 200))
    motion = follow(gestures(), circle, closed=True, loop=True, cues=[Layer("salute", "arms", **span)]).motion
    assert worst_jerk(motion[np.r_[-5:-1, 0:5]], BODY.arm("R").top) < 8


def test_a_wide_thing_is_carried_between_both_palms():
    crate = Carry("crate", aim=Point((2.5, 0, 0.9)), radius=0.2, along=(2, 3))
    result = follow(walks(), LINE, cues=[Cue(2, wait=1.5), crate])
    frames = 1 + np.arange(len(result.motion))
    (held,) = track_props(PlayedTake(BODY, result.motion, frames, result.distance, result.cues))
    left, right = (palms(result.motion, side)[held.first :] for side in "LR")
    assert np.abs(norm(left - right) - 0.4).max() < 0.005
    assert norm((left + right)[0] / 2 - (2.5, 0, 0.9)) < 0.005
