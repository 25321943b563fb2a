"""The transformer that predicts clean motion, its loss, and sampling from it."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Array, smooth
from ...body.parts import PIECES
from ...learn.attention import Block, LayerNorm, WordAttention, lengths, looked_up, products, stacked_matmul
from ...learn.layers import Dense
from ...learn.tape import Value, Weights, matmul
from .code import PartCode
from .windows import LONGEST, PATCH, PLACING, Windows, in_patches

WIDTH = 96
HEADS = 4
HIDDEN = 192
BLOCKS = 3
QUIET_START = 0.3  # times the usual first weights, for layers that add to the tokens or end the network
SEAM_SMOOTHING = 0.9  # frames, over which one patch runs into the next
FURTHEST = LONGEST // PATCH - 1  # tokens apart

# A level is the share of the signal in a noisy sample, from 0 for noise alone to 1.
LEVELS = (0.0, 0.3, 0.55, 0.8)  # that sampling goes through
DRAFT_SHARE = 0.75  # of the way from a prediction to a draft
CLEANEST = 0.9  # in training
ONLY_NOISE = 0.45  # the share of examples at level 0, where most is to be learned
DEPARTURE = 0.8  # the usual size of what is noised: the code less its interpolation

# The loss is in metres, for a body of adult size.
SMALL_ERROR = 0.01
SMALL_MOVE = 0.002  # in a frame
VELOCITY_WEIGHT = 2.0
SLIDE_WEIGHT = 2.0
CODE_WEIGHT = 0.012
CONTACT_WEIGHT = 0.04


class Prediction(NamedTuple):
    codes: Value  # (n, frames, channels)
    contacts: Value  # (n, frames, legs), over a half where the foot is down


class _Start(NamedTuple):
    """What is the same at every level."""

    base: Array  # (n, frames, channels): the interpolation of what is known
    free: Array  # (n, 1, channels): 0 for the pieces that are given
    release: Array  # (n, frames, frames): makes any curve smooth, and zero on the known frames
    inputs: Array  # (n, tokens, columns)


@dataclass(frozen=True, eq=False)
class Denoiser:
    code: PartCode
    words: int

    @cached_property
    def _embedding(self) -> Dense:
        return Dense("embedding", 3 * len(self.code) + PLACING + len(PIECES) + 1, WIDTH)

    @cached_property
    def _listening(self) -> WordAttention:
        return WordAttention("words", WIDTH, self.words)

    @cached_property
    def _blocks(self) -> list[Block]:
        return [Block(f"block{n}", WIDTH, HEADS, HIDDEN) for n in range(BLOCKS)]

    @cached_property
    def _ending(self) -> tuple[LayerNorm, Dense]:
        return LayerNorm("norm", WIDTH), Dense("output", WIDTH, PATCH * (len(self.code) + len(self.code.body.legs)))

    def initial(self, rng: np.random.Generator) -> dict[str, Array]:
        norm, output = self._ending
        weights = self._embedding.initial(rng) | self._listening.initial(rng) | norm.initial(rng) | output.initial(rng)
        for layer in self._blocks:
            weights |= layer.initial(rng)
        for name in weights:
            if name.endswith(("mix.matrix", "narrow.matrix", "output.matrix")):
                weights[name] *= QUIET_START
        # Tokens know each other's places only by a bias for each distance. Heads begin by looking to either side.
        apart = np.arange(-FURTHEST, FURTHEST + 1)[:, None]
        bias = -np.abs(apart - np.array([-1, 1, -4, 4])) * np.array([1.5, 1.5, 0.3, 0.3])
        return weights | {f"{block.name}.distances": bias.astype(np.float32) for block in self._blocks}

    def loss(self, weights: Weights, windows: Windows, contacts: Array, rng: np.random.Generator) -> Value:
        """Of windows whose codes are true on every frame."""
        start, count = self._start(windows), len(contacts)
        levels = (CLEANEST * rng.random(count) * (rng.random(count) > ONLY_NOISE)).astype(np.float32)
        clean = _departure(windows.codes, start)
        noisy = _noised(clean, levels[:, None, None], rng.standard_normal(clean.shape, np.float32))
        predicted = self._predicted(weights, start, windows.said, noisy, levels)
        errors = predicted.codes - windows.codes
        misses = matmul(errors, self.code.readout).reshape(*contacts.shape[:2], -1, 3)
        moves = lengths(misses[:, 1:] - misses[:, :-1], SMALL_MOVE)
        # A planted sole is truly still, so whatever its move misses by is sliding.
        planted = np.repeat(contacts[:, 1:], 2, axis=2)
        sliding = moves[:, :, : planted.shape[2]] * planted
        wrong = predicted.contacts - contacts
        return (
            lengths(misses, SMALL_ERROR).mean()
            + VELOCITY_WEIGHT * moves.mean()
            + SLIDE_WEIGHT * sliding.mean()
            + CODE_WEIGHT * lengths(errors, SMALL_ERROR).mean()
            + CONTACT_WEIGHT * (wrong * wrong).mean()
        )

    def sampled(
        self,
        weights: Weights,
        windows: Windows,
        rng: np.random.Generator,
        variety: float = 1.0,
        guidance: float = 1.0,
        drafted: Array | None = None,
    ) -> Prediction:
        """`variety` scales the noise. `guidance` goes that many times from the wordless prediction to the worded.

        By `drafted`, which is (n, frames) from 0 to 1, each prediction is drawn towards the windows' own codes.
        """
        start = self._start(windows)
        clean = _departure(start.base, start)
        for level in LEVELS:
            noisy = _noised(clean, level, variety * rng.standard_normal(clean.shape, np.float32))
            levels = np.full(len(clean), level, np.float32)
            predicted = self._predicted(weights, start, windows.said, noisy, levels)
            if guidance != 1 and level < LEVELS[-1]:  # the last step puts right what guidance overdid
                wordless = self._predicted(weights, start, np.zeros_like(windows.said), noisy, levels).codes
                predicted = predicted._replace(codes=wordless + guidance * (predicted.codes - wordless))
            if drafted is not None:
                pull = products(start.release, (windows.codes - predicted.codes) * drafted[..., None])
                predicted = predicted._replace(codes=predicted.codes + DRAFT_SHARE * pull)
            clean = _departure(predicted.codes, start)
        return predicted

    def _start(self, windows: Windows) -> _Start:
        given = self.code.channels(windows.given)[:, None]
        base = np.where(given, windows.codes, products(windows.spreading, windows.codes))
        seamless = _smoothing(base.shape[1])
        release = seamless - products(windows.spreading, seamless)
        patches = in_patches(base)
        slopes = patches[:, :, -1] - patches[:, :, 0]
        inputs = np.concatenate([patches.mean(axis=2), 2 * slopes, windows.placing(self.code.body.scale)], axis=-1)
        return _Start(base, (~given).astype(np.float32), release, inputs)

    def _predicted(self, weights: Weights, start: _Start, said: Array, noisy: Array, levels: Array) -> Prediction:
        count, length, channels = start.base.shape
        level = np.broadcast_to(levels[:, None, None], (*noisy.shape[:2], 1))
        inputs = np.concatenate([start.inputs, 2 * level * noisy * start.free, 2 * level], axis=-1, dtype=np.float32)
        tokens = self._listening(weights, self._embedding(weights, inputs), said)
        places = np.arange(length // PATCH)
        apart = places[:, None] - places + FURTHEST
        for block in self._blocks:
            tokens = block(weights, tokens, looked_up(weights[f"{block.name}.distances"], apart).swapaxes(0, 2))
        norm, output = self._ending
        frames = output(weights, norm(weights, tokens)).reshape(count, length, -1)
        codes = start.base + stacked_matmul(start.release, frames[:, :, :channels]) * start.free
        return Prediction(codes, frames[:, :, channels:] + 0.5)


def _departure(codes: Array, start: _Start) -> Array:
    """(n, tokens, channels). Neighbouring frames are so alike that noise of their own would hide nothing."""
    return in_patches(codes - start.base).mean(axis=2) / DEPARTURE


def _noised(clean: Array, level: Array | float, noise: Array) -> Array:
    return level * clean + (1 - level**2) ** 0.5 * noise


@cache
def _smoothing(length: int) -> Array:
    return smooth(np.eye(length), SEAM_SMOOTHING, keep_slope=True).astype(np.float32)
