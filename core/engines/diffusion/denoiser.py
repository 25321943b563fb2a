"""The transformer that predicts clean motion, its loss, and sampling from it."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ...arrays import Array, smooth
from ...body.parts import PIECES
from ...learn.attention import LayerNorm, TransformerBlock, WordAttention, batched_matmul, look_up, soft_norm
from ...learn.autodiff import Value, Weights, matmul
from ...learn.layers import Dense, Module
from ...learn.products import batched_product
from .pose_code import PartCode
from .windows import LONGEST, PATCH, PLACING, MaskedWindows, split_patches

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
RESIDUAL_SCALE = 0.8  # the usual size of what is noised: the code less its interpolation

# The loss is in metres, for a body of adult size.
SMALL_ERROR = 0.01
SMALL_MOVE = 0.002  # in a frame
VELOCITY_WEIGHT = 2.0
SLIDE_WEIGHT = 2.0
CODE_WEIGHT = 0.012
CONTACT_WEIGHT = 0.04


class DenoisedMotion(NamedTuple):
    codes: Value  # (n, frames, channels)
    contacts: Value  # (n, frames, legs), over a half where the foot is down


class _Conditioning(NamedTuple):
    """What the denoiser is given that is the same at every noise level."""

    base: Array  # (n, frames, channels): the interpolation of what is known
    free: Array  # (n, 1, channels): 0 for the pieces that are given
    release: Array  # (n, frames, frames): makes any curve smooth, and zero on the known frames
    inputs: Array  # (n, tokens, columns)


class Denoiser(Module):
    def __init__(self, code: PartCode, words: int) -> None:
        self.code = code
        self.embedding = Dense("embedding", 3 * len(code) + PLACING + len(PIECES) + 1, WIDTH)
        self.word_attention = WordAttention("words", WIDTH, words)
        self.blocks = [TransformerBlock(f"block{n}", WIDTH, HEADS, HIDDEN) for n in range(BLOCKS)]
        self.norm = LayerNorm("norm", WIDTH)
        self.output = Dense("output", WIDTH, PATCH * (len(code) + len(code.body.legs)))
        self.parts = [self.embedding, self.word_attention, self.norm, self.output, *self.blocks]

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        weights = super().init_weights(rng)
        for name in weights:
            if name.endswith(("mix.matrix", "narrow.matrix", "output.matrix")):
                weights[name] *= QUIET_START
        # Tokens know each other's places only by a bias for each distance. Heads begin by looking to either side.
        apart = np.arange(-FURTHEST, FURTHEST + 1)[:, None]
        bias = -np.abs(apart - np.array([-1, 1, -4, 4])) * np.array([1.5, 1.5, 0.3, 0.3])
        return weights | {f"{block.name}.distances": bias.astype(np.float32) for block in self.blocks}

    def loss(self, weights: Weights, windows: MaskedWindows, contacts: Array, rng: np.random.Generator) -> Value:
        """The denoising loss, at random noise levels, of windows whose codes are true on every frame."""
        conditioning, count = self._condition(windows), len(contacts)
        levels = (CLEANEST * rng.random(count) * (rng.random(count) > ONLY_NOISE)).astype(np.float32)
        clean = _residual(windows.codes, conditioning)
        noisy = _add_noise(clean, levels[:, None, None], rng.standard_normal(clean.shape, np.float32))
        predicted = self._predict(weights, conditioning, windows.word_mask, noisy, levels)
        errors = predicted.codes - windows.codes
        misses = matmul(errors, self.code.readout).reshape(*contacts.shape[:2], -1, 3)
        moves = soft_norm(misses[:, 1:] - misses[:, :-1], SMALL_MOVE)
        # A planted sole is truly still, so whatever its move misses by is sliding.
        planted = np.repeat(contacts[:, 1:], 2, axis=2)
        sliding = moves[:, :, : planted.shape[2]] * planted
        wrong = predicted.contacts - contacts
        return (
            soft_norm(misses, SMALL_ERROR).mean()
            + VELOCITY_WEIGHT * moves.mean()
            + SLIDE_WEIGHT * sliding.mean()
            + CODE_WEIGHT * soft_norm(errors, SMALL_ERROR).mean()
            + CONTACT_WEIGHT * (wrong * wrong).mean()
        )

    def sample(
        self,
        weights: Weights,
        windows: MaskedWindows,
        rng: np.random.Generator,
        variety: float = 1.0,
        guidance: float = 1.0,
        drafted: Array | None = None,
    ) -> DenoisedMotion:
        """Denoises windows. `variety` scales the noise, and `guidance` is the scale of classifier-free guidance.

        By `drafted`, which is (n, frames) from 0 to 1, each prediction is drawn towards the windows' own codes.
        """
        conditioning = self._condition(windows)
        clean, wordless = _residual(conditioning.base, conditioning), np.zeros_like(windows.word_mask)
        for level in LEVELS:
            noisy = _add_noise(clean, level, variety * rng.standard_normal(clean.shape, np.float32))
            levels = np.full(len(clean), level, np.float32)
            predicted = self._predict(weights, conditioning, windows.word_mask, noisy, levels)
            if guidance != 1 and level < LEVELS[-1]:  # the last step puts right what guidance overdid
                unconditional = self._predict(weights, conditioning, wordless, noisy, levels).codes
                predicted = predicted._replace(codes=unconditional + guidance * (predicted.codes - unconditional))
            if drafted is not None:
                pull = batched_product(conditioning.release, (windows.codes - predicted.codes) * drafted[..., None])
                predicted = predicted._replace(codes=predicted.codes + DRAFT_SHARE * pull)
            clean = _residual(predicted.codes, conditioning)
        return predicted

    def _condition(self, windows: MaskedWindows) -> _Conditioning:
        given = self.code.channels(windows.given)[:, None]
        base = np.where(given, windows.codes, batched_product(windows.interpolation, windows.codes))
        seamless = _smoothing(base.shape[1])
        release = seamless - batched_product(windows.interpolation, seamless)
        patches = split_patches(base)
        slopes = patches[:, :, -1] - patches[:, :, 0]
        timing = windows.timing_features(self.code.body.scale)
        inputs = np.concatenate([patches.mean(axis=2), 2 * slopes, timing], axis=-1)
        return _Conditioning(base, (~given).astype(np.float32), release, inputs)

    def _predict(
        self, weights: Weights, conditioning: _Conditioning, said: Array, noisy: Array, levels: Array
    ) -> DenoisedMotion:
        count, length, channels = conditioning.base.shape
        level = np.broadcast_to(2 * levels[:, None, None], (*noisy.shape[:2], 1))
        inputs = np.concatenate([conditioning.inputs, level * noisy * conditioning.free, level], -1, dtype=np.float32)
        tokens = self.word_attention(weights, self.embedding(weights, inputs), said)
        places = np.arange(length // PATCH)
        apart = places[:, None] - places + FURTHEST
        for block in self.blocks:
            tokens = block(weights, tokens, look_up(weights[f"{block.name}.distances"], apart).swapaxes(0, 2))
        frames = self.output(weights, self.norm(weights, tokens)).reshape(count, length, -1)
        codes = conditioning.base + batched_matmul(conditioning.release, frames[:, :, :channels]) * conditioning.free
        return DenoisedMotion(codes, frames[:, :, channels:] + 0.5)


def _residual(codes: Array, conditioning: _Conditioning) -> Array:
    """The codes less their interpolation, by token. Frames are so alike that noise for each would hide nothing."""
    return split_patches(codes - conditioning.base).mean(axis=2) / RESIDUAL_SCALE


def _add_noise(clean: Array, level: Array | float, noise: Array) -> Array:
    return level * clean + (1 - level**2) ** 0.5 * noise


@cache
def _smoothing(length: int) -> Array:
    return smooth(np.eye(length), SEAM_SMOOTHING, keep_slope=True).astype(np.float32)
