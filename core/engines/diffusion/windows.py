"""What the denoiser is given: a second or two of frames, of which some are known."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np

from ...arrays import Array, to_xy
from ...clips.frames import RATE
from ...learn.products import batched_product
from .pose_code import ReferenceTrack, WorldPoses

PATCH = 4  # frames in a token
LONGEST = 64  # frames in a window
CONTEXT = 10  # known frames that lead into one, at most
# In frames.
CARRY = 4  # for which a pose goes on as it was going
FADING = 10  # in which a known pose is forgotten, along a path
TRACK_CARRY = 14
TRACK_SMOOTHING = 3.5
NEARNESS = np.array([3, 10, 30])  # the scales on which a token is told how far off the known frames are
FIRM = 1e4  # the weight of a known frame that must be met
USUAL_SPEED = 1.0  # m/s, for a body of adult size
USUAL_TURN = 1.0  # radians a second
PLACING = PATCH + 2 * len(NEARNESS) + 4  # columns of `MaskedWindows.timing_features`, besides those for the pieces


@dataclass(frozen=True, eq=False)
class MaskedWindows:
    """A batch of windows of one length, which is a whole number of patches."""

    codes: Array  # (n, frames, channels), of which only what is known or given is read
    known: Array  # (n, frames): whole poses
    given: Array  # (n, pieces): those that are known on every frame
    track: ReferenceTrack
    on_path: Array  # (n,): whether the track is the root's own, and not a guess from the known frames
    word_mask: Array  # (n, tokens, words)

    @cached_property
    def interpolation(self) -> Array:
        """The (n, frames, frames) matrices that take values on the known frames to a smooth curve through them."""
        windows = zip(self.known, self.on_path, strict=True)
        return np.array([_interpolating_spline(known.tobytes(), bool(fades)) for known, fades in windows])

    def timing_features(self, scale: float) -> Array:
        """The (n, tokens, columns) features that say where the known frames are, and how the track moves."""
        count, length = self.known.shape
        frames = np.arange(length)
        since = frames - np.maximum.accumulate(np.where(self.known, frames, -np.inf), axis=1)
        until = np.minimum.accumulate(np.where(self.known, frames, np.inf)[:, ::-1], axis=1)[:, ::-1] - frames
        places, headings = self.track
        velocity = np.gradient(places, axis=1) * np.exp(-1j * headings) * RATE / (USUAL_SPEED * scale)
        turning = np.gradient(headings, axis=1) * RATE / USUAL_TURN
        on_path = np.broadcast_to(self.on_path[:, None], self.known.shape)
        # Speed counts double, since strides depend on little else.
        moves = np.stack([2 * velocity.real, 2 * velocity.imag, turning, on_path], axis=-1)
        nearness = [2 * np.exp(-apart[..., None] / NEARNESS) for apart in (since, until)]
        per_token = split_patches(np.concatenate([moves, *nearness], axis=-1)).mean(axis=2)
        given = np.broadcast_to(self.given[:, None], (count, length // PATCH, self.given.shape[1]))
        return np.concatenate([per_token, self.known.reshape(count, -1, PATCH), given], axis=-1, dtype=np.float32)


def split_patches(values: Array) -> Array:
    """Reshapes (n, frames, m) values to (n, tokens, PATCH, m)."""
    return values.reshape(len(values), -1, PATCH, values.shape[-1])


def guess_track(poses: WorldPoses, known: Array) -> ReferenceTrack:
    """Guesses an (n, frames) track that runs smoothly by the hips of the known frames."""
    spreading = np.array([_smoothing_spline(each.tobytes()) for each in known])
    first = known.argmax(axis=1)[:, None, None]
    values = np.concatenate([poses.hips[..., :2], poses.facing[..., None]], axis=-1)
    start = np.take_along_axis(values, first, axis=1)
    track = start + batched_product(spreading, values - start)
    return ReferenceTrack(to_xy(track), track[..., 2])


@lru_cache(maxsize=2048)
def _interpolating_spline(known: bytes, fades: bool) -> Array:
    weights = FIRM * np.frombuffer(known, bool)
    stiffness = _stiffness(len(weights), CARRY) + np.eye(len(weights)) * fades / FADING**2
    return np.linalg.solve(stiffness + np.diag(weights), np.diag(weights)).astype(np.float32)


@lru_cache(maxsize=2048)
def _smoothing_spline(known: bytes) -> Array:
    weights = np.frombuffer(known, bool) * TRACK_CARRY**2 / TRACK_SMOOTHING**4
    return np.linalg.solve(_stiffness(len(weights), TRACK_CARRY) + np.diag(weights), np.diag(weights))


@cache
def _stiffness(length: int, carry: float) -> Array:
    """The stiffness matrix of a spline under tension, which bends within about `carry` frames and is then straight."""
    slopes, bends = (np.diff(np.eye(length), order, axis=0) for order in (1, 2))
    return slopes.T @ slopes + carry**2 * bends.T @ bends
