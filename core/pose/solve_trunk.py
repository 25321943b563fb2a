"""The solver's first stage: the back and the knees help arms that are too short, over feet that stay where they are.

Each frame has four unknowns, its *bends*: a lean forward, a lean to the left, a twist, and a dip of the hips.
They are found by Gauss-Newton steps, on all frames and for both hands at once. The chest and the head stay before
or above the furniture that they lean towards, so that they clear it on the way down and up too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Rows, Z, constant_runs, envelope, interpolate, norm, smooth, smoothstep, to_xy, to_xyz
from ..body import ik
from ..body.body import Body
from ..body.clearance import BodyBuild, locate_balls
from ..body.hands import Hand, find_hands
from ..motion import quat
from ..motion.skeleton import Motion
from ..navigation.seats import make_height_field
from .goals import TRUNK_SECONDS, HandGoal
from .performance import Performance

EASY_REACH = 0.93  # of the arm's length: the trunk helps beyond this
FULL_REACH = 0.995
# For each bend. The first three are in radians, and the dip is a share of the leg's length.
MOST = np.array([*np.radians([115, 50, 45]), 0.68])
MOST_OTHER_WAY = np.array([*np.radians([14, 50, 45]), 0.002])
EFFORT = np.array([1.0, 1.5, 2.0, 3.0])  # of one unit
STRAIN = 30.0  # the effort of an arm's length beyond easy reach: the arm is straight as the bends near their limits
CROWDING = 3.0  # the effort of crowding the set. It grows ever more slowly, so that a hand's goal has its way
# Metres, for a body of adult size.
BERTH = 0.05  # that the chest and the head keep from the set
GIVE = 0.08  # into that, from which the effort levels off
OUTWARD = np.arange(0, 1.2, 0.025)  # from the hips, at which the set's height is read
ACROSS = np.linspace(-0.14, 0.14, 5)
ITERATIONS = 20
STEP_SHARES = np.array([1, 0.5, 0.25, 0.1, 0.03, 0.01, 0])  # of a Gauss-Newton step, that are tried
NUDGE = 1e-4  # for finite differences, and the step under which the search is over
BEND_SMOOTHING = 0.15  # seconds

HIP_HINGE = 0.5  # the share of a lean that the pelvis takes
# How far the hips go back to keep the balance.
BACK_FOR_LEAN = 0.15  # of a leg's length, with the trunk level
BACK_FOR_DIP = 0.18  # of the dip
SLIDE_FOR_DIP = 0.15  # of the dip: on a seat the hips cannot go down, and slide forward instead
STRAIGHTEST_LEG = 0.97  # of its length: a bent one is not straightened past this
KNEE_SPLAY = 0.6  # radians, for a dip of a leg's length
CLEAR_OF_KNEE = 0.75  # likewise, by which the free arm goes out
HANGING = 0.7  # the share of a lean that a free arm makes up, and half that for the head
# What goes with any long reach, needed or not.
TWIST = np.radians(16)  # by which the chest brings a fully stretched arm's shoulder forward
TWIST_TO_SIDE = np.radians(20)  # towards a target that is right beside it
COLLAR = np.radians(14)


class _Arm(NamedTuple):
    """All the hard goals of one hand. Arrays have a row for each frame."""

    hand: Hand
    exact: Array  # whether it has one
    wrists: Array  # where it has
    weight: Array  # 1 there, easing to 0 as the trunk lets go


@dataclass(frozen=True, eq=False)
class _Problem(Rows):
    """The frames to be solved. Arrays have a row for each."""

    ahead: Array  # the way that the hips face, complex
    seated: Array
    bones: Array  # (rows, arms + 2, trunk's joints, 3): end to end, from the hips to each shoulder, chest and head
    wrists: Array  # (rows, arms, 3): the goals, from the hips
    per_metre: Array  # (rows, arms): one over the arm's length, or zero for an arm with no goal on that row
    radii: Array  # (rows, 2): of the chest and the head, with their berth
    way: Array  # in which the trunk leans, complex
    skyline: Array  # (rows, places): the set's top at each of `OUTWARD` that way, from the hips


def solve_trunk(performance: Performance, goals: Sequence[HandGoal]) -> Performance:
    """Bends the body, with the least effort, until each shoulder is near enough to all of its hand's hard goals.

    It solves each frame, smooths the bends in time, and solves again where that has put a goal out of reach.
    """
    body = performance.body
    if not (arms := _merge_by_arm(body, goals)):
        return performance
    weight = np.max([arm.weight for arm in arms], axis=0)
    rows = np.flatnonzero(weight)
    arms = [_Arm(arm.hand, arm.exact[rows], arm.wrists[rows], arm.weight[rows]) for arm in arms]
    ahead, seated = np.exp(1j * performance.facing[rows]), np.broadcast_to(performance.seated, len(weight))[rows]
    motion = _lead_with_shoulders(body, performance.motion[rows], arms, ahead)
    exact = np.any([arm.exact for arm in arms], axis=0)
    problem = _state_problem(body, motion, arms, ahead, seated)[exact]
    wishes = _minimize_effort(body, problem, np.zeros((exact.sum(), len(MOST))))
    if wishes.any():
        problem = _survey_set(performance, rows[exact], problem, wishes)
        if _measure_residuals(body, problem, wishes, wishes)[:, -2:].any():
            wishes = _minimize_effort(body, problem, 0 * wishes)
        wishes = _minimize_effort(body, problem, _steady(wishes, arms, performance.fps))
        bends = _spread(_limit(wishes), exact) * weight[rows, None]
        busy = {arm.hand.side: arm.weight / weight[rows] for arm in arms}
        motion = _bend_body(body, motion, bends, ahead, seated, busy)
    return performance.with_rows(rows, motion)


def _merge_by_arm(body: Body, goals: Sequence[HandGoal]) -> list[_Arm]:
    arms = []
    for side, hand in find_hands(body).items():
        if own := [goal for goal in goals if goal.hand.side == side and goal.exact.any()]:
            wrists = np.select([goal.exact[:, None] for goal in own], [goal.wrists for goal in own])
            exact, weight = np.any([g.exact for g in own], axis=0), np.max([g.trunk_weight for g in own], axis=0)
            arms.append(_Arm(hand, exact, wrists, weight))
    return arms


def _spread(values: Array, exact: Array) -> Array:
    """Leads values for the exact rows from one to the next, through the rest of the take."""
    rows = np.flatnonzero(exact)
    at = np.interp(np.arange(len(exact)), rows, np.arange(len(rows)))
    return interpolate(values, np.floor(at) + smoothstep(at % 1))


def _steady(wishes: Array, arms: list[_Arm], fps: float) -> Array:
    """Smooths the exact rows' bends towards their peaks, and eases those of each goal into the goals about it."""
    due = np.sum([arm.exact * 2**n for n, arm in enumerate(arms)], axis=0)  # a bit for each arm that has a goal
    rows, sigma, eased = np.flatnonzero(due), BEND_SMOOTHING * fps, [0 * wishes]
    for first, last in constant_runs(due):
        if due[first]:
            own = wishes[(rows >= first) & (rows < last)]
            peaks = smooth(envelope(np.maximum(own, 0), sigma) - envelope(np.maximum(-own, 0), sigma), sigma)
            nearest = np.clip(rows, first, last - 1)
            weight = smoothstep(1 - np.abs(rows - nearest) / (TRUNK_SECONDS * fps))
            eased.append(peaks[nearest - first] * weight[:, None])
    return np.max(eased, axis=0) + np.min(eased, axis=0)


def _lead_with_shoulders(body: Body, motion: Motion, arms: list[_Arm], ahead: Array) -> Motion:
    """Turns the chest and the collar bones towards the goals, the more the further those are."""
    rotations, twist = motion.rotations.copy(), np.zeros(len(motion))
    for arm in arms:
        shoulder, collar = motion.positions[arm.exact, arm.hand.arm.top], body.skeleton.parents[arm.hand.arm.top]
        line = arm.wrists[arm.exact] - shoulder
        stretch = smoothstep(2 * norm(line) / arm.hand.arm_length - 1)
        bearing = np.angle(to_xy(line) / ahead[arm.exact])
        turn = TWIST_TO_SIDE * np.sin(bearing) - arm.hand.outward * TWIST * np.cos(bearing)
        twist += _spread(stretch * turn * np.abs(to_xy(line)) / norm(line), arm.exact) * arm.weight
        if collar != body.chest:
            bone = shoulder - motion.positions[arm.exact, collar]
            swing = quat.to_vector(quat.swing(bone, bone + line))
            swing *= (stretch * COLLAR / np.maximum(norm(swing), np.pi / 2))[:, None]
            ik.turn_chain(body.skeleton, [collar], _spread(swing, arm.exact) * arm.weight[:, None], rotations)
    twist_chest(body, Z * twist[:, None], rotations)
    return body.pose(rotations, body.hips(motion.positions))


def twist_chest(body: Body, turn: Array, rotations: Array) -> None:
    """Turns the spine in `rotations` by (frames, 3) rotation vectors, under a head that faces as it did."""
    necks = rotations[:, body.neck[:1]].copy()
    ik.turn_chain(body.skeleton, body.spine, turn, rotations)
    if body.neck:
        ik.turn_branch(body.skeleton, body.neck[0], necks[:, 0], rotations)


def _state_problem(body: Body, motion: Motion, arms: list[_Arm], ahead: Array, seated: Array) -> _Problem:
    hips = body.hips(motion.positions)[:, None]
    middles, radii = locate_balls(body, motion)
    ends = np.concatenate([motion.positions[:, [arm.hand.arm.top for arm in arms]], middles], axis=1)
    spines = np.repeat(motion.positions[:, None, body.spine], ends.shape[1], axis=1)
    bones = np.diff(np.concatenate([spines, ends[:, :, None]], axis=2) - hips[:, None], axis=2, prepend=0)
    wrists = np.stack([arm.wrists for arm in arms], axis=1) - hips
    per_metre = np.stack([arm.exact / arm.hand.arm_length for arm in arms], axis=1)
    radii = np.tile(radii + BERTH * body.scale, (len(hips), 1))
    return _Problem(ahead, seated, bones, wrists, per_metre, radii, ahead, np.full((len(hips), 1), -np.inf))


def _survey_set(performance: Performance, rows: Array, problem: _Problem, wishes: Array) -> _Problem:
    """Fills in the skyline of the set, in the direction in which these wishes take the head."""
    body, scenery, hips = performance.body, performance.ground.obstacles, performance.hips[rows]
    if scenery is None:
        return problem
    scale, way = body.scale, np.exp(1j * np.angle(to_xy(_locate_ends(body, problem, wishes)[:, -1])))
    places = to_xy(hips)[:, None, None] + way[:, None, None] * scale * (OUTWARD[:, None] + 1j * ACROSS)
    tops, patches = np.full(places.shape[:2], -np.inf), np.round(hips / scale)
    for patch in np.unique(patches[wishes.any(axis=1)], axis=0):
        own = (patches == patch).all(axis=1)
        floor, corners = performance.floor[rows][own].mean(), to_xyz(places[own].ravel())
        near = scenery.firm(scale).crop(corners.min(axis=0), corners.max(axis=0))
        faces = near.faces[(near.high[:, 2] > floor + scale / 4) & (near.low[:, 2] < floor + BodyBuild.of(body).height)]
        if len(faces):
            tops[own] = make_height_field(faces, places[own].mean(), floor, scale).at(places[own]).max(axis=-1)
    tops -= hips[:, 2:]
    tops[tops[:, 0] > problem.bones[:, -1, :, 2].sum(axis=1)] = -np.inf  # a sloping roof, which stooping only leaves
    return replace(problem, way=way, skyline=tops)


def _limit(wishes: Array) -> Array:
    """The bends for unbounded wishes. They are the same at first, and level off towards their limits."""
    most = np.where(wishes < 0, MOST_OTHER_WAY, MOST)
    return most * np.tanh(wishes / most)


def _move_trunk(body: Body, bends: Array, ahead: Array, seated: Array) -> tuple[Array, Array]:
    """For (..., rows, 4) bends: the turn of `body.top` and of each joint of the spine, and the hips' move."""
    forward, leftward, twist, dip = np.moveaxis(bends, -1, 0)
    lean, up_spine = (forward + 1j * leftward) * ahead, np.linspace(0, 1, len(body.spine) + 1)
    shares = HIP_HINGE + (1 - HIP_HINGE) * up_spine if body.spine else np.ones(1)
    leans = quat.from_vector(to_xyz(1j * lean[..., None] * shares))
    turns = quat.multiply(leans, quat.about(Z, twist[..., None] * up_spine))
    standing = to_xyz(-BACK_FOR_LEAN * lean * np.sinc(np.abs(lean) / np.pi) - BACK_FOR_DIP * dip * ahead, -dip)
    sitting = to_xyz(SLIDE_FOR_DIP * dip * ahead)
    return turns, body.leg_length * (standing + (sitting - standing) * seated[:, None])


def _locate_ends(body: Body, problem: _Problem, wishes: Array) -> Array:
    """(..., rows, arms + 2, 3): where the wishes put each shoulder, the chest and the head."""
    turns, shift = _move_trunk(body, _limit(wishes), problem.ahead, problem.seated)
    return shift[..., None, :] + quat.rotate(turns[..., None, :, :], problem.bones).sum(axis=-2)


def _measure_crowding(body: Body, problem: _Problem, balls: Array) -> Array:
    """How far each of the (..., rows, 2, 3) balls must go back or up, to be clear of the skyline."""
    past = (to_xy(balls) / problem.way[:, None]).real[..., None] - body.scale * OUTWARD
    under = problem.skyline[:, None] - balls[..., 2:]
    outside = np.hypot(np.minimum(past, 0), np.minimum(under, 0))
    return np.maximum(problem.radii + (np.maximum(np.minimum(past, under), 0) - outside).max(axis=-1), 0)


def _measure_residuals(body: Body, problem: _Problem, wishes: Array, rest: Array) -> Array:
    """(..., rows, 6 + arms): each bend's effort beyond its `rest`, each arm's strain, and each ball's crowding."""
    shoulders, balls = np.split(_locate_ends(body, problem, wishes), [-2], axis=-2)
    bent, upright = (_measure_crowding(body, problem, each) for each in (balls, problem.bones[:, -2:].sum(axis=2)))
    crowding = np.log1p(np.maximum(bent - upright, 0) / (GIVE * body.scale))
    beyond = np.maximum(norm(problem.wrists - shoulders) * problem.per_metre - EASY_REACH, 0)
    return np.concatenate([EFFORT * (wishes - rest), STRAIN * beyond, CROWDING * crowding], axis=-1)


def _minimize_effort(body: Body, problem: _Problem, rest: Array) -> Array:
    """The (rows, 4) wishes that stay nearest to `rest` and bring the goals within reach, or as near as can be."""
    wishes, rows = rest.copy(), np.arange(len(rest))
    nudges = NUDGE * np.eye(len(MOST) + 1, len(MOST), -1)[:, None]
    for _ in range(ITERATIONS):
        part = problem[rows]
        now, *nudged = _measure_residuals(body, part, wishes[rows] + nudges, rest[rows])
        slopes = (np.array(nudged) - now) / NUDGE
        normal, gradient = np.einsum("irk,jrk->rij", slopes, slopes), np.einsum("irk,rk->ri", slopes, now)
        steps = -np.linalg.solve(normal, gradient[..., None])[..., 0] * STEP_SHARES[:, None, None]
        best = norm(_measure_residuals(body, part, wishes[rows] + steps, rest[rows])).argmin(axis=0)
        step = steps[best, np.arange(len(rows))]
        wishes[rows] += step
        if not len(rows := rows[norm(step) > NUDGE]):
            break
    return wishes


def _bend_body(body: Body, motion: Motion, bends: Array, ahead: Array, seated: Array, busy: dict[str, Array]) -> Motion:
    """Poses the bends over the same feet. The head stays nearer level, and an arm that is not `busy` hangs clear."""
    skeleton, rotations = body.skeleton, motion.rotations.copy()
    turns, shift = _move_trunk(body, bends, ahead, seated)
    for n, joint in enumerate([body.top, *body.spine]):
        ik.turn_branch(skeleton, joint, quat.multiply(turns[:, n], motion.rotations[:, joint]), rotations)
    upright, dip = -HANGING * to_xyz(1j * ahead * to_xy(bends)), bends[:, -1] * (1 - seated)
    ik.turn_chain(skeleton, body.neck[:1], upright / 2, rotations)
    for side, hand in find_hands(body).items():
        free = np.reshape(1 - busy.get(side, 0), (-1, 1))
        for turn in (upright, to_xyz(ahead * hand.outward * CLEAR_OF_KNEE * dip)):
            ik.turn_chain(skeleton, [hand.arm.top], turn * free, rotations)
    splays = [-KNEE_SPLAY * dip * np.sign(skeleton.rest[leg.hip, 1]) for leg in body.legs]
    feet = [foot._replace(swivel=splay) for foot, splay in zip(ik.find_feet(body, motion), splays, strict=True)]
    moved = ik.graft_legs(body, rotations, body.hips(motion.positions) + shift, motion)
    drops = ik.measure_drops(body, moved, feet, ik.measure_reach(body, motion, STRAIGHTEST_LEG))
    return ik.solve_legs(body, ik.lower_pelvis(moved, drops), feet)
