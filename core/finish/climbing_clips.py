"""Takes the trunk, head and arms on stairs from a library's own climbing clips.

The legs are not taken, since they must fit other treads than the clips had.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Array, runs, to_xy
from ..body.anatomy import pair
from ..body.body import Body
from ..body.retarget import Retarget
from ..clips.corpus import Corpus
from ..clips.frames import RATE, Frames
from ..motion import quat

PHASES = 8  # poses kept of each step
# What counts as a step on stairs. Lengths are in metres, for a body of adult size.
RISE = (0.08, 0.3)
GOING = (0.12, 0.6)
SECONDS = (0.3, 1.3)
UPRIGHT = np.cos(np.radians(35))  # a trunk tilted further is scrambling


class ClimbingCycles(NamedTuple):
    """The mean stride each way, if there is one: (2 * PHASES, joints, 4), facing +X, from the left foot's landing."""

    up: Array | None = None
    down: Array | None = None


class _Step(NamedTuple):
    leg: int  # that lands as it begins
    rises: bool
    rotations: Array  # (PHASES, joints, 4)


def climbing_cycles(corpus: Corpus, retargeter: Retarget) -> ClimbingCycles:
    """On the retargeter's character."""
    if corpus.body.legs[0].paw:
        return ClimbingCycles()
    steps = [step for clip in corpus.clips if clip.climbs for step in _steps(corpus.body, clip.frames)]
    cycles: list[Array | None] = []
    for rises in (True, False):
        sides = [[step.rotations for step in steps if (step.leg, step.rises) == (leg, rises)] for leg in (0, 1)]
        if all(sides):
            cycles.append(retargeter.rotations(np.concatenate([quat.mean(np.array(side)) for side in sides])))
        else:
            cycles.append(None)
    return ClimbingCycles(*cycles)


def landings(contacts: Array) -> list[tuple[int, int, int]]:
    """Each plant's first frame, its middle frame and its leg, in order."""
    return sorted(
        (first, (first + last) // 2, leg) for leg, down in enumerate(contacts.T) for first, last in runs(down)
    )


def _steps(body: Body, frames: Frames) -> Iterator[_Step]:
    """Those that go forward onto the next tread with the hands free, as they are not on a ladder."""
    places, headings = frames.track()
    motion = body.pose(*frames.world(places, headings))
    balls = body.soles(motion)[:, :, 1] / body.scale
    shoulders, hands = (motion.positions[:, pair(body.roles, part)] for part in ("upper_arm", "hand"))
    trunk = body.shoulders(motion.positions) - body.hips(motion.positions)
    plain = (trunk[:, 2] >= UPRIGHT * np.linalg.norm(trunk, axis=1)) & (hands[..., 2] < shoulders[..., 2]).all(axis=1)
    for (start, stood, leg), (end, stands, other) in pairwise(landings(frames.contacts)):
        move = balls[stands, other] - balls[stood, leg]
        going = (to_xy(move) * np.exp(-1j * headings[end])).real
        measured = ((abs(move[2]), RISE), (going, GOING), ((end - start) / RATE, SECONDS))
        if leg != other and plain[start:end].all() and all(low < value < high for value, (low, high) in measured):
            at = np.linspace(start, end, PHASES, endpoint=False)
            yield _Step(leg, bool(move[2] > 0), quat.at(frames.rotations, at))


def played_in_step(cycle: Array, contacts: Array) -> Array:
    """The cycle's rotations on each frame, keeping time with these feet."""
    times, steps = [0], [0.0]
    for first, _, leg in landings(contacts):
        if first > times[-1]:
            times.append(first)
            steps.append(steps[-1] + (1 if leg != steps[-1] % 2 else 0))
    phase = np.interp(np.arange(len(contacts)), times, steps) % 2
    return quat.at(np.concatenate([cycle, cycle[:1]]), phase * PHASES)
