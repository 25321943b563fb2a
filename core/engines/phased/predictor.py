"""From one frame and its trajectory to the next frame: the network's inputs, its outputs, and its loss."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...learn.augmentation import TrainingClip
from ...learn.autodiff import Value, Weights, split
from ...learn.poses import PoseCode, even_out
from ...learn.training import Loss
from ..trained import TrainedNetwork
from ..trajectory_features import (
    SPANS,
    SPEED_SCALES,
    extract_clip_trajectory,
    feature_scales,
    root_speeds,
)
from .networks import ExpertNetwork
from .phases import USUAL_ADVANCE, Phases

FED_BACK = 24  # components of the last pose that the network sees
FEEDBACK_WEIGHT = 0.5
ADVANCE_UNIT = 0.1  # radians a frame
POINTER_UNIT = 2.0
PAIRS = 64  # of frames in a batch
EDGE = 12  # frames at each end of a piece, where its phases and its way on are only guessed
# Noise on what is fed back, so that errors die out. The pose's is in spreads of each component.
POSE_NOISE = 0.8
ANGLE_NOISE = 0.5  # radians
LOST_SHARE = 0.15  # of the channels, which are at any angle at all
AMPLITUDE_NOISE = 0.25
# Some poses are fed back in another posture. Or else the network would keep any that it is in, whatever is asked.
STRAYED_SHARE = 0.25
POSTURE_FRAMES = 32  # whose mean pose is a posture
# Noise on the trajectory, in its units, at each speed in m/s. A captured root ripples in time with the steps, and a
# planned one does not. A network that told its phase by that ripple would run with a third less swing without it.
RIPPLE_SPEEDS = (0.0, 1.4, 2.5)
RIPPLE_NOISE = (0.0, 0.35, 1.6)
RIPPLING = 3  # the kinds of feature that have it: forward, leftward and turning
# What each kind of error counts for, beside the pose's.
VELOCITY_WEIGHT = 3.0  # of the pose's change in a frame
MOVE_WEIGHT = 0.3
CONTACT_WEIGHT = 0.1
PHASE_WEIGHT = 0.1
POINTER_WEIGHT = 0.2
SOFTENING = 1e-4  # of a squared error, so that its root has a slope at zero


@dataclass(frozen=True, eq=False)
class PhasedExamples:
    """A row for each frame of some pieces."""

    trajectory: Array
    desired_moves: Array  # forward, leftward and turning speeds
    codes: Array
    moves: Array  # likewise, into this frame
    contacts: Array
    angles: Array
    amplitudes: Array
    advances: Array
    usable: Array  # far enough from the ends of its piece


class FramePrediction(NamedTuple):
    """What the network predicts for the next frame."""

    code: Value
    move: Value  # beyond the desired one
    contacts: Value  # about 1 for a foot that is down
    advances: Value
    amplitudes: Value
    pointers: Value  # the cosines and then the sines of where the angles belong. A lone phase has none


class Predictor:
    def __init__(
        self, kind: type[ExpertNetwork], code: PoseCode, labels: int, legs: int, channels: int, harmonics: int
    ) -> None:
        self.code, self.channels, self.trajectory_scales = code, channels, feature_scales(labels)
        pointers = 2 * channels if channels > 1 else 0
        self._sizes = [len(code.spreads), 3, legs, channels, channels, pointers]  # of the parts of its output
        self._code_units = even_out(code.spreads) + 1e-6
        self.network = kind(len(self.trajectory_scales) + FED_BACK, channels, sum(self._sizes), harmonics)

    def __call__(
        self, weights: Weights, trajectory: Array, codes: Array, angles: Array, amplitudes: Array
    ) -> FramePrediction:
        fed_back = FEEDBACK_WEIGHT * codes[:, :FED_BACK] / self._code_units[:FED_BACK]
        inputs = np.concatenate([trajectory / self.trajectory_scales, fed_back], axis=1)
        outputs = self.network(weights, inputs, angles, amplitudes)
        code, move, contacts, advances, amplitudes, pointers = split(outputs, self._sizes)
        code, advances = code * self._code_units, advances * ADVANCE_UNIT + USUAL_ADVANCE
        return FramePrediction(code, move, contacts + 0.5, advances, amplitudes + 1, pointers * POINTER_UNIT)

    def make_loss(self, examples: PhasedExamples) -> Loss:
        """Makes the loss. Frames come in consecutive pairs with the same noise, so that their change can be judged."""
        firsts = np.flatnonzero(examples.usable)
        postures = _mean_postures(examples.codes)

        def loss(weights: Weights, rng: np.random.Generator) -> Value:
            chosen = firsts[rng.integers(len(firsts), size=PAIRS)]
            now = np.r_[chosen, chosen + 1]
            codes = examples.codes[now] + POSE_NOISE * self.code.spreads * _draw_noise(rng, len(self.code.spreads))
            codes += _draw_posture_noise(rng, postures, chosen)
            slips, swells = _draw_phase_noise(rng, self.channels)
            amplitudes = examples.amplitudes[now] + swells
            trajectory = _add_ripple(rng, examples.trajectory[now], examples.desired_moves[chosen])
            made = self(weights, trajectory, codes, examples.angles[now] + slips, amplitudes)

            pose_errors = (made.code - examples.codes[now + 1]) * (1 / self.code.spread)
            advance_errors = made.advances - examples.advances[now]
            total = (
                _mean_norm(pose_errors)
                + VELOCITY_WEIGHT * _mean_norm(pose_errors[PAIRS:] - pose_errors[:PAIRS])
                + MOVE_WEIGHT * _mean_norm(made.move - (examples.moves[now + 1] - examples.desired_moves[now]))
                + CONTACT_WEIGHT * ((made.contacts - examples.contacts[now + 1]) ** 2).sum(axis=1).mean()
                + PHASE_WEIGHT * _mean_norm(advance_errors * (1 / ADVANCE_UNIT))
                + PHASE_WEIGHT * _mean_norm(made.amplitudes - examples.amplitudes[now + 1])
            )
            if self.channels == 1:
                return total
            angles, counts = examples.angles[now + 1], np.tile(examples.amplitudes[now + 1], 2)
            return total + POINTER_WEIGHT * _mean_norm((made.pointers - np.c_[np.cos(angles), np.sin(angles)]) * counts)

        return loss


def make_examples(trained: TrainedNetwork, piece: TrainingClip, phases: Phases) -> PhasedExamples:
    frames, code, scale = piece.frames, trained.code, trained.library.body.scale
    trajectory = extract_clip_trajectory(piece, trained.labels, scale)
    codes, moves = code.encode(code.poses(frames)), root_speeds(frames, scale)
    usable = np.zeros(len(frames), bool)
    usable[EDGE:-EDGE] = True
    columns = (trajectory.rows(), trajectory.next_moves(), codes, moves, frames.contacts, *phases)
    return PhasedExamples(*[*(column.astype(np.float32) for column in columns), usable])


def _draw_noise(rng: np.random.Generator, columns: int) -> Array:
    """Draws noise of a different strength for each pair, from none to a spread of 1."""
    noise = rng.standard_normal((PAIRS, columns), np.float32) * rng.random((PAIRS, 1), np.float32)
    return np.concatenate([noise, noise])


def _mean_postures(codes: Array) -> Array:
    """The mean code of each stretch of `POSTURE_FRAMES` rows."""
    starts = np.arange(0, len(codes), POSTURE_FRAMES)
    return np.add.reduceat(codes, starts) / np.diff(starts, append=len(codes)).astype(np.float32)[:, None]


def _draw_posture_noise(rng: np.random.Generator, postures: Array, chosen: Array) -> Array:
    """Draws, for each pair, nothing or some of the way from its own posture to any other."""
    ways = postures[rng.integers(len(postures), size=PAIRS)] - postures[chosen // POSTURE_FRAMES]
    shares = rng.random((PAIRS, 1), np.float32) * (rng.random((PAIRS, 1)) < STRAYED_SHARE)
    return np.tile(shares * ways, (2, 1))


def _add_ripple(rng: np.random.Generator, trajectory: Array, moves: Array) -> Array:
    """Adds noise that has no mean over the spans, so that the speed and the bend are still told exactly.

    `moves` are the desired speeds on the first frame of each pair.
    """
    columns = RIPPLING * SPANS
    strength = np.interp(np.hypot(moves[:, :1], moves[:, 1:2]), RIPPLE_SPEEDS, RIPPLE_NOISE).astype(np.float32)
    noise = _draw_noise(rng, columns).reshape(-1, RIPPLING, SPANS)
    ripples = (noise - noise.mean(axis=2, keepdims=True)).reshape(-1, columns) * np.tile(strength, (2, 1))
    return np.c_[trajectory[:, :columns] + ripples * SPEED_SCALES[:columns], trajectory[:, columns:]]


def _draw_phase_noise(rng: np.random.Generator, channels: int) -> tuple[Array, Array]:
    """Draws noise for angles and amplitudes. A lone phase has none, as there is no other to tell the right one by."""
    if channels == 1:
        return np.zeros((2 * PAIRS, 1), np.float32), np.zeros((2 * PAIRS, 1), np.float32)
    is_lost = rng.random((PAIRS, channels)) < LOST_SHARE
    lost = np.tile(2 * np.pi * rng.random((PAIRS, channels), np.float32) * is_lost, (2, 1))
    return lost + ANGLE_NOISE * _draw_noise(rng, channels), AMPLITUDE_NOISE * _draw_noise(rng, channels)


def _mean_norm(errors: Value) -> Value:
    """The mean length of the rows. Squares would give up the sharpness of usual frames for the sake of odd ones."""
    return (((errors**2).sum(axis=1) + SOFTENING) ** 0.5).mean()
