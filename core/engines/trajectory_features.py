"""A network's trajectory features: how the root has moved and is about to, on what ground and in what gait."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array, smooth
from ..clips.frames import RATE, Frames
from ..learn.augmentation import TrainingClip
from .plans import FUTURE, PAST, RootTrack

OFFSETS = np.array([-PAST, -6, 0, 3, 7, 12, 18, FUTURE])  # frames from now, between which the track is sampled
SPANS = len(OFFSETS) - 1
NEXT = int(np.searchsorted(OFFSETS, 0))  # the span that begins now
IS_AHEAD = OFFSETS[1:] > 0
SPEED_SCALES = np.repeat(np.array([0.7, 0.3, 0.7, 0.2], np.float32), SPANS)  # forward, leftward, turning and climbing
GAIT_OFFSETS = np.array([0, 12])
GAIT_SMOOTHING = 0.2  # seconds
ACTIVE_SPEED = 0.08  # m/s or radians a second in any span, under which the body comes to rest
CATCHING_UP = 0.5  # seconds in which the root is to be back on its track
MOST_CATCHING_UP = 0.3  # m/s, for a body of adult size


class TrajectoryFeatures(NamedTuple):
    """The root's motion over each span around each frame. Speeds are for a body of adult size."""

    velocities: Array  # complex m/s, in the root's space
    turns: Array  # radians a second
    climbs: Array  # m/s
    gaits: Array  # the share of each, now and soon
    atypicality: Array  # 0 but in some examples. Untold, a network would average all the ways that a gait is done

    def pick(self, frame: int) -> "TrajectoryFeatures":
        return TrajectoryFeatures(*(values[frame : frame + 1] for values in self))

    def at(self, frames: Array) -> "TrajectoryFeatures":
        return TrajectoryFeatures(*(values[frames] for values in self))

    def correct_drift(self, offset: Array, heading_error: Array) -> "TrajectoryFeatures":
        """Steers roots back to their track, which is at `offset` in their space and turned by `heading_error`."""
        hurry = offset[:, None] / CATCHING_UP
        hurry *= MOST_CATCHING_UP / np.maximum(np.abs(hurry), MOST_CATCHING_UP)
        shares = IS_AHEAD * np.minimum(np.abs(self.velocities[:, -1:]) / MOST_CATCHING_UP, 1.0)
        velocities = self.velocities * np.exp(1j * heading_error[:, None]) + hurry * shares
        return self._replace(velocities=velocities, turns=self.turns + heading_error[:, None] / CATCHING_UP * shares)

    def blend_towards(self, other: "TrajectoryFeatures", share: float) -> "TrajectoryFeatures":
        return TrajectoryFeatures(*(own + share * (theirs - own) for own, theirs in zip(self, other, strict=True)))

    def rows(self) -> Array:
        parts = [self.velocities.real, self.velocities.imag, self.turns, self.climbs, self.gaits, self.atypicality]
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def activity(self) -> float:
        """How active the body is: 0 at rest, and 1 where it plainly moves, has just moved or soon will."""
        return min(float(max(np.abs(self.velocities).max(), np.abs(self.turns).max())) / ACTIVE_SPEED, 1.0)

    def next_moves(self) -> Array:
        """The (frames, 3) forward, leftward and turning speeds that come next."""
        velocity = self.velocities[:, NEXT]
        return np.array([velocity.real, velocity.imag, self.turns[:, NEXT]], np.float32).T


def root_speeds(frames: Frames, scale: float) -> Array:
    """The (frames, 3) forward, leftward and turning speeds into each frame, for a body of adult size."""
    return np.c_[frames.step.real / scale, frames.step.imag / scale, frames.turn] * RATE


def feature_scales(label_count: int) -> Array:
    """The usual size of each column of `TrajectoryFeatures.rows`, for a network that knows this many labels."""
    return np.r_[SPEED_SCALES, np.ones(len(GAIT_OFFSETS) * label_count + 1, np.float32)]


def extract_trajectory_features(
    track: RootTrack, labels: Sequence[int], scale: float, atypicality: float = 0.0
) -> TrajectoryFeatures:
    """Describes each frame of a track, which goes on past its ends. `labels` are the network's, in its order."""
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
    turns, climbs = rates(track.headings), rates(track.floor) / scale
    return TrajectoryFeatures(velocities, turns, climbs, gaits, np.full(frames.shape, atypicality))


def extract_clip_trajectory(piece: TrainingClip, labels: Sequence[int], scale: float) -> TrajectoryFeatures:
    track = RootTrack(*piece.frames.track(), piece.floor, piece.frames.label)
    return extract_trajectory_features(track, labels, scale, piece.atypicality)
