"""The periodic autoencoder of DeepPhase (Starke, Mason and Komura 2022), which finds rhythms with no contacts.

It must rebuild two seconds of the joints' velocities from a few sinusoids. Their phases are the motion's.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Array, derivative, interpolate, norm, principal_axes, smooth
from ..bulk import batches
from ..clips.corpus import Corpus
from ..clips.frames import RATE
from ..clips.labels import BANNED
from ..work import Progress, Work, as_stage, ready
from .adamw import AdamW
from .autodiff import Value, Weights, elu, matmul, sin
from .layers import Convolution, Module
from .products import product
from .run import TrainingRun
from .training import Objective, train

STAGE = "Finding rhythms"
AXES = "rhythm.axes"  # among a run's tables
STEPS = 2400
SAMPLES = 31  # in a window
SPACING = 2  # frames between them
COMPONENTS = 16
MIDDLE = 8
CHANNELS = 4
BATCH = 32
OPTIMISER = AdamW(4e-3)
TEMPOS = (0.75, 1.2)  # at which windows are shown to it, since it will see warped copies
AXES_FRAMES = 20_000  # at most, from which the components are found
FRAMES_PER_SLICE = 256
CALM = 0.6  # m/s of all landmarks together, for a body of adult size: a window with less counts as having that
STILL = 0.5  # likewise, below which phases fade out
TINY = 1e-6

_TIMES = ((np.arange(SAMPLES) - SAMPLES // 2) * SPACING / RATE).astype(np.float32)
_FREQUENCIES = (np.arange(1, SAMPLES // 2 + 1) * RATE / (SAMPLES * SPACING)).astype(np.float32)
_WAVES = np.exp(2j * np.pi * _TIMES[:, None] * _FREQUENCIES) * 2 / SAMPLES
_FOURIER = _WAVES.astype(np.complex64).view(np.float32)  # (samples, a cosine and a sine for each frequency)
_ENCODER = (
    Convolution("rhythm.in", COMPONENTS, MIDDLE, SAMPLES),
    Convolution("rhythm.latent", MIDDLE, CHANNELS, SAMPLES),
)
_DECODER = Convolution("rhythm.wave", CHANNELS, MIDDLE, SAMPLES), Convolution("rhythm.out", MIDDLE, COMPONENTS, SAMPLES)
_PHASE = "rhythm.phase"


class _Sinusoids(NamedTuple):
    """The latent sinusoids. Each field is (windows, channels, 1), but `direction` has the phase's cosine and sine."""

    direction: Value
    frequency: Value
    amplitude: Value
    offset: Value


@dataclass(frozen=True, eq=False)
class PeriodicAutoencoder(Module):
    axes: Array  # (3 * landmarks, COMPONENTS): how the landmarks mostly move, per metre of an adult
    parts = _ENCODER + _DECODER

    @staticmethod
    def fit(corpus: Corpus) -> "PeriodicAutoencoder":
        frames = np.flatnonzero(corpus.frames_left > 0)
        frames = frames[:: 1 + len(frames) // AXES_FRAMES]
        moves = (corpus.points[frames + 1] - corpus.points[frames]).reshape(len(frames), -1)
        return PeriodicAutoencoder((principal_axes(moves, COMPONENTS).T / corpus.body.scale).astype(np.float32))

    @staticmethod
    def of(run: TrainingRun) -> "PeriodicAutoencoder":
        return PeriodicAutoencoder(run.tables[AXES])

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        weights = super().init_weights(rng)
        return {**weights, _PHASE: (rng.standard_normal((CHANNELS, SAMPLES, 2)) / SAMPLES).astype(np.float32)}

    def make_objective(self, corpus: Corpus, held_out: Collection[str]) -> Objective:
        """The reconstruction loss on every captured frame that is not banned, whatever it shows."""
        signals = self._signals(corpus.points)
        usable = ~corpus.synthesized & (corpus.frames.label != BANNED)
        held = np.array([clip.name in held_out for clip in corpus.clips])[corpus.clip_of]

        def loss(frames: Array, weights: Weights, rng: np.random.Generator) -> Value:
            middles = frames[rng.integers(len(frames), size=BATCH)]
            clips = corpus.clip_of[middles, None]
            tempos = rng.uniform(*TEMPOS, (BATCH, 1))
            windows = _sample_windows(signals, middles, tempos, corpus.bounds[clips], corpus.bounds[clips + 1] - 1)
            errors = (_decode(weights, _encode(weights, windows)) - windows) ** 2
            return errors.sum(axis=2).mean()

        seen, unseen = np.flatnonzero(usable & ~held), np.flatnonzero(usable & held)
        return Objective(OPTIMISER, partial(loss, seen), partial(loss, unseen) if len(unseen) else None)

    def phases(self, weights: Weights, points: Array) -> Work[Array]:
        """Finds the phases of one clip's (frames, landmarks, 3) points, in the root's space.

        They are (frames, CHANNELS) and complex, with a length of about 1 in a channel that is in use.
        """
        signals, frames = self._signals(points), np.arange(len(points))
        phases = []
        for batch in batches(len(frames), FRAMES_PER_SLICE):
            found = _encode(weights, _sample_windows(signals, frames[batch], 1.0, 0, len(frames) - 1))
            amplitudes = found.amplitude[..., 0]
            shares = amplitudes * np.sqrt(CHANNELS) / norm(amplitudes)[:, None]
            phases.append(shares * (found.direction[..., 0] + 1j * found.direction[..., 1]))
            yield Progress(STAGE, batch.start / len(frames))
        return np.concatenate(phases) * _activity(signals)[:, None]

    def _signals(self, points: Array) -> Array:
        return product(points.reshape(len(points), -1), self.axes)


def train_autoencoder(corpus: Corpus, steps: int) -> Work[TrainingRun]:
    """Trains a run of the autoencoder with no controller after it, on every clip."""
    autoencoder = PeriodicAutoencoder.fit(corpus)
    weights = autoencoder.init_weights(np.random.default_rng(0))
    run = TrainingRun("matching", "normal", 0, {}, {STAGE: steps}, {}, {AXES: autoencoder.axes}, weights)
    yield from train(run, lambda _: ready(autoencoder.make_objective(corpus, ())))
    return run


def learn_phases(corpus: Corpus) -> Work[Array]:
    """Trains an autoencoder, and returns its (frames, CHANNELS) complex phases for the whole corpus."""
    run = yield from train_autoencoder(corpus, STEPS)
    phases = np.zeros((len(corpus), CHANNELS), np.complex64)
    for first, last in pairwise(corpus.bounds):
        finding = PeriodicAutoencoder.of(run).phases(run.weights, corpus.points[first:last])
        phases[first:last] = yield from as_stage(finding, "Marking phases", first / len(corpus))
    return phases


def _activity(signals: Array) -> Array:
    """How much the body moves on each frame: 0 in a stand, and 1 in any plain movement."""
    speeds = norm(derivative(signals, RATE))
    return np.tanh(smooth(speeds, SAMPLES * SPACING / 8) / STILL)


def _sample_windows(
    signals: Array, middles: Array, tempos: Array | float, first: Array | int, last: Array | int
) -> Array:
    """Samples (windows, SAMPLES, COMPONENTS) velocities, centred and scaled so that a slow style counts as a run."""
    offsets = (np.arange(SAMPLES + 1) - SAMPLES / 2) * SPACING
    velocities = np.diff(interpolate(signals, np.clip(middles[:, None] + offsets * tempos, first, last)), axis=1)
    velocities = (velocities - velocities.mean(axis=1, keepdims=True)) * RATE / SPACING
    energy = np.square(velocities).sum(axis=2, keepdims=True).mean(axis=1, keepdims=True)
    return (velocities / np.sqrt(energy + CALM**2)).astype(np.float32)


def _encode(weights: Weights, windows: Array) -> _Sinusoids:
    curves = _ENCODER[1](weights, elu(_ENCODER[0](weights, windows))).swapaxes(1, 2)
    power = (matmul(curves, _FOURIER) ** 2).reshape(len(windows), CHANNELS, -1, 2).sum(axis=3)
    total = power.sum(axis=2, keepdims=True) + TINY
    frequency = (power * _FREQUENCIES).sum(axis=2, keepdims=True) * total**-1.0
    pointer = (curves[..., None] * weights[_PHASE]).sum(axis=2)
    direction = pointer * ((pointer**2).sum(axis=2, keepdims=True) + TINY) ** -0.5
    return _Sinusoids(direction, frequency, total**0.5, curves.mean(axis=2, keepdims=True))


def _decode(weights: Weights, found: _Sinusoids) -> Value:
    """Rebuilds windows from sinusoids. The sum of angles is written out, to keep gradients out of an arctangent."""
    angles = found.frequency * (2 * np.pi * _TIMES)
    waves = sin(angles) * found.direction[..., :1] + sin(angles + np.pi / 2) * found.direction[..., 1:]
    curves = (waves * found.amplitude + found.offset).swapaxes(1, 2)
    return _DECODER[1](weights, elu(_DECODER[0](weights, curves)))
