"""Distance matching: the stretches of clips that end in a stand, another gait or a given pose, and where they lead."""

from functools import cached_property

import numpy as np

from ...arrays import Array, dot, wrap
from ...clips.frames import RATE
from ...clips.labels import IDLE, has_label, pack_labels
from ...transitions import prune
from ..goals import Stand, Turn
from .features import FeatureDatabase

SHORTEST = 8  # frames, in which a jump is mostly hidden
LONGEST = 4 * RATE

JUMP_COST = 0.7  # and 1 for each unit of mismatch in the features of the pose
UNLIKE_BODY = 0.05  # metres RMS between all the limbs that cost 1 at a jump, for a body of adult size
UNLIKE_SPEED = 0.25  # m/s of the root, likewise
SYNTHESIZED_COST = 5.0  # a second

# On the spot, for a body of adult size.
UNREST = 0.05  # m/s of the limbs that cost 1 a second
ENTRIES = 6  # frames between those at which a stand may be entered
NOISE = 0.5  # the most that the seed adds to a second's cost
LEAD = 6  # frames of standing before a turn
TURNING_COST = 2.0  # a second
OFF_FACING = 0.12  # radians that cost 1
DRIFT = 0.1  # metres from the spot that cost 1


class Approaches:
    """Stretches of clips, each played from its `first` frame to its `last`, with no jump."""

    def __init__(self, features: FeatureDatabase, first: Array, last: Array) -> None:
        self.features, self.first, self.last = features, first, last
        self.seconds = (last - first + 1) / RATE
        self.price = np.where(features.library.synthesized[first], SYNTHESIZED_COST * self.seconds, 0)
        # Where the root is halfway through and at the end, from where it was before the first frame.
        places, headings = features.library.track
        start, into_root = places[first - 1], np.exp(-1j * headings[first - 1])
        self.middle, self.move = (places[(first + last) // 2] - start) * into_root, (places[last] - start) * into_root
        self.turn = headings[last] - headings[first - 1]

    def __len__(self) -> int:
        return len(self.first)

    def pick(self, which: Array) -> "Approaches":
        return Approaches(self.features, self.first[which], self.last[which])

    def frames(self, n: int) -> Array:
        return np.arange(self.first[n], self.last[n] + 1)

    @cached_property
    def _poses(self) -> Array:
        return _poses(self.features, self.first)

    def jump_costs(self, following: Array) -> Array:
        """The (n, approaches) costs of playing each in place of n frames that would follow. Playing on is free."""
        ours, theirs = _poses(self.features, following), self._poses
        apart = dot(ours, ours)[:, None] + dot(theirs, theirs) - 2 * np.einsum("qk,fk->qf", ours, theirs)
        return np.where(following[:, None] == self.first, 0, JUMP_COST + apart)


def _poses(features: FeatureDatabase, frames: Array) -> Array:
    """Rows whose squared distances are costs. A start or a stop shows the whole body, so not only the feet count."""
    library = features.library
    points = library.points[frames].reshape(len(frames), -1)
    body = points / (UNLIKE_BODY * library.body.scale * np.sqrt(library.points.shape[1]))
    speed = library.speed[frames] / (UNLIKE_SPEED * library.body.scale)
    return np.c_[features.rows[frames][:, features.of_pose[features.term]], body, speed].astype("f4")


def find_next(mask: Array) -> Array:
    """For each index, the first from it on at which `mask` holds; the length if there is none."""
    indices = np.arange(len(mask), dtype=np.int64)
    return np.minimum.accumulate(np.where(mask, indices, len(mask))[::-1])[::-1]


def find_approaches(features: FeatureDatabase, arrived: Array, labels: int) -> Approaches:
    """Finds the stretches that play only these labels, given as bits, up to the first frame where `arrived` holds."""
    library = features.library
    frames = np.arange(len(library), dtype=np.int64)
    usable = has_label(library.frames.label, labels) & (library.connectivity != prune.CUT_OFF)
    last = find_next(arrived)
    fits = (last - frames <= np.minimum(library.frames_left, LONGEST)) & (last - frames >= SHORTEST - 1)
    fits &= (find_next(~usable) > last) & library.has_two_before
    return Approaches(features, frames[fits], last[fits])


def find_stand(features: FeatureDatabase, frame: int, goal: Stand) -> Array:
    """Finds library frames to play after `frame`: one still stretch after another, the cheapest for each second."""
    library, rng = features.library, goal.rng()
    last = np.minimum(find_next(~library.can_idle) - 1, np.arange(len(library)) + library.frames_left)
    entries = np.flatnonzero(library.can_idle & library.has_two_before)
    unrest = np.r_[0, np.cumsum((library.limb_speed / (UNREST * library.body.scale)) ** 2)] / RATE
    parts, left = [], 1 + int(goal.seconds * RATE)
    while left > 0:
        following = library.successor[frame : frame + 1]
        first = np.r_[entries[::ENTRIES], np.intersect1d(entries, following)]
        stands = Approaches(features, first, np.minimum(last[first], first + left - 1))
        cost = stands.jump_costs(following)[0] + unrest[stands.last + 1] - unrest[first]
        rate = cost / stands.seconds + NOISE * rng.random(len(first))
        parts.append(stands.frames(int(np.argmin(rate + np.where(library.synthesized[first], SYNTHESIZED_COST, 0)))))
        frame, left = parts[-1][-1], left - len(parts[-1])
    return np.concatenate(parts)


def find_turn(features: FeatureDatabase, frame: int, goal: Turn) -> Array:
    """Finds the library frames of the turn from one stand to another that is nearest to the goal's."""
    library = features.library
    moves = find_approaches(features, library.can_idle, pack_labels(IDLE))
    from_rest = library.still[moves.first - 1]
    first = np.maximum(moves.first - LEAD, library.bounds[library.clip_of[moves.first]] + 2)
    turns = Approaches(features, first, moves.last).pick(from_rest)
    if not len(turns):
        raise goal.make_refusal()
    cost = turns.jump_costs(library.successor[frame : frame + 1])[0] + turns.price + TURNING_COST * turns.seconds
    cost += (wrap(turns.turn - goal.angle) / OFF_FACING) ** 2 + (np.abs(turns.move) / (DRIFT * library.body.scale)) ** 2
    return turns.frames(int(cost.argmin()))
