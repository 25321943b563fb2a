"""The back and the knees help an arm that is too short, on feet that stay where they are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import (
    TINY,
    Array,
    between,
    eased_around,
    envelope,
    norm,
    runs,
    smoothstep,
    steps_from,
    to_xy,
    to_xyz,
    wrap,
)
from ...body import ik
from ...body.anatomy import SIDES
from ...body.body import Body
from ...body.hands import Hand, hands_of
from ...errors import StridepathError
from ...motion import quat
from ...motion.skeleton import Motion
from ...request.acting import Carry, Reach, name_of
from ...request.waypoints import SAME_PLACE
from ..feet.footing import over_same_feet
from ..performance import Performance
from .holds import Hold, arm_length

EASY_REACH = 0.93  # of the arm's length: the trunk helps beyond this
FULL_REACH = 0.995
LEANS = np.radians(np.linspace(0, 110, 45))  # that are tried
DIPS = np.linspace(0, 0.64, 33)  # likewise, as shares of the leg's length
FORWARD_LEAN, SIDE_LEAN, BACK_LEAN = np.radians([80, 32, 10])  # the most in those directions
STRAINING = 1.4  # times those, for what is out of reach otherwise
NEAR_ENOUGH = 0.01  # metres, for an adult, by which a palm may fall short
DIP_COST = 3.0  # radians of lean that take as much effort as a dip of a leg's length
HIP_HINGE = 0.5  # the share of a lean that the pelvis takes
# How far the hips go back to keep the balance.
BACK_FOR_LEAN = 0.15  # of a leg's length, with the trunk level
BACK_FOR_DIP = 0.18  # of the dip
KNEE_SPLAY = 0.6  # radians, for a dip of a leg's length
CLEAR_OF_KNEE = 0.75  # likewise, by which the free arm goes out
TWIST = np.radians(16)  # by which the chest brings a fully stretched arm's shoulder forward
TWIST_TO_SIDE = np.radians(20)  # towards a target that is right beside it
COLLAR = np.radians(14)
HANGING = 0.7  # the share of a lean that a free arm makes up, and half that for the head
STOOP_SECONDS = 1.1
EFFORT_SMOOTHING = 0.15
STANDING_ROOM = 0.75  # of the arm's length: how far from a thing one stands to reach it


class OutOfReach(StridepathError):
    """The `cue` cannot get a hand to `place`, from `distance` metres along the path."""

    def __init__(self, message: str, cue: Reach | Carry, place: Array, distance: float, is_seated: bool) -> None:
        super().__init__(message)
        self.cue, self.place, self.distance, self.is_seated = cue, place, distance, is_seated

    def placed_at(self, distance: float) -> "OutOfReach":
        """The same, for a character whose own way has other distances than the artist's curve."""
        message = str(self).replace(f"{self.distance:.1f} m along", f"{distance:.1f} m along")
        return OutOfReach(message, self.cue, self.place, distance, self.is_seated)


class _Goal(NamedTuple):
    """What one arm must reach. Arrays have a row for each frame of the take."""

    hand: Hand
    exact: Array  # whether it must
    wrists: Array
    holds: Array  # that asks for it
    near: Array  # 1 where it must, easing to 0 as the trunk lets go

    @property
    def shoulder(self) -> int:
        return self.hand.body.arm(self.hand.side).top

    def eased(self, values: Array) -> Array:
        """Spreads values for the exact rows over the whole take."""
        return _spread(values, self.exact) * self.near


def stoop(performance: Performance, holds: Sequence[Hold]) -> Motion:
    """The take with each shoulder near enough to its holds on every frame that must be exact, all of them together."""
    goals = _goals(performance, holds)
    if not goals:
        return performance.motion
    body, exact = performance.body, np.any([goal.exact for goal in goals], axis=0)
    near, rows = np.max([goal.near for goal in goals], axis=0), np.flatnonzero(exact)
    motion = _stretched(performance, goals)
    toward = _way_to_lean(body, motion, goals)[rows]
    lean, dip = _least_effort(performance, goals, motion, rows, toward)
    if not lean.any() and not dip.any():
        return motion
    lean, dip = (_spread(_steadied(each, exact, performance.fps), exact) * near for each in (lean, dip))
    toward = np.exp(1j * _spread(np.unwrap(toward), exact))
    rotations, axis = motion.rotations.copy(), to_xyz(1j * toward)

    def turn(joint: int, by: Array) -> None:
        ik.turn_branch(body.skeleton, joint, quat.multiply(by, rotations[:, joint]), rotations)

    for joint, share in _lean_shares(performance).items():
        turn(joint, quat.about(axis, share * lean))
    for joint in body.neck[:1]:
        turn(joint, quat.about(axis, -HANGING / 2 * lean))
    busy = {goal.hand.side: goal.near / np.maximum(near, TINY) for goal in goals}
    for side, hand in hands_of(body).items():
        free, shoulder = 1 - busy.get(side, 0), body.arm(side).top
        turn(shoulder, quat.about(axis, -HANGING * lean * free))
        turn(shoulder, quat.about(to_xyz(np.exp(1j * performance.facing)), hand.outward * CLEAR_OF_KNEE * dip * free))
    hips = body.hips(motion.positions)
    hips = hips + _hips_shift(body.leg_length, toward, lean, dip) * _on_feet(performance)[:, None]
    return over_same_feet(body, motion, rotations, hips, KNEE_SPLAY * dip * _on_feet(performance))


def _goals(performance: Performance, holds: Sequence[Hold]) -> list[_Goal]:
    """One for each arm that has something to reach. Of two holds at once, the later has its way."""
    goals = []
    for side in SIDES:
        if own := [hold for hold in holds if hold.hand.side == side and hold.exact.any()]:
            wrists, asking = own[0].wrists.copy(), np.empty(len(performance.motion), object)
            for hold in own:
                wrists[hold.exact], asking[hold.exact] = hold.wrists[hold.exact], hold
            exact = np.any([hold.exact for hold in own], axis=0)
            for hold in own:  # on the way there and back, it goes by the nearest hold
                nearest = steps_from(hold.exact) == steps_from(exact)
                wrists[nearest & ~exact] = hold.wrists[nearest & ~exact]
            near = eased_around(exact, STOOP_SECONDS * performance.fps) * performance.freedom
            goals.append(_Goal(own[0].hand, exact, wrists, asking, near))
    return goals


def _spread(values: Array, exact: Array) -> Array:
    """Values for the exact rows, led from one to the next through the others."""
    rows = np.flatnonzero(exact)
    at = np.interp(np.arange(len(exact)), rows, np.arange(len(rows)))
    return between(values, np.floor(at) + smoothstep(at % 1))


def _way_to_lean(body: Body, motion: Motion, goals: Sequence[_Goal]) -> Array:
    """Per frame, in radians: towards what is reached for, and of two things towards the further."""
    pull = np.zeros(len(motion), complex)
    for goal in goals:
        stretch = norm(goal.wrists - motion.positions[:, goal.shoulder]) / arm_length(goal.hand)
        way = np.exp(1j * np.angle(to_xy(goal.wrists - body.hips(motion.positions))))
        pull += goal.exact * way * np.maximum(stretch - EASY_REACH, FULL_REACH - EASY_REACH)
    return np.angle(pull)


def _steadied(efforts: Array, exact: Array, fps: float) -> Array:
    """Those of the exact rows, smoothed within each run of them and nowhere less than they were."""
    parts = np.split(efforts, np.cumsum([last - first for first, last in runs(exact)])[:-1])
    return np.concatenate([envelope(part, EFFORT_SMOOTHING * fps) for part in parts])


def _stretched(performance: Performance, goals: Sequence[_Goal]) -> Motion:
    """With the chest and the collar bones turned as they are by a long reach."""
    body, motion = performance.body, performance.motion
    stretches, twist = [], np.zeros(len(motion))
    for goal in goals:
        line = (goal.wrists - motion.positions[:, goal.shoulder])[goal.exact]
        stretch = smoothstep(2 * norm(line) / arm_length(goal.hand) - 1)
        bearing = wrap(np.angle(to_xy(line)) - performance.facing[goal.exact])
        level = np.abs(to_xy(line)) / norm(line)
        turn = TWIST_TO_SIDE * np.sin(bearing) - goal.hand.outward * TWIST * np.cos(bearing)
        twist += goal.eased(stretch * level * turn)
        stretches.append(goal.eased(stretch))
    rotations = motion.rotations.copy()
    for joint in body.spine:
        ik.turn_branch(body.skeleton, joint, quat.turned(rotations[:, joint], twist / len(body.spine)), rotations)
    for joint in body.neck[:1]:
        ik.turn_branch(body.skeleton, joint, motion.rotations[:, joint], rotations)
    positions = performance.posed(rotations).positions
    for goal, stretch in zip(goals, stretches, strict=True):
        collar = body.skeleton.parents[goal.shoulder]
        if collar != body.chest:
            bone, line = positions[:, goal.shoulder] - positions[:, collar], goal.wrists - positions[:, collar]
            swing = quat.to_vector(quat.swing(bone, line))
            turn = quat.from_vector(swing * (stretch * COLLAR / np.maximum(norm(swing), np.pi / 2))[:, None])
            ik.turn_branch(body.skeleton, collar, quat.multiply(turn, rotations[:, collar]), rotations)
    return performance.posed(rotations)


def _lean_shares(performance: Performance) -> dict[int, float]:
    body = performance.body
    if not body.spine:
        return {body.top: 1.0}
    return {body.top: HIP_HINGE} | dict.fromkeys(body.spine, (1 - HIP_HINGE) / len(body.spine))


def _on_feet(performance: Performance) -> Array:
    """Per frame: how free the hips are to move. On a seat, only the back can help."""
    return np.ones(len(performance.motion)) - performance.seated


def _hips_shift(leg_length: float, toward: Array, lean: Array, dip: Array) -> Array:
    return leg_length * to_xyz(-toward * (BACK_FOR_LEAN * np.sin(lean) + BACK_FOR_DIP * dip), -dip)


def _least_effort(
    performance: Performance, goals: Sequence[_Goal], motion: Motion, rows: Array, toward: Array
) -> tuple[Array, Array]:
    """The lean and the dip for each of these rows, that bring every hand within reach."""
    body = performance.body
    lean, dip = np.zeros((2, len(rows)))
    is_far = [
        goal.exact & (norm(goal.wrists - motion.positions[:, goal.shoulder]) > EASY_REACH * arm_length(goal.hand))
        for goal in goals
    ]
    most = np.interp(np.cos(toward - performance.facing[rows]), [-1, 0, 0.7], [BACK_LEAN, SIDE_LEAN, FORWARD_LEAN])
    effort, on_feet = LEANS[:, None] ** 2 + (DIP_COST * DIPS) ** 2, _on_feet(performance)
    for n in np.flatnonzero(np.any(is_far, axis=0)[rows]):
        row, way = rows[n], np.exp(1j * toward[n])
        shift = _hips_shift(body.leg_length, way, LEANS[:, None], DIPS) * on_feet[row]
        held = [goal for goal in goals if goal.exact[row]]
        stretches = np.array([_stretch(performance, motion.positions[row], goal, row, way, shift) for goal in held])
        stretch, length = stretches.max(axis=0), arm_length(held[0].hand)
        is_easy = stretch[most[n] >= LEANS].min() < FULL_REACH
        allowed = most[n] * (1 if is_easy else STRAINING) >= LEANS
        stretch[~allowed] = np.inf
        if (short := (stretch.min() - FULL_REACH) * length) > NEAR_ENOUGH * body.scale:
            alone = (stretches[:, allowed].min(axis=(1, 2)) - FULL_REACH) * length
            if alone.max() > NEAR_ENOUGH * body.scale:
                raise _out_of_reach(performance, held[alone.argmax()], row, alone.max())
            raise StridepathError(_too_far_apart(performance, held, row, short))
        near_enough = stretch <= max(EASY_REACH, stretch.min())
        best = np.unravel_index(np.where(near_enough, effort, np.inf).argmin(), effort.shape)
        lean[n], dip[n] = LEANS[best[0]], DIPS[best[1]]
    return lean, dip


def _stretch(performance: Performance, positions: Array, goal: _Goal, row: int, toward: complex, shift: Array) -> Array:
    """(LEANS, DIPS): how far the goal is from its shoulder, in arm's lengths, once the hips are shifted."""
    shoulders = _leant_shoulder(performance, positions, goal.shoulder, toward)[:, None] + shift
    return norm(goal.wrists[row] - shoulders) / arm_length(goal.hand)


def _leant_shoulder(performance: Performance, positions: Array, shoulder: int, toward: complex) -> Array:
    """(LEANS, 3), from one frame's positions. The pelvis turns about the hips."""
    shares = _lean_shares(performance)
    points = np.r_[[performance.body.hips(positions)], positions[[*list(shares)[1:], shoulder]]]
    turns = quat.about(to_xyz(1j * toward), LEANS[:, None] * np.cumsum(list(shares.values())))
    return points[0] + quat.rotate(turns, np.diff(points, axis=0)).sum(axis=1)


def _too_far_apart(performance: Performance, goals: Sequence[_Goal], row: int, short: float) -> str:
    things = " and ".join(name_of(goal.holds[row].cue.target) for goal in goals)
    return (
        f"On frame {performance.frame[row]} the hands are to be on {things} at once, and one falls "
        f"{100 * short:.0f} cm short. Bring the two nearer to each other, or reach for them in turn"
    )


def _out_of_reach(performance: Performance, missed: _Goal, row: int, short: float) -> OutOfReach:
    hold, distance = missed.holds[row], float(performance.distance[row])
    is_seated = bool(_on_feet(performance)[row] < 0.5)
    advice = "Move it or the seat nearer" if is_seated else _advice(performance, missed, row)
    message = (
        f"The {hold.cue} for {name_of(hold.cue.target)} is {100 * short:.0f} cm out of reach "
        f"on frame {performance.frame[row]}, {distance:.1f} m along the curve. {advice}"
    )
    return OutOfReach(message, hold.cue, hold.places[row], distance, is_seated)


def _advice(performance: Performance, missed: _Goal, row: int) -> str:
    """For one who is on their feet."""
    body, length, goal = performance.body, arm_length(missed.hand), missed.wrists[row]
    over = goal[2] - performance.motion.positions[row, missed.shoulder, 2]
    if over > EASY_REACH * length:
        return "It is too high: lower it, or stand nearer"
    if goal[2] < performance.floor[row]:
        return "It is under the floor: raise it"
    track = to_xy(body.hips(performance.motion.positions))
    room = STANDING_ROOM * np.sqrt(length**2 - max(over, 0) ** 2)
    before = track + room * np.exp(1j * performance.facing) / 2
    best = np.abs(before - to_xy(goal)).argmin()
    away, metres = track[best] - to_xy(goal), performance.distance[best]
    is_waiting = (np.zeros(len(track), bool) | performance.waiting)[np.abs(performance.distance - metres) < SAME_PLACE]
    is_there = abs(metres - performance.distance[row]) < room / 2
    if abs(away) < room / STANDING_ROOM and not is_there:
        lacking = "the span on the wait there" if is_waiting.any() else "a wait there, and the span on it"
        return f"Stand at {metres:.1f} m: put {lacking}"
    if abs(before[row] - to_xy(goal)) < room / 2:
        return f"It is too {'high: lower' if over > 0 else 'low: raise'} it"
    stand = to_xy(goal) + room * np.exp(1j * np.angle(away))
    return (
        f"Stand at x = {stand.real:.2f}, y = {stand.imag:.2f}, facing it: bring the curve there, with a wait. "
        "If there is no room for that, move the target nearer"
    )
