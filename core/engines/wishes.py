"""What a network is told of the way: how the root has moved and is about to, on what ground and in what gait."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array, smooth
from ..clips.frames import RATE
from .plans import FUTURE, PAST, Track

OFFSETS = np.array([-PAST, -6, 0, 3, 7, 12, 18, FUTURE])  # frames from now, between which the track is sampled
SPANS = len(OFFSETS) - 1
NEXT = int(np.searchsorted(OFFSETS, 0))  # the span that begins now
IS_AHEAD = OFFSETS[1:] > 0
GAIT_OFFSETS = np.array([0, 12])
GAIT_SMOOTHING = 0.2  # seconds
STIRRING = 0.08  # m/s or radians a second in any span, under which the body comes to rest
CATCHING_UP = 0.5  # seconds in which it is wished that the root be back on its track
MOST_CATCHING_UP = 0.3  # m/s, for a body of adult size


class Wishes(NamedTuple):
    """For each frame, over each span. Speeds are for a body of adult size."""

    velocities: Array  # complex m/s, in the root's space
    turns: Array  # radians a second
    climbs: Array  # m/s
    gaits: Array  # the share of each, now and soon
    oddness: Array  # 0 but in some examples. Untold, a network would average all the ways that a gait is done

    @staticmethod
    def joined(parts: "Sequence[Wishes]") -> "Wishes":
        return Wishes._make(np.concatenate(column) for column in zip(*parts, strict=True))

    def pick(self, frame: int) -> "Wishes":
        return Wishes(*(values[frame : frame + 1] for values in self))

    def at(self, frames: Array) -> "Wishes":
        return Wishes(*(values[frames] for values in self))

    def catching_up(self, astray: Array, askew: Array) -> "Wishes":
        """For roots that are off their track: it lies `astray` in their space, and is turned by `askew` from them."""
        hurry = astray[:, None] / CATCHING_UP
        hurry *= MOST_CATCHING_UP / np.maximum(np.abs(hurry), MOST_CATCHING_UP)
        shares = IS_AHEAD * np.minimum(np.abs(self.velocities[:, -1:]) / MOST_CATCHING_UP, 1.0)
        velocities = self.velocities * np.exp(1j * askew[:, None]) + hurry * shares
        return self._replace(velocities=velocities, turns=self.turns + askew[:, None] / CATCHING_UP * shares)

    def towards(self, other: "Wishes", share: float) -> "Wishes":
        return Wishes(*(own + share * (theirs - own) for own, theirs in zip(self, other, strict=True)))

    def rows(self) -> Array:
        parts = [self.velocities.real, self.velocities.imag, self.turns, self.climbs, self.gaits, self.oddness]
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def stirring(self) -> float:
        """0 where the body is to be at rest, and 1 where it plainly moves, has just moved or is about to."""
        return min(float(max(np.abs(self.velocities).max(), np.abs(self.turns).max())) / STIRRING, 1.0)

    def next_moves(self) -> Array:
        """(frames, 3): the forward, leftward and turning speeds that come next."""
        velocity = self.velocities[:, NEXT]
        return np.array([velocity.real, velocity.imag, self.turns[:, NEXT]], np.float32).T


def wishes_along(track: Track, labels: Sequence[int], scale: float, oddness: float = 0.0) -> Wishes:
    """`labels` are those that the network knows, in its order. Past its ends the track goes on as it was going."""
    frames = np.arange(len(track.places))[:, None]
    padded = np.minimum(np.maximum(np.arange(-PAST, len(frames) + FUTURE), 0), len(frames) - 2)
    samples, per_second = frames + PAST + OFFSETS, RATE / np.diff(OFFSETS)

    def rates(values: Array) -> Array:
        moves = values[padded + 1] - values[padded]
        sums = (moves.cumsum() - moves)[samples]
        return (sums[:, 1:] - sums[:, :-1]) * per_second

    velocities = rates(track.places) * np.exp(-1j * track.headings)[:, None] / scale
    shares = smooth((track.labels[:, None] == np.array(labels)) * 1.0, GAIT_SMOOTHING * RATE)
    gaits = shares[np.minimum(frames + GAIT_OFFSETS, len(frames) - 1)].reshape(len(frames), -1)
    return Wishes(velocities, rates(track.headings), rates(track.floor) / scale, gaits, np.full(frames.shape, oddness))
