"""The transformer's operations and layers, against finite differences."""

import numpy as np
import pytest
from stridepath.core.learn import attention, products
from stridepath.core.learn.attention import MASKED, LayerNorm, TransformerBlock, WordAttention
from stridepath.core.learn.autodiff import value_and_gradients

RNG = np.random.default_rng(0)
SAID = np.array([[[1, 0, 1], [0, 0, 0], [0, 1, 0]]] * 2, bool)
CASES = {
    "batched_matmul": (None, lambda w: attention.batched_matmul(w["x"], w["y"].swapaxes(1, 2))),
    "one matrix for a stack": (None, lambda w: attention.batched_matmul(w["x"], w["y"][0].swapaxes(0, 1))),
    "standardise": (None, lambda w: attention.standardise(w["x"])),
    "silu": (None, lambda w: attention.silu(w["x"])),
    "soft_norm": (None, lambda w: attention.soft_norm(w["x"], 0.3)),
    "look_up": (None, lambda w: attention.look_up(w["x"], np.array([[0, 1], [1, 1]]))),
    "layer norm": (norm := LayerNorm("n", 4), lambda w: norm(w, w["x"])),
    "norms first": (before := TransformerBlock("b", 4, 2, 6), lambda w: before(w, w["x"], w["y"][0, :, :3])),
    "norms after": (
        after := TransformerBlock("b", 4, 2, 6, norms_first=False),
        lambda w: after(w, w["x"], w["y"][0, :, :3]),
    ),
    "words": (words := WordAttention("w", 4, 3), lambda w: words(w, w["x"], SAID)),
}


@pytest.mark.parametrize("blas", [True, False])
@pytest.mark.parametrize("case", CASES)
def test_gradients_match_finite_differences(case, blas, monkeypatch):
    monkeypatch.setattr(products, "has_tuned_blas", lambda: blas)
    layer, forward = CASES[case]
    rng = np.random.default_rng(1)
    shapes = {"x": (2, 3, 4), "y": (2, 3, 4)} | {
        k: v.shape for k, v in (layer.init_weights(rng) if layer else {}).items()
    }
    weights = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    mix = rng.normal(size=forward(weights).shape)
    _, found = value_and_gradients(lambda w: (forward(w) * mix).sum(), weights)
    for name, array in weights.items():
        nudge = 1e-6 * rng.normal(size=array.shape)
        higher, lower = ((forward(weights | {name: array + sign * nudge}) * mix).sum() for sign in (1, -1))
        assert (found.get(name, 0) * nudge).sum() == pytest.approx((higher - lower) / 2, rel=1e-4, abs=1e-11), name


def test_a_masked_key_has_no_say():
    block, tokens = TransformerBlock("b", 4, 2, 6), RNG.normal(size=(1, 3, 4))
    weights, bias = block.init_weights(RNG), np.array([0, 0, MASKED])
    assert np.allclose(block(weights, tokens, bias)[:, :2], block(weights, tokens[:, :2], 0))
    assert not np.allclose(block(weights, tokens, 0)[:, :2], block(weights, tokens[:, :2], 0))


def test_a_token_hears_only_its_own_words():
    tokens = RNG.normal(size=(2, 3, 4))
    weights = words.init_weights(RNG)
    heard = words(weights, tokens, SAID) - tokens
    assert np.allclose(heard[:, 1], 0) and np.allclose(heard[:, 2], weights["w.values"][1])
