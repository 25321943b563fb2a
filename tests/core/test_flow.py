"""The mathematics of MoGlow: its gradients, its inverse, its determinant and its dropout."""

import numpy as np
import pytest
from stridepath.core.engines.moglow import examples
from stridepath.core.engines.moglow.network import STATE, MoGlowNetwork, PoseHistory
from stridepath.core.engines.moglow.rollout import SmoothNoise
from stridepath.core.learn import autodiff
from stridepath.core.learn.recurrent import run_gru

OPERATIONS = {
    "exp": (autodiff.exp, (3, 4)),
    "log": (lambda a: autodiff.log(a * a + 0.1), (3, 4)),
    "sigmoid": (autodiff.sigmoid, (3, 4)),
    "softplus": (autodiff.softplus, (3, 4)),
    "concatenate": (lambda a, b: autodiff.concatenate(a, np.ones((2, 3, 1)), b, a), (2, 3, 2), (2, 3, 4)),
    "run_gru": (lambda drives, loop: run_gru(drives, loop, np.linspace(-1, 1, 6).reshape(2, 3)), (5, 2, 9), (3, 9)),
}


def shaken(network, rng):
    """In double precision, and with no step left near the identity."""
    return {name: array + 0.06 * rng.normal(size=array.shape) for name, array in network.init_weights(rng).items()}


def situation(size, seed):
    """A network, its weights, and what it expects of one frame."""
    rng = np.random.default_rng(seed)
    network = MoGlowNetwork(np.geomspace(0.6, 0.02, size), 2, 2)
    weights = shaken(network, rng)
    past = PoseHistory.of(rng.normal(size=(2, 1, size)) * network.spreads, np.ones((2, 1, 1), bool), 0.3)
    trajectory = rng.normal(size=(1, 1, len(network.trajectory_scales)))
    return network, weights, network.predict(weights, trajectory, past, np.zeros((1, STATE))), rng


@pytest.mark.parametrize("name", OPERATIONS)
def test_each_gradient_agrees_with_finite_differences(name):
    operation, *shapes = OPERATIONS[name]
    rng = np.random.default_rng(0)
    weights = {str(n): rng.normal(size=shape) for n, shape in enumerate(shapes)}
    mix = rng.normal(size=operation(*weights.values()).shape)

    def loss_of(given):
        return (operation(*given.values()) * mix).sum()

    _, found = autodiff.value_and_gradients(loss_of, weights)
    for key, array in weights.items():
        nudges = 1e-6 * np.eye(array.size).reshape(-1, *array.shape)
        rises = [loss_of(weights | {key: array + nudge}) - loss_of(weights | {key: array - nudge}) for nudge in nudges]
        assert found[key] == pytest.approx(np.reshape(rises, array.shape) / 2e-6, abs=1e-6)


def test_the_whole_loss_has_the_gradient_that_finite_differences_give(monkeypatch):
    monkeypatch.setattr(examples, "LENGTH", 4)
    network, weights, _, rng = situation(5, 0)
    trajectory, codes = (
        rng.normal(size=(20, len(network.trajectory_scales))),
        rng.normal(size=(20, 5)) * network.spreads,
    )
    rows = examples.FlowExamples(trajectory, codes, rng.integers(2, size=(20, 2)), np.arange(20)[::-1])
    loss = examples.make_likelihood_loss(network, rows, rows)

    def loss_of(given):
        return loss(given, np.random.default_rng(1))

    _, found = autodiff.value_and_gradients(loss_of, weights)
    for name, array in weights.items():
        nudge = 1e-6 * rng.normal(size=array.shape)
        rise = loss_of(weights | {name: array + nudge}) - loss_of(weights | {name: array - nudge})
        assert 2 * (found[name] * nudge).sum() == pytest.approx(rise, rel=1e-4, abs=1e-13), name


@pytest.mark.parametrize("size", [2, 7, 48])
def test_the_flow_inverts_both_ways(size):
    network, weights, expected, rng = situation(size, size)
    inverse = [step.make_inverse(weights) for step in network.flow]
    for noise in rng.normal(size=(5, 1, size)):
        codes = network.from_noise(inverse, noise, expected)
        assert network.to_noise(weights, codes, expected)[0][0] == pytest.approx(noise, abs=1e-8)
        codes = noise * network.spreads
        drawn_from = network.to_noise(weights, codes, expected)[0][0]
        assert network.from_noise(inverse, drawn_from, expected) == pytest.approx(codes, abs=1e-8)


@pytest.mark.parametrize("size", [2, 7, 48])
def test_the_log_determinant_is_that_of_a_numerical_jacobian(size):
    network, weights, expected, rng = situation(size, size)
    codes = expected.centres + rng.normal(size=(1, 1, size)) * network.spreads

    def noise_at(place):
        return network.to_noise(weights, place, expected)[0].ravel()

    jacobian = np.array([noise_at(codes + nudge) - noise_at(codes - nudge) for nudge in 1e-7 * np.eye(size)]) / 2e-7
    assert np.count_nonzero(np.abs(jacobian) > 1e-6) > 0.9 * size**2
    log_determinant = network.to_noise(weights, codes, expected)[1].item()
    assert log_determinant == pytest.approx(np.linalg.slogdet(jacobian)[1], abs=1e-5)


def test_the_likelihood_is_a_density():
    network, weights, expected, _ = situation(2, 0)
    reach = np.linspace(-16, 16, 101)
    cell = np.exp(expected.log_widths).prod() * (reach[1] - reach[0]) ** 2
    codes = expected.centres + np.exp(expected.log_widths) * np.stack(np.meshgrid(reach, reach), axis=-1)
    everywhere = expected._replace(context=np.tile(expected.context, (101, 101, 1)))
    in_grains = np.exp(-2 * network.surprise(weights, codes, everywhere))
    assert in_grains.sum() * cell / examples.GRAIN**2 == pytest.approx(1, abs=1e-3)


def test_dropout_blanks_whole_poses_and_spares_unguided_sequences():
    rng = np.random.default_rng(0)
    codes, is_guided = 1 + rng.random((20, 400, 6)), np.arange(400)[:, None] < 300
    past = examples.corrupt_past(codes, np.full(6, 0.1), is_guided, rng)
    assert ((past.codes != 0) == past.seen[..., :1]).all() and ((past.changes != 0) == past.seen[..., 1:]).all()
    assert (past.seen[1:, :, 1] == past.seen[1:, :, 0] * past.seen[:-1, :, 0]).all()
    kept = past.seen[:, :300, 0].mean(axis=0)
    assert kept.min() < 0.2 and kept.max() == 1
    assert (past.codes[:, 300:] == codes[1:, 300:]).all() and not past.noise_level[:, 300:].any()


def test_the_noise_has_a_spread_of_one_and_changes_slowly():
    noise = SmoothNoise(48, np.random.default_rng(0))
    drawn = np.concatenate([noise.draw() for _ in range(600)])[50:]
    assert drawn.std() == pytest.approx(1, abs=0.08)
    assert np.diff(drawn, axis=0).std() < 0.2
