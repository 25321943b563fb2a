"""The back and the knees help an arm that is too short, on feet that stay where they are."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array, eased_around, envelope, norm, runs, smoothstep, to_xy, to_xyz, wrap
from ..body import ik
from ..errors import StridepathError
from ..motion import quat
from ..motion.skeleton import Motion
from ..request.acting import name_of
from .footing import over_same_feet
from .holds import Hold, arm_length
from .performance import Performance

EASY_REACH = 0.93  # of the arm's length: the trunk helps beyond this
FULL_REACH = 0.995
LEANS = np.radians(np.linspace(0, 80, 33))  # that are tried
DIPS = np.linspace(0, 0.64, 33)  # likewise, as shares of the leg's length
SIDE_LEAN, BACK_LEAN = np.radians(32), np.radians(10)  # the most in those directions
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


def stooped(performance: Performance, hold: Hold) -> Motion:
    """With the shoulder near enough to the hold on every frame that must be exact."""
    rows = np.flatnonzero(hold.exact)
    if not len(rows):
        return performance.motion
    body, count = performance.body, len(performance.motion)
    weight = eased_around(hold.exact, STOOP_SECONDS * performance.fps) * performance.freedom

    def eased(values: Array) -> Array:
        return np.interp(np.arange(count), rows, values) * weight

    motion = _stretched(performance, hold, rows, eased)
    hips = body.hips(motion.positions)
    toward = np.unwrap(np.angle(to_xy(hold.wrists - hips)[rows]))
    lean, dip = _least_effort(performance, hold, motion[rows], rows, toward)
    if not lean.any() and not dip.any():
        return motion
    lean, dip = (eased(_steadied(each, hold.exact, performance.fps)) for each in (lean, dip))
    toward = np.exp(1j * np.interp(np.arange(count), rows, toward))
    rotations, axis = motion.rotations.copy(), to_xyz(1j * toward)
    for joint, share in _lean_shares(performance).items():
        turn = quat.about(axis, share * lean)
        ik.turn_branch(body.skeleton, joint, quat.multiply(turn, rotations[:, joint]), rotations)
    other_arm = body.arm("R" if hold.hand.side == "L" else "L").top
    for joint, share in {other_arm: HANGING, **dict.fromkeys(body.neck[:1], HANGING / 2)}.items():
        turn = quat.about(axis, -share * lean)
        ik.turn_branch(body.skeleton, joint, quat.multiply(turn, rotations[:, joint]), rotations)
    aside = quat.about(to_xyz(np.exp(1j * performance.facing)), -hold.hand.outward * CLEAR_OF_KNEE * dip)
    ik.turn_branch(body.skeleton, other_arm, quat.multiply(aside, rotations[:, other_arm]), rotations)
    hips = hips + _hips_shift(body.leg_length, toward, lean, dip) * _on_feet(performance)[:, None]
    return over_same_feet(body, motion, rotations, hips, KNEE_SPLAY * dip * _on_feet(performance))


def _steadied(efforts: Array, exact: Array, fps: float) -> Array:
    """Those of the exact rows, smoothed within each run of them and nowhere less than they were."""
    parts = np.split(efforts, np.cumsum([last - first for first, last in runs(exact)])[:-1])
    return np.concatenate([envelope(part, EFFORT_SMOOTHING * fps) for part in parts])


def _stretched(performance: Performance, hold: Hold, rows: Array, eased: Callable[[Array], Array]) -> Motion:
    """With the chest and the collar bone turned as they are by a long reach."""
    body, motion, arm = performance.body, performance.motion, performance.body.arm(hold.hand.side)
    line = (hold.wrists - motion.positions[:, arm.top])[rows]
    stretch = smoothstep(2 * norm(line) / arm_length(hold.hand) - 1)
    bearing = wrap(np.angle(to_xy(line)) - performance.facing[rows])
    level = np.abs(to_xy(line)) / norm(line)
    twist = eased(stretch * level * (TWIST_TO_SIDE * np.sin(bearing) - hold.hand.outward * TWIST * np.cos(bearing)))
    rotations = motion.rotations.copy()
    for joint in body.spine:
        ik.turn_branch(body.skeleton, joint, quat.turned(rotations[:, joint], twist / len(body.spine)), rotations)
    for joint in body.neck[:1]:
        ik.turn_branch(body.skeleton, joint, motion.rotations[:, joint], rotations)
    collar = body.skeleton.parents[arm.top]
    if collar != body.chest:
        positions = performance.posed(rotations).positions
        swing = quat.to_vector(
            quat.swing(positions[:, arm.top] - positions[:, collar], hold.wrists - positions[:, collar])
        )
        turn = quat.from_vector(swing * (eased(stretch) * COLLAR / np.maximum(norm(swing), np.pi / 2))[:, None])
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
    performance: Performance, hold: Hold, motion: Motion, rows: Array, toward: Array
) -> tuple[Array, Array]:
    """The lean and the dip for each of these rows."""
    body, length = performance.body, arm_length(hold.hand)
    shoulder = body.arm(hold.hand.side).top
    lean, dip = np.zeros((2, len(rows)))
    far = np.flatnonzero(norm(hold.wrists[rows] - motion.positions[:, shoulder]) > EASY_REACH * length)
    ahead = np.cos(toward - performance.facing[rows])
    most = np.interp(ahead, [-1, 0, 0.7], [BACK_LEAN, SIDE_LEAN, LEANS[-1]])
    effort = LEANS[:, None] ** 2 + (DIP_COST * DIPS) ** 2
    on_feet = _on_feet(performance)[rows]
    for n in far:
        way = np.exp(1j * toward[n])
        shoulders = _leant_shoulder(performance, motion.positions[n], shoulder, way)[:, None]
        shoulders = shoulders + _hips_shift(body.leg_length, way, LEANS[:, None], DIPS) * on_feet[n]
        apart = norm(hold.wrists[rows[n]] - shoulders)
        is_easy = apart[most[n] >= LEANS].min() < FULL_REACH * length
        apart[most[n] * (1 if is_easy else STRAINING) < LEANS] = np.inf
        if apart.min() > FULL_REACH * length + NEAR_ENOUGH * body.scale:
            raise StridepathError(_out_of_reach(performance, hold, rows[n], apart.min() - FULL_REACH * length))
        near_enough = apart <= max(EASY_REACH * length, apart.min())
        best = np.unravel_index(np.where(near_enough, effort, np.inf).argmin(), effort.shape)
        lean[n], dip[n] = LEANS[best[0]], DIPS[best[1]]
    return lean, dip


def _leant_shoulder(performance: Performance, positions: Array, shoulder: int, toward: complex) -> Array:
    """(LEANS, 3), from one frame's positions. The pelvis turns about the hips."""
    shares = _lean_shares(performance)
    points = np.r_[[performance.body.hips(positions)], positions[[*list(shares)[1:], shoulder]]]
    turns = quat.about(to_xyz(1j * toward), LEANS[:, None] * np.cumsum(list(shares.values())))
    return points[0] + quat.rotate(turns, np.diff(points, axis=0)).sum(axis=1)


def _out_of_reach(performance: Performance, hold: Hold, row: int, short: float) -> str:
    body, length, goal = performance.body, arm_length(hold.hand), hold.wrists[row]
    told = (
        f"The {hold.cue} for {name_of(hold.cue.target)} is {100 * short:.0f} cm out of reach "
        f"on frame {performance.frame[row]}, {performance.distance[row]:.1f} m along the curve."
    )
    if _on_feet(performance)[row] < 0.5:
        return f"{told} Move it or the seat nearer"
    over = goal[2] - performance.motion.positions[row, body.arm(hold.hand.side).top, 2]
    if over > EASY_REACH * length:
        return f"{told} It is too high: lower it, or stand nearer"
    if goal[2] < performance.floor[row]:
        return f"{told} It is under the floor: raise it"
    track = to_xy(body.hips(performance.motion.positions))
    room = STANDING_ROOM * np.sqrt(length**2 - max(over, 0) ** 2)
    before = track + room * np.exp(1j * performance.facing) / 2
    best = np.abs(before - to_xy(goal)).argmin()
    away = track[best] - to_xy(goal)
    if abs(away) < room / STANDING_ROOM:
        return f"{told} Stand at {performance.distance[best]:.1f} m: put a wait there, and the span on it"
    stand = to_xy(goal) + room * away / abs(away)
    return f"{told} Stand at x = {stand.real:.2f}, y = {stand.imag:.2f}: bring the curve there, with a wait"
