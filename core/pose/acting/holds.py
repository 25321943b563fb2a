"""Where a hand is to be, and how it is turned, for each Reach and Carry."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, X, Y, Z, cross, eased_around, norm, smooth, smoothstep, to_xy, to_xyz, unit, wrap
from ...body.hands import Hand, hands_of
from ...errors import StridepathError
from ...motion import quat
from ...motion.skeleton import Motion
from ...request.acting import Carry, Reach, name_of
from ...request.aims import FINGER_ROOM, Aim, Rail, Surface
from ..performance import Performance
from .carried import in_order
from .layer import arm_share

REACH_SECONDS = 0.9  # from the arm's own swing to a target, and back
LIFT_SECONDS = 0.9  # from where a thing stood to where it is carried
LINGERING = 2.0  # times that, for which it is kept above a high top
LETTING_GO = 0.25  # seconds in which a hand takes up the body's speed
STEADYING = 0.6  # seconds over which the shoulder is smoothed, so that a holding hand does not sway with it
CARRY_STEADYING = 0.15
# Shares of the arm's length.
ON_RAIL_AHEAD = 0.4
ELBOW_SAG = 0.3  # the forearm points at a target from about this far under the shoulder
ELBOW_BACK = 0.2  # and this far behind it
CARRIED_AT = np.array([0.58, 0.06, -0.5])  # the wrist from the shoulder: ahead, outward and up
OVER_SURFACE = 0.9  # from where a thing stood, within which it may still be over the same top
LIFT = 0.12  # by which a thing clears the surface that it leaves
# Metres, for a body of adult size.
ONE_HANDED = 0.09  # the radius of the widest thing that one hand carries
AT_A_PINCH = 0.15  # likewise, while the other hand is busy
BELLY = 0.16  # ahead of the shoulders
THIGH = 0.11  # its radius

CARRYING_PITCH = np.radians(-15)  # of the hand, the same from picking up to putting down so that nothing spills
CARRYING_TOE_IN = np.radians(15)
WITH_STOOP = np.array([0.4, 0.4, 1.0])  # the share of its shoulder's move that a carried thing makes
OVERHAND = 0.35  # how far a gripping palm faces down, beside inward


@dataclass(frozen=True, eq=False)
class Hold:
    """Arrays have a row for each frame of the take."""

    cue: Reach | Carry
    hand: Hand
    places: Array  # of what is touched, or the middle of what is carried
    wrists: Array
    turns: Array  # of the wrist
    weight: Array  # how far the arm has left its own motion
    closed: Array  # how far the fingers have taken `pose`
    exact: Array  # whether the hand must be right there
    pose: str | None  # None leaves the fingers round what they carry


def holds_of(performance: Performance, stooped: Motion | None = None) -> list[Hold]:
    """What is carried goes with the `stooped` body. Where it is picked up and put down does not depend on that."""
    moved = (performance.motion if stooped is None else stooped).positions - performance.motion.positions
    reaches = [_reaching(performance, cue) for cue in performance.cues_of(Reach) if performance.covered(cue).any()]
    carries = []
    put_down: dict[object, Array] = {}
    radii = {cue.target: cue.radius for cue in performance.cues_of(Carry) if cue.landing}
    for cue, rows in in_order(performance.played):
        stands_at = put_down.pop(cue.target, None)
        for thing, middle in put_down.items():
            if isinstance(cue.landing, Surface) and thing in radii:
                cue = replace(cue, landing=cue.landing.clear_of(middle, cue.radius + radii[thing] + FINGER_ROOM))
        own, put_down[cue.target] = _carrying(performance, cue, rows, stands_at, moved)
        carries += own
    holds = carries + [_holding_out(reach, carries) for reach in reaches]
    _check_hands_are_free(performance, holds)
    return holds


def _holding_out(reach: Hold, carries: list[Hold]) -> Hold:
    """A hand that carries something all through a Reach goes to the target with it, and keeps it upright."""
    for carry in carries:
        is_in_hand = (carry.closed == 1) & ~carry.exact
        if carry.hand.side == reach.hand.side and carry.pose == "grip" and is_in_hand[reach.exact].all():
            wrists = reach.places - quat.rotate(carry.turns, reach.hand.palm)
            return replace(reach, wrists=wrists, turns=carry.turns, closed=0 * reach.closed, pose=None)
    return reach


def _check_hands_are_free(performance: Performance, holds: list[Hold]) -> None:
    for n, hold in enumerate(holds):
        for other in holds[:n]:
            both = (hold.closed == 1) & (other.closed == 1)
            if other.cue is hold.cue or not isinstance(other.cue, Carry) or not both.any():
                continue
            told = f"On frame {performance.frame[both.argmax()]}, {name_of(other.cue.target)!r} is still being carried"
            if isinstance(hold.cue, Carry) and hold.cue.target == other.cue.target:
                raise StridepathError(
                    f"{told}, so it cannot be picked up again. A wide thing gets both hands from one cue"
                )
            if hold.hand.side != other.hand.side:
                continue
            if hold.cue.hand == other.cue.hand:
                raise StridepathError(f"{told}, so the {hold.cue} cannot begin. Put it down first, or use a free hand")
            wide = other.cue if other.hand.side != other.cue.hand else hold.cue
            raise StridepathError(
                f"{told}, so the {hold.cue} cannot begin: {name_of(wide.target)!r} is so wide that this character "
                f"needs both hands for it. Put {name_of(other.cue.target)!r} down first"
            )


def _shoulder(performance: Performance, hand: Hand, seconds: float) -> Array:
    shoulders = performance.motion.positions[:, performance.body.arm(hand.side).top]
    return smooth(shoulders, seconds * performance.fps, keep_slope=True)


def arm_length(hand: Hand) -> float:
    arm = hand.body.arm(hand.side)
    return float(norm(np.diff(hand.body.skeleton.rest[[arm.top, arm.middle, arm.end]], axis=0)).sum())


def _reaching(performance: Performance, cue: Reach) -> Hold:
    hand, fps, exact = performance.hand(cue), performance.fps, performance.covered(cue)
    weight, length = eased_around(exact, REACH_SECONDS * fps), arm_length(hand)
    shoulder, ahead = _shoulder(performance, hand, STEADYING), to_xyz(np.exp(1j * performance.facing))
    rows = np.flatnonzero(weight)
    assert cue.aim
    places = cue.aim.at(performance.frame[rows], (shoulder + length * (ON_RAIL_AHEAD * ahead - ELBOW_SAG * Z))[rows])
    places = _let_go(_through_take(places, rows, len(weight)), shoulder, exact, fps)
    along = unit(places - shoulder + length * (ELBOW_SAG * Z + ELBOW_BACK * ahead))
    inward = hand.outward * cross(along, Z)
    over = cross(cross(Z, unit(to_xyz(to_xy(along)))), along)  # down, or ahead for a hand that points up
    normal = unit(inward) + OVERHAND * over if cue.pose in ("grip", "fist") else over + OVERHAND * unit(inward)
    if isinstance(cue.aim, Rail):
        along, normal = unit(to_xyz(to_xy(along)) + ahead), np.tile(-Z, (len(along), 1))
    turns = hand.facing(along, normal)
    touching = hand.fingertip if cue.pose == "point" else hand.palm
    closed = _closing(weight) if cue.pose == "grip" else weight
    return Hold(cue, hand, places, places - quat.rotate(turns, touching), turns, weight, closed, exact, cue.pose)


def _through_take(values: Array, rows: Array, count: int) -> Array:
    """Values for some rows, held through the others."""
    return np.stack([np.interp(np.arange(count), rows, column) for column in values.T], axis=1)


def _let_go(places: Array, shoulder: Array, exact: Array, fps: float) -> Array:
    """Away from the exact rows the places go along with the body, so that a walk leaves no arm behind."""
    rows = np.flatnonzero(exact)
    follows = 1 - eased_around(exact, LETTING_GO * fps)
    drift = np.cumsum(np.gradient(shoulder - places, axis=0) * follows[:, None], axis=0)
    return places + drift - _through_take(drift[rows], rows, len(places))


def _closing(weight: Array) -> Array:
    """Fingers close only as the hand arrives."""
    return smoothstep((weight - 0.85) / 0.15)


def _carrying(
    performance: Performance, cue: Carry, rows: slice, stands_at: Array | None, moved: Array
) -> tuple[list[Hold], Array]:
    """A hold for each hand, and where the thing's middle is left. Each joint is `moved` so far by stooping."""
    if performance.loop_frames and (cue.along or cue.frames or cue.landing):
        raise StridepathError(f"In a seamless loop, the {cue} cannot pick up or put down. Give it the whole take")
    hands = _hands_for(performance, cue, rows)
    sunk = moved[:, [performance.body.arm(hand.side).top for hand in hands]].mean(axis=1)
    middles, yaw, exact, at_rest = _way_of(performance, cue, hands, rows, stands_at, sunk)
    held = np.zeros(len(yaw), bool)
    held[rows] = True
    near, holds = eased_around(held, REACH_SECONDS * performance.fps), []
    for hand in hands:
        turns = _upright(hand, yaw)
        wrists: Array = middles - quat.rotate(turns, hand.palm + cue.radius * hand.normal)
        if len(hands) == 2:
            holds.append(Hold(cue, hand, middles, wrists, turns, near, _closing(near), exact, "open"))
            continue
        weight = near * (1 - arm_share(performance, hand.side) * (1 - at_rest))  # a layer may raise a cup to the lips
        holds.append(Hold(cue, hand, middles, wrists, turns, weight, _closing(near), exact, "grip"))
    return holds, middles[rows.stop - 1]


def _hands_for(performance: Performance, cue: Carry, rows: slice) -> list[Hand]:
    """Both for a wide thing, unless the other hand has something to do in these rows and one can manage."""
    hand, busy = performance.hand(cue), np.zeros(len(performance.motion), bool)
    for carry, own in in_order(performance.played):
        busy[own] |= carry.hand != cue.hand and carry.target != cue.target
    for reach in performance.cues_of(Reach):
        busy |= performance.covered(reach) & (reach.hand != cue.hand)
    widest = (AT_A_PINCH if busy[rows].any() else ONE_HANDED) * performance.body.scale
    return list(hands_of(performance.body).values()) if cue.radius > widest else [hand]


class _Way(NamedTuple):
    """Of a carried thing, on each frame."""

    middles: Array
    yaw: Array  # of the hands
    exact: Array  # whether it is just being picked up or put down
    at_rest: Array  # how near it is to that


def _way_of(
    performance: Performance, cue: Carry, hands: list[Hand], rows: slice, stands_at: Array | None, sunk: Array
) -> _Way:
    """A span that begins with the take begins with the thing in hand. A stoop moves the shoulder by `sunk`."""
    fps, count, length = performance.fps, len(performance.motion), arm_length(hands[0])
    shoulder = np.mean([_shoulder(performance, hand, CARRY_STEADYING) for hand in hands], axis=0)
    outward = np.mean([hand.outward for hand in hands])
    yaw = performance.facing - outward * CARRYING_TOE_IN
    wrist = CARRIED_AT * [1, outward, 1] * length
    wrist[1] += outward * max(cue.radius - ONE_HANDED * performance.body.scale / 2, 0)  # clear of the other hand's
    wrist[0] = max(wrist[0], cue.radius + BELLY * performance.body.scale - hands[0].size)
    grasps = [quat.rotate(_upright(hand, yaw), hand.palm + cue.radius * hand.normal) for hand in hands]
    middles = shoulder + quat.rotate(quat.about(Z, performance.facing), wrist) + np.mean(grasps, axis=0)
    assert cue.aim
    ends = {}
    if rows.start > 0:
        first = [rows.start]
        ends[rows.start] = cue.aim.at(performance.frame[first], middles[first])[0] if stands_at is None else stands_at
    if cue.landing and (rows.stop < count or performance.last_pose is None):
        last = [rows.stop - 1]
        landing = _beside_lap(performance, cue.landing, cue.radius, rows.stop - 1)
        ends[rows.stop - 1] = landing.at(performance.frame[last], middles[last])[0] + cue.height * Z
    middles += sunk * WITH_STOOP
    row, at_rest = np.arange(count), np.zeros(count)
    lift = min(LIFT_SECONDS * fps, max((rows.stop - rows.start - 1) / max(len(ends), 1), 1))
    for end, place in ends.items():
        gone = np.maximum(row - end if end == rows.start else end - row, 0) / lift
        share = 1 - smoothstep(gone)
        toward = wrap(np.angle(to_xy(place - shoulder[end])) - yaw[end]) + yaw[end]
        places = _let_go(np.tile(place, (count, 1)), shoulder, row == end, fps)
        middles += (places - middles) * share[:, None] + Z * (LIFT * length * _hop(gone))[:, None]
        over = 1 - smoothstep(np.abs(to_xy(middles - place)) / (OVER_SURFACE * length) - 1)
        # It is not drawn down through the top that it stood on, unless the body stoops away from that.
        lowest = np.minimum(place[2], shoulder[:, 2] + 2 * sunk[:, 2])
        middles[:, 2] += np.maximum(lowest - middles[:, 2], 0) * over * (1 - smoothstep(gone / LINGERING - 1))
        yaw += (toward - yaw) * share
        at_rest = np.maximum(at_rest, share)
    return _Way(middles, yaw, np.isin(row, list(ends)), at_rest)


def _beside_lap(performance: Performance, landing: Aim, radius: float, row: int) -> Aim:
    """Less the part of a surface that the character is sitting on."""
    body, joints = performance.body, performance.motion.positions[row]
    if not isinstance(landing, Surface) or not np.broadcast_to(performance.seated, len(performance.motion))[row]:
        return landing
    lap = np.concatenate([np.linspace(joints[leg.hip], joints[leg.knee], 5) for leg in body.legs])
    return landing.beside(lap, radius + THIGH * body.scale + FINGER_ROOM)


def _upright(hand: Hand, yaw: Array) -> Array:
    """The wrist's rotations that hold a thing from the side, thumb up."""
    along = quat.rotate(quat.turned(quat.about(Y, -CARRYING_PITCH), yaw), X)
    return hand.facing(along, to_xyz(-1j * hand.outward * np.exp(1j * yaw)))


def _hop(share: Array) -> Array:
    """Rises early to 1, and is back at 0 when `share` is 1."""
    return smoothstep(share / 0.35) * (1 - smoothstep((share - 0.35) / 0.65))
