"""What the flow learns from: short sequences, whose past poses are disturbed and often dropped.

A few in each batch are *unguided*: they have an exact past and no trajectory, as motion has when it is judged.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Array, concatenate_rows, runs
from ...clips.frames import RATE, Frames
from ...clips.labels import BANNED
from ...learn.augmentation import TrainingClip
from ...learn.autodiff import Value, Weights, softplus
from ...learn.training import Loss
from ...library.library import MotionLibrary
from ...work import Progress, Work
from ..trained import TrainedNetwork
from ..trajectory_features import extract_clip_trajectory
from .network import GRAIN, STATE, MoGlowNetwork, PoseHistory

LENGTH = 24  # frames in a sequence
LEAD = 2  # frames before a sequence, which are its first past
SEQUENCES = 12  # in a batch
UNGUIDED = 2  # of those. The last is of any captured motion, whether or not it travels
LONGEST_STRETCH = 8 * RATE  # frames
MOST_DROPOUT = 0.95  # each sequence has its own rate, up to this
WHOLE_SHARE = 0.3  # of guided sequences, that have no dropout
# Noise at the highest level, in spreads of each component.
DRIFT = 0.45  # which changes slowly
SHAKE = 0.06  # which is new on every frame
SWELL = 0.2  # of the whole pose's distance from the mean
STATE_NOISE = 0.3
CONTACT_WEIGHT = 0.15


class FlowExamples(NamedTuple):
    """A row for each frame of some pieces."""

    trajectory: Array
    codes: Array
    contacts: Array
    left: Array  # frames of its piece that come after it

    def firsts(self) -> Array:
        """The rows at which a whole sequence can begin."""
        return np.flatnonzero(self.left >= LEAD + LENGTH - 1)


def make_examples(trained: TrainedNetwork, pieces: Sequence[TrainingClip]) -> Work[FlowExamples]:
    code, parts = trained.code, []
    for piece in pieces:
        trajectory = extract_clip_trajectory(piece, trained.labels, trained.library.body.scale).rows()
        codes = code.encode(code.poses(piece.frames))
        parts.append((trajectory, codes, piece.frames.contacts, np.arange(len(codes))[::-1]))
        yield Progress("Making examples", len(parts) / len(pieces))
    return FlowExamples(*(np.concatenate(column, dtype=np.float32) for column in zip(*parts, strict=True)))


def sample_captured_motion(library: MotionLibrary, left_out: Collection[str], most: int) -> list[Frames]:
    """Takes stretches from all over the captured clips, of about `most` frames at most, without banned frames."""
    stretches = []
    for clip in library.clips:
        if not clip.synthesized and clip.name not in left_out:
            for first, last in runs(clip.frames.label != BANNED):
                starts = range(first, last - LEAD - LENGTH + 1, LONGEST_STRETCH)
                stretches += [clip.frames[start : min(start + LONGEST_STRETCH, last)] for start in starts]
    return stretches[:: 1 + sum(map(len, stretches)) // most]


def make_likelihood_loss(network: MoGlowNetwork, travel: FlowExamples, captured: FlowExamples) -> Loss:
    """Makes the loss: the negative log likelihood of each pose, and a little of that of its contacts."""
    examples = concatenate_rows([travel, captured])
    travel_firsts, captured_firsts = travel.firsts(), len(travel.left) + captured.firsts()
    is_guided = (np.arange(SEQUENCES) < SEQUENCES - UNGUIDED)[:, None]

    def loss(weights: Weights, rng: np.random.Generator) -> Value:
        firsts = np.r_[rng.choice(travel_firsts, SEQUENCES - 1), rng.choice(captured_firsts)]
        rows = firsts + np.arange(LEAD + LENGTH)[:, None]
        made = rows[LEAD:]
        past = corrupt_past(examples.codes[rows[:-1]], network.spreads, is_guided, rng)
        state = STATE_NOISE * _normal(rng, SEQUENCES, STATE)
        expected = network.predict(weights, examples.trajectory[made - 1] * is_guided, past, state)
        codes = examples.codes[made] + GRAIN * _normal(rng, LENGTH, SEQUENCES, network.size)
        contacts = softplus(expected.contacts * (1 - 2 * examples.contacts[made]))
        return network.surprise(weights, codes, expected).mean() + CONTACT_WEIGHT * contacts.mean()

    return loss


def corrupt_past(codes: Array, spreads: Array, is_guided: Array, rng: np.random.Generator) -> PoseHistory:
    """Adds noise and dropout to (times + 1, n, size) codes. With an exact past, the flow ignores the trajectory."""
    times, count, size = codes.shape
    noise_level = rng.random((count, 1), np.float32) * is_guided
    turn = np.linspace(0, np.pi / 2, times, dtype=np.float32)[:, None, None]
    drift = np.cos(turn) * _normal(rng, count, size) + np.sin(turn) * _normal(rng, count, size)
    noise = spreads * (DRIFT * drift + SHAKE * _normal(rng, times, count, size))
    codes = codes + noise_level * (noise + SWELL * _normal(rng, count, 1) * codes)

    dropout = MOST_DROPOUT * rng.random((count, 1)) * (rng.random((count, 1)) > WHOLE_SHARE) * is_guided
    is_seen = rng.random((times, count, 1)) >= dropout
    is_seen[LEAD - 1] = True  # with nothing to go on, the first pose would only be noise in the gradient
    return PoseHistory.of(codes, is_seen, noise_level)


def _normal(rng: np.random.Generator, *shape: int) -> Array:
    return rng.standard_normal(shape, np.float32)
