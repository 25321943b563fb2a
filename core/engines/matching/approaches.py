"""Distance matching: the stretches of clips that end in a stand, another gait or a given pose, and where they lead."""

from functools import cached_property

import numpy as np

from ...arrays import Array, dot
from ...clips.frames import RATE
from ...clips.labels import has_label
from ...transitions import prune
from .features import FeatureDatabase

SHORTEST = 8  # frames, in which a jump is mostly hidden
LONGEST = 4 * RATE

JUMP_COST = 0.7  # and 1 for each unit of mismatch in the features of the pose
UNLIKE_BODY = 0.05  # metres RMS between all the limbs that cost 1 at a jump, for a body of adult size
UNLIKE_SPEED = 0.25  # m/s of the root, likewise
SYNTHESIZED_COST = 5.0  # a second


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
