import struct
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from learning import GUESSING, Guessing, trained
from making import follow, library_from, pack, sample_library, samples, stooped
from stridepath.core.engines.contract import NoSettings, Store
from stridepath.core.errors import StridepathError
from stridepath.core.learn import autodiff, products
from stridepath.core.learn.adamw import AdamW
from stridepath.core.learn.clips import choose_held_out_clips, find_changed_clips, fingerprint_clips
from stridepath.core.learn.layers import Convolution, MixtureOfExperts
from stridepath.core.learn.run import SIGNATURE, TrainingRun
from stridepath.core.work import run

OPERATIONS = {
    "add": (lambda a, b: a + b, (3, 4), (4,)),
    "add to an array": (lambda a: np.ones((2, 3, 4)) + a, (3, 1)),
    "subtract": (lambda a, b: a - b, (3, 1), (1, 4)),
    "subtract from an array": (lambda a: np.ones((3, 4)) - a, (4,)),
    "multiply": (lambda a, b: 2 * a * b, (2, 3, 4), (3, 1)),
    "use twice": (lambda a: (a * a + a) * a, (5,)),
    "power": (lambda a: (a**2 + 1) ** -0.5, (3, 4)),
    "slice": (lambda a: a[1:, None, ::2], (3, 4)),
    "pick": (lambda a: a[:, [2, 0]], (3, 4)),
    "reshape": (lambda a: a.reshape(-1, 6), (3, 4)),
    "swap axes": (lambda a: a.swapaxes(0, 2), (2, 3, 4)),
    "sum": (lambda a: a.sum(axis=1), (2, 3, 4)),
    "mean": (lambda a: a.mean(axis=-1, keepdims=True) + a.mean(), (2, 3, 4)),
    "matmul": (autodiff.matmul, (2, 3, 4), (4, 5)),
    "blend": (autodiff.blend, (2, 3, 4), (2, 3)),
    "convolve": (autodiff.convolve, (2, 6, 3), (5, 3, 2)),
    "elu": (autodiff.elu, (4, 5)),
    "sin": (autodiff.sin, (4, 5)),
    "softmax": (autodiff.softmax, (4, 5)),
}


@pytest.fixture(params=[True, False], ids=["blas", "einsum"])
def either_product(request, monkeypatch):
    monkeypatch.setattr(products, "has_tuned_blas", lambda: request.param)


@pytest.mark.parametrize("name", OPERATIONS)
def test_each_gradient_agrees_with_finite_differences(name, either_product):
    operation, *shapes = OPERATIONS[name]
    rng = np.random.default_rng(0)
    weights = {str(n): rng.normal(size=shape) for n, shape in enumerate(shapes)}
    untraced = operation(*weights.values())
    assert type(untraced) is np.ndarray
    mix = rng.normal(size=untraced.shape)

    def loss_of(given):
        return (operation(*given.values()) * mix).sum()

    loss, found = autodiff.value_and_gradients(loss_of, weights)
    assert loss == pytest.approx(loss_of(weights))
    for key, array in weights.items():
        nudges = 1e-6 * np.eye(array.size).reshape(-1, *array.shape)
        rises = [loss_of(weights | {key: array + nudge}) - loss_of(weights | {key: array - nudge}) for nudge in nudges]
        assert found[key] == pytest.approx(np.reshape(rises, array.shape) / 2e-6, abs=1e-6)


def test_products_are_right_in_any_shape_and_layout(either_product):
    rng = np.random.default_rng(0)
    for n, k, m in rng.integers(1, 40, (30, 3)):
        a, b = rng.normal(size=(k, n)).astype("f4").T, rng.normal(size=(k, 2 * m)).astype("f4")[:, ::2]
        assert products.product(a, b).dtype == np.float32
        assert products.product(a, b) == pytest.approx((a[:, :, None] * b).sum(axis=1), abs=1e-4)


def test_blending_the_outputs_of_experts_is_blending_their_weights():
    rng, layer = np.random.default_rng(0), MixtureOfExperts("layer", 5, 3, 4)
    weights, values, shares = layer.init_weights(rng), rng.normal(size=(6, 5)), rng.random((6, 4))
    matrices = np.einsum("ieo,ne->nio", weights["layer.matrix"].reshape(5, 4, 3), shares)
    assert layer(weights, values, shares) == pytest.approx(np.einsum("ni,nio->no", values, matrices))


def test_a_convolution_is_a_correlation_along_time():
    rng, layer = np.random.default_rng(0), Convolution("layer", 1, 1, 5)
    weights, signal = layer.init_weights(rng), rng.normal(size=9)
    expected = np.correlate(signal, weights["layer.kernel"].ravel(), "same")
    assert layer(weights, signal[None, :, None]).ravel() == pytest.approx(expected)


def test_adamw_finds_a_minimum_whatever_the_scale_of_each_weight():
    weights, moments, steepness = {"x": np.zeros(3, "f4")}, {}, np.array([1e-3, 1, 1e2])
    for step in range(400):
        _, found = autodiff.value_and_gradients(lambda given: ((given["x"] - 1) ** 2 * steepness).sum(), weights)
        AdamW(0.05, decay=0).update(weights, moments, found, step, 400)
    assert weights["x"] == pytest.approx(1, abs=0.01)


def test_a_run_learns_and_scores_itself_on_clips_that_it_never_saw():
    finished = trained(GUESSING, sample_library())
    assert finished.facts["held_out"] and finished.finished and not finished.moments
    assert finished.step == finished.steps == 80
    assert np.mean(finished.losses[-5:]) < finished.losses[40] / 3
    assert 0 < finished.score < finished.losses[40] / 3


def test_a_run_that_is_saved_and_resumed_at_any_point_ends_with_the_same_weights():
    library = sample_library()
    whole = trained(GUESSING, library, steps=6).to_bytes()
    begun = replace(run(GUESSING.begin(library)), stages=dict.fromkeys(Guessing.stages, 6)).to_bytes()
    for slices in (1, 5, 6, 10, 26, 29, 40):
        stopped = TrainingRun.from_bytes(begun)
        list(islice(GUESSING.advance(library, stopped), slices))
        assert not stopped.finished
        resumed = TrainingRun.from_bytes(stopped.to_bytes())
        run(GUESSING.advance(library, resumed))
        assert resumed.to_bytes() == whole
    assert trained(GUESSING, library, steps=6, seed=1).to_bytes() != whole


def test_a_finished_run_is_stored_whole():
    finished = trained(GUESSING, sample_library(), steps=3)
    loaded = TrainingRun.from_bytes(finished.to_bytes())
    assert all(np.array_equal(array, loaded.weights[name]) for name, array in finished.weights.items())
    assert vars(replace(loaded, weights={})) == vars(replace(finished, weights={}))


def test_effort_sets_the_steps_and_the_library_does_not():
    for library in (sample_library(), pack()):
        assert [run(GUESSING.begin(library, effort)).steps for effort in ("quick", "normal", "thorough")] == [
            20,
            80,
            320,
        ]
    with pytest.raises(StridepathError, match="quick, normal, thorough, not 'hard'"):
        run(GUESSING.begin(pack(), "hard"))


def test_a_file_with_any_byte_changed_or_missing_is_refused():
    data = TrainingRun("guessing", "quick", 0, {}, {}, {"a": 1}, {}, {"b": np.ones(3, "f2")}).to_bytes()
    for n in range(len(data)):
        for damaged in (data[:n], data[:n] + bytes([data[n] ^ 1]) + data[n + 1 :]):
            with pytest.raises(StridepathError, match=r"[Tt]rain again"):
                TrainingRun.from_bytes(damaged)


def test_a_later_format_is_named():
    with pytest.raises(StridepathError, match="format 99, from a later Stridepath"):
        TrainingRun.from_bytes(SIGNATURE + struct.pack("<I", 99))


def test_divergence_is_an_error_and_gives_no_model():
    engine, library = replace(GUESSING, method=Guessing(rate=1e4)), pack()
    begun = run(engine.begin(library))
    with pytest.raises(StridepathError, match="diverged at step"):
        run(engine.advance(library, begun))
    with pytest.raises(StridepathError, match="has not finished"):
        run(engine.model(library, begun))


def test_a_library_too_small_to_learn_from_is_refused():
    with pytest.raises(StridepathError, match=r"has 1\.\d s of motion.* at least 2 s"):
        run(GUESSING.begin(library_from({"walk": samples()["walk"].motion[:50]})))


def test_no_clip_is_held_out_that_alone_has_a_gait():
    assert choose_held_out_clips(pack(), np.random.default_rng(0)) == []
    assert trained(GUESSING, pack(), steps=2).score is None


def test_changed_clips_are_named_and_stop_a_run_but_not_a_model():
    walk, idle = samples()["walk"].motion, samples()["idle"].motion
    before, after = library_from({"a": walk, "b": walk, "c": idle}), library_from({"a": stooped(walk, 1), "b": walk})
    assert find_changed_clips(fingerprint_clips(before), after) == ["a", "c"]
    rounded = replace(before, points=np.nextafter(before.points, np.float32(9)))
    assert find_changed_clips(fingerprint_clips(before), rounded) == []
    with pytest.raises(StridepathError, match="clips have changed: a, c"):
        run(GUESSING.advance(after, run(GUESSING.begin(before))))
    finished = trained(GUESSING, before, steps=2)
    assert len(follow(after, [0, 4], model=run(GUESSING.model(after, finished))).motion) > 60
    finished.facts["skeleton"]["legs"] = 4
    with pytest.raises(StridepathError, match="another skeleton"):
        run(GUESSING.model(after, finished))


def test_preparing_trains_from_nothing():
    stages = set()
    run(GUESSING.prepare(pack(), NoSettings(), Store()), lambda progress: stages.add(progress.stage))
    assert stages >= set(Guessing.stages)
