"""How a library's own climbing clips take a step: the upper body, the swing of the foot, and the hips' timing.

The feet's places are not taken, since they must fit other treads than the clips had.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...arrays import Array, X, interpolate, runs, smoothstep, to_xy, unit
from ...body.anatomy import joint_pair
from ...body.body import Body
from ...body.retarget import Retargeter
from ...clips.corpus import Corpus
from ...clips.frames import RATE, Frames
from ...motion import quat

PHASES = 8  # poses kept of each step
# What counts as a step on stairs. Lengths are in metres, for a body of adult size.
RISE = (0.08, 0.3)
GOING = (0.12, 0.6)
SECONDS = (0.3, 1.3)
ALIKE = (1.35, 1.7)  # times as high or as low as the clips' steps, between which their legs cease to serve
UPRIGHT = np.cos(np.radians(35))  # a trunk tilted further is scrambling


class SwingShape(NamedTuple):
    """How a foot goes from one tread to another."""

    pitches: tuple[float, ...]  # radians, heel up: as it leaves, at each third of the swing, and as it lands
    advance: tuple[float, ...]  # the two shares of the swing between which it moves forward

    def blend(self, other: "SwingShape", share: float) -> "SwingShape":
        mixed = (np.array(own) + share * np.subtract(theirs, own) for own, theirs in zip(self, other, strict=True))
        return SwingShape(*map(tuple, mixed))


class ClimbingCycle(NamedTuple):
    """The mean stride of a library's climbing clips, up or down."""

    rotations: Array  # (2 * PHASES, joints, 4), facing +X, from the left foot's landing
    riser: float  # metres, for a body of adult size
    swing: SwingShape
    surge: Array  # (PHASES,) risers by which the hips are above a steady climb, from either foot's landing

    def measure_likeness(self, riser: float) -> float:
        """1 for steps about as high as its own, falling to 0."""
        return float(smoothstep(np.interp(abs(np.log(riser / self.riser)), np.log(ALIKE), (1, 0))))


class ClimbingCycles(NamedTuple):
    up: ClimbingCycle | None = None
    down: ClimbingCycle | None = None


class _Step(NamedTuple):
    leg: int  # that lands as it begins
    rise: float
    rotations: Array  # (PHASES, joints, 4)
    swing: SwingShape  # of the other leg
    surge: Array


def find_climbing_cycles(corpus: Corpus, retargeter: Retargeter) -> ClimbingCycles:
    """The mean strides up and down of the library's climbing clips, on the retargeter's character."""
    if corpus.body.legs[0].paw:
        return ClimbingCycles()
    steps = [step for clip in corpus.clips if clip.climbs for step in _find_climbing_steps(corpus.body, clip.frames)]
    up, down = [step for step in steps if step.rise > 0], [step for step in steps if step.rise < 0]
    return ClimbingCycles(_average_steps(up, retargeter), _average_steps(down, retargeter))


def _average_steps(steps: list[_Step], retargeter: Retargeter) -> ClimbingCycle | None:
    sides = [[step.rotations for step in steps if step.leg == leg] for leg in (0, 1)]
    if not all(sides):
        return None
    rotations = retargeter.rotations(np.concatenate([quat.mean(np.array(side)) for side in sides]))
    riser = float(np.median([abs(step.rise) for step in steps]))
    pitches = np.median([step.swing.pitches for step in steps], axis=0)
    advance = np.median([step.swing.advance for step in steps], axis=0)
    surge = np.mean([step.surge for step in steps], axis=0)
    return ClimbingCycle(rotations, riser, SwingShape(tuple(pitches), tuple(advance)), surge - surge.mean())


def _find_landings(contacts: Array) -> list[tuple[int, int, int]]:
    """Each plant's first frame, its middle frame and its leg, in order."""
    plants = [(first, last, leg) for leg, down in enumerate(contacts.T) for first, last in runs(down)]
    return sorted((first, (first + last) // 2, leg) for first, last, leg in plants)


def _find_climbing_steps(body: Body, frames: Frames) -> Iterator[_Step]:
    """A clip's steps that go forward onto the next tread with the hands free, as they are not on a ladder."""
    places, headings = frames.track()
    motion = body.pose(*frames.to_world(places, headings))
    balls = body.soles(motion)[:, :, 1] / body.scale
    shoulders, hands = (motion.positions[:, joint_pair(body.roles, part)] for part in ("upper_arm", "hand"))
    trunk = unit(body.shoulders(motion.positions) - body.hips(motion.positions))
    plain = (trunk[:, 2] >= UPRIGHT) & (hands[..., 2] < shoulders[..., 2]).all(axis=1)
    for (start, stood, leg), (end, stands, other) in pairwise(_find_landings(frames.contacts)):
        move = balls[stands, other] - balls[stood, leg]
        going = (to_xy(move) * np.exp(-1j * headings[end])).real
        measured = ((abs(move[2]), RISE), (going, GOING), ((end - start) / RATE, SECONDS))
        if leg != other and plain[start:end].all() and all(low < value < high for value, (low, high) in measured):
            at = np.linspace(start, end, PHASES + 1)
            height = interpolate(frames.hips[:, 2], at) / body.scale
            surge = (height - np.linspace(height[0], height[-1], PHASES + 1)) / abs(move[2])
            rows = slice(max(np.flatnonzero(frames.contacts[:end, other]), default=start), end + 1)
            swing = _measure_swing(motion.rotations[rows, body.legs[other].ankle], balls[rows, other])
            yield _Step(leg, float(move[2]), quat.sample(frames.rotations, at[:-1]), swing, surge[:-1])


def _measure_swing(foot: Array, balls: Array) -> SwingShape:
    """The shape of one swing, from the foot's rotations and its ball's places through it."""
    time = np.linspace(0, 1, len(balls))
    pitches = np.interp(np.linspace(0, 1, 4), time, -np.arcsin(np.clip(quat.rotate(foot, X)[:, 2], -1, 1)))
    covered = np.maximum.accumulate(np.abs(to_xy(balls - balls[0])))
    # The smooth step that has covered as much a third and two thirds of the way through.
    early, late = np.interp(smoothstep(np.array([1, 2]) / 3) * covered[-1], covered, time)
    return SwingShape(tuple(pitches), (max(2 * early - late, 0), min(2 * late - early, 1)))


def play_in_step(cycle: Array, contacts: Array) -> Array:
    """The cycle's rotations on each frame, keeping time with these feet."""
    return quat.sample(np.concatenate([cycle, cycle[:1]]), count_steps(contacts) % 2 * PHASES)


def count_steps(contacts: Array) -> Array:
    """The number of steps taken by each frame. It is even as the left foot lands, and odd as the right does."""
    times, steps = [0], [0.0]
    for first, _, leg in _find_landings(contacts):
        if first > times[-1]:
            times.append(first)
            steps.append(steps[-1] + (1 if leg != steps[-1] % 2 else 0))
    return np.interp(np.arange(len(contacts)), times, steps)
