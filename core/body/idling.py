"""The idle motion of a body at rest: it breathes, shifts its weight from leg to leg, and glances about.

Every move's size and time is drawn anew, so it never loops. It is added to whatever pose the body stands or sits in.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array, X, Z, direction_of, smoothstep, to_xy, to_xyz
from ..motion import quat
from ..motion.skeleton import Motion
from . import ik
from .anatomy import SIDES
from .body import Body

LIVELINESS = 1.0  # by default. 0 is still
MOST_LIVELINESS = 2.0
RESTLESS_SIZE = 1.35  # times as large as by default, that the moves are at the most liveliness
RESTLESS_HOLDS = 0.5  # and times as long, that each is held
COMING = 0.7  # seconds over which idle motion fades in
GOING = 0.9  # and out, before a move that is known to come

# At a level of 1. Lengths are in metres, for a body of adult size.
SIDEWAYS = 0.045
FORWARD = 0.012
GIVE = 0.003  # by which the hips sink, so that a straight knee does not snap as it is loaded
PELVIS_ROLL = np.radians(4.5)  # the hip over the loaded leg rises
PELVIS_TURN = np.radians(4)
CHEST_ROLL = np.radians(-2.5)  # and the shoulder over it drops
CHEST_LEAN = np.radians(1.5)
HEAD_ROLL = np.radians(1.5)
HEAD_TURN = np.radians(42)
HEAD_NOD = np.radians(7)
CHEST_SHARE = 0.2  # of a glance
BREATH = np.radians(0.8)  # by which the chest lifts
SHRUG = np.radians(1.1)  # and the collar bones with it
ARM_SWING = np.radians(2.5)
ELBOW_BEND = np.radians(7)
ARM_OUT = np.radians(2.5)  # to make room for the loaded hip
FLANKS = 0.003  # by which a body on four legs rises with a breath
ON_FOUR_LEGS = 0.45  # the share of a shift that is made
CROUCHED = 0.3  # likewise, by one whose hips are half way down
HANGING = (0.7, 0.9)  # of an arm's length from the shoulder down to the wrist, between which it comes to hang freely

# Seconds.
CHEST_LAG = 0.2  # behind the hips, and behind the head
ARM_LAG = 0.4
RECOVERY = 6.0  # in which the breathing calms after a run
PANTING = 1.2  # the share by which it is deeper and quicker at first


class _Habit(NamedTuple):
    """One kind of move, which goes to one side and then the other. Pairs are the least and the most."""

    moves: tuple[float, float]  # seconds
    holds: tuple[float, float]
    sizes: tuple[float, float]
    crossing: float = 1.0  # the chance that the next is on the other side
    rests: tuple[float, float] | None = None  # seconds near the middle between two, if it comes back there


SHIFTS = _Habit((1.2, 1.9), (2.2, 5.5), (0.6, 1.0))
SWAYS = _Habit((1.5, 3.0), (0.0, 1.0), (0.2, 1.0))
GLANCES = _Habit((0.55, 0.95), (0.7, 2.2), (0.45, 1.0), 0.7, rests=(1.2, 3.8))
ARM_DRIFTS = _Habit((1.2, 2.4), (1.0, 4.0), (0.2, 1.0), 0.7)
BREATHS = _Habit((1.5, 2.2), (0.0, 0.3), (0.7, 1.0))
NEAR_THE_MIDDLE = 0.12  # of a level


class _RandomCurve:
    """A habit's level over time, drawn as far as it is asked for. The imaginary part is a second level, in step."""

    def __init__(self, habit: _Habit, rng: np.random.Generator, patience: float) -> None:
        self.habit, self.rng, self.patience = habit, rng, patience
        self.side = rng.choice([-1.0, 1.0])
        self.times, self.levels = [0.0, rng.uniform(0.1, 0.5) * habit.holds[1] * patience + 1e-3], [0j, 0j]

    def at(self, seconds: Array) -> Array:
        while self.times[-1] <= seconds.max():
            self._draw_move()
        knot = np.interp(seconds, self.times, np.arange(len(self.times)))
        share = knot % 1
        least_jerk = share**3 * (10 - 15 * share + 6 * share**2)
        return np.interp(knot - share + least_jerk, np.arange(len(self.levels)), self.levels)

    def _draw_move(self) -> None:
        habit, rng = self.habit, self.rng
        self.side *= -1 if rng.random() < habit.crossing else 1
        self._go_to(complex(self.side * rng.uniform(*habit.sizes), rng.uniform(-1, 1)), habit.holds)
        if habit.rests:
            self._go_to(NEAR_THE_MIDDLE * complex(*rng.uniform(-1, 1, 2)), habit.rests)

    def _go_to(self, level: complex, holds: tuple[float, float]) -> None:
        arrival = self.times[-1] + self.rng.uniform(*self.habit.moves)
        self.times += [arrival, arrival + self.rng.uniform(*holds) * self.patience + 1e-3]
        self.levels += [level, level]


class IdleShares(NamedTuple):
    """How much of each kind of idle motion is to show, from 0 to 1: one figure, or one for each frame."""

    breath: Array | float
    shift: Array | float
    glance: Array | float
    arms: Array | float


class IdleMotion:
    """The idle motion of one rest. What it does at any moment depends on its seed, and not on how long the rest is."""

    def __init__(self, body: Body, seed: Sequence[int], liveliness: float, exertion: float = 0.0) -> None:
        """`exertion` is from 0, after a walk, to 1 after a run."""
        self.body, self.panting = body, PANTING * exertion
        marks = 0, LIVELINESS, MOST_LIVELINESS
        self.size = float(np.interp(liveliness, marks, (0, 1, RESTLESS_SIZE)))
        patience = float(np.interp(liveliness, marks, (1, 1, RESTLESS_HOLDS)))
        self.shifts, self.sways, self.glances, self.arm_drifts, self.breaths = (
            _RandomCurve(habit, np.random.default_rng([*seed, n]), patience)
            for n, habit in enumerate((SHIFTS, SWAYS, GLANCES, ARM_DRIFTS, BREATHS), start=1)
        )

    def add_to(self, motion: Motion, seconds: Array, facing: Array, shares: IdleShares) -> Motion:
        """The motion with that of these seconds of the rest added, over the same feet. `facing` is in radians."""
        body = self.body
        shares = IdleShares(*(self.size * share * np.ones(len(seconds)) for share in shares))
        shares = shares._replace(shift=shares.shift * self._measure_room_to_shift(motion))
        breath = self._breathe(seconds) * shares.breath
        shift, sway = self.shifts.at(seconds) * shares.shift, self.sways.at(seconds).real * shares.shift
        turns = np.zeros((len(seconds), len(body.skeleton), 3))
        if body.legs[0].paw:
            rise = FLANKS * breath
        else:
            rise = -GIVE * np.asarray(shares.shift)
            self._turn_trunk(turns, seconds, shares, breath)
            if body.has_arms:
                self._turn_arms(turns, motion, seconds, shares, breath)
        self._turn_head(turns, seconds, shares)
        turns = quat.rotate(quat.about(Z, facing)[:, None], turns)
        ahead = np.exp(1j * facing)
        move = SIDEWAYS * shift.real * self._find_way_to_left_foot(motion, ahead) + FORWARD * sway * ahead
        return move_over_feet(body, motion, turns, to_xyz(move, rise) * body.scale)

    def _measure_room_to_shift(self, motion: Motion) -> Array | float:
        body = self.body
        if body.legs[0].paw:
            return ON_FOUR_LEGS
        height = body.hips(motion.positions)[:, 2] - body.soles(motion)[..., 2].min(axis=(1, 2))
        return np.interp(height / body.hip_height, (0.5, 0.9), (CROUCHED, 1))

    def _find_way_to_left_foot(self, motion: Motion, ahead: Array) -> Array:
        """The direction in which the weight goes onto the left leg, which in a staggered stance is partly ahead."""
        left, right = (to_xy(motion.positions[:, leg.ankle]) for leg in self.body.legs[:2])
        return direction_of(left - right + 2j * SIDEWAYS * self.body.scale * ahead)

    def _breathe(self, seconds: Array) -> Array:
        """How full the lungs are. After a run the breaths are deeper and quicker for a while."""
        tired = np.exp(-seconds / RECOVERY)
        return self.breaths.at(seconds + self.panting * RECOVERY * (1 - tired)).real * (1 + self.panting * tired)

    def _turn_trunk(self, turns: Array, seconds: Array, shares: IdleShares, breath: Array) -> None:
        """Writes the turns of the pelvis and of all above it. The spine curves from the one to the chest."""
        body, skeleton = self.body, self.body.skeleton
        shift, late = (self.shifts.at(seconds - lag) * shares.shift for lag in (0, CHEST_LAG))
        glance = np.mean([self.glances.at(seconds - n * CHEST_LAG).real for n in range(3)], axis=0) * shares.glance
        lean = CHEST_LEAN * self.sways.at(seconds - CHEST_LAG).imag * shares.shift - BREATH * breath
        pelvis = np.outer(PELVIS_ROLL * shift.real, X) + np.outer(PELVIS_TURN * shift.imag, Z)
        chest = np.c_[CHEST_ROLL * late.real, lean, CHEST_SHARE * HEAD_TURN * glance + PELVIS_TURN * late.imag / 2]
        turns[:, skeleton.subtree(body.top)] = pelvis[:, None]
        for n, joint in enumerate(body.spine):
            share = np.sqrt((n + 1) / len(body.spine))
            turns[:, skeleton.subtree(joint)] = (pelvis + (chest - pelvis) * share)[:, None]
        for leg in body.legs:
            turns[:, skeleton.subtree(leg.hip)] = 0

    def _turn_arms(self, turns: Array, motion: Motion, seconds: Array, shares: IdleShares, breath: Array) -> None:
        """Writes the turns of the arms. One that is held rides on the chest, and one that hangs stays plumb."""
        body, skeleton = self.body, self.body.skeleton
        drifts, shift = self.arm_drifts.at(seconds), self.shifts.at(seconds - CHEST_LAG).real * shares.shift
        trailing = self.sways.at(seconds - ARM_LAG).real
        for side, outward, drift in zip(SIDES, (1, -1), (drifts.real, drifts.imag), strict=True):
            arm = body.arm(side)
            collar = sorted(set(body.arm_joints(side)) - set(skeleton.subtree(arm.top)))
            turns[:, collar] += np.outer(outward * SHRUG * breath, X)[:, None]
            shoulder, _, wrist = arm.locate(motion)
            length = np.linalg.norm(np.diff(skeleton.rest[[arm.top, arm.middle, arm.end]], axis=0), axis=1).sum()
            hangs = smoothstep(((shoulder - wrist)[:, 2] / length - HANGING[0]) / (HANGING[1] - HANGING[0]))
            swing = ARM_SWING * (drift + trailing) / 2 * shares.arms
            plumb = np.c_[outward * ARM_OUT * np.maximum(outward * shift, 0) ** 2, swing, turns[:, body.chest, 2]]
            turn = turns[:, body.chest] + (plumb - turns[:, body.chest]) * hangs[:, None]
            turns[:, skeleton.subtree(arm.top)] = turn[:, None]
            turns[:, skeleton.subtree(arm.middle), 1] -= (ELBOW_BEND * drift**2 * hangs * shares.arms)[:, None]

    def _turn_head(self, turns: Array, seconds: Array, shares: IdleShares) -> None:
        """Writes the turns of the neck. The head does not go with the chest, since the eyes stay on what they see."""
        body, glance = self.body, self.glances.at(seconds) * shares.glance
        roll = HEAD_ROLL * self.shifts.at(seconds - ARM_LAG).imag * shares.glance
        head = np.c_[roll, HEAD_NOD * glance.imag, HEAD_TURN * glance.real]
        for n, joint in enumerate(body.neck):
            turn = turns[:, body.chest] + (head - turns[:, body.chest]) * (n + 1) / len(body.neck)
            turns[:, body.skeleton.subtree(joint)] = turn[:, None]


def move_over_feet(body: Body, motion: Motion, turns: Array, move: Array) -> Motion:
    """The motion with its joints turned by (frames, joints, 3) rotation vectors and its hips moved, on the same feet.

    The hips also come down as far as they must for no leg to be straighter than it was.
    """
    moved = body.pose(quat.multiply(quat.from_vector(turns), motion.rotations), body.hips(motion.positions) + move)
    feet = [ik.FootTarget(motion.positions[:, leg.ankle], motion.rotations[:, leg.ankle]) for leg in body.legs]
    drops = ik.measure_drops(body, moved, feet, ik.measure_reach(body, motion))
    return ik.solve_legs(body, ik.lower_pelvis(moved, drops), feet)
