"""The periodic autoencoder by itself."""

import tarfile

import numpy as np
import pytest
from making import BODY, follow, pack, real_library, sample_library, slide
from stridepath.core.engines.contract import Store
from stridepath.core.engines.matching.engine import MATCHING
from stridepath.core.engines.matching.features import FeatureWeights
from stridepath.core.learn import autodiff, periodic, summary
from stridepath.core.library.pictures import SIZE
from stridepath.core.work import run

pytestmark = pytest.mark.lengthy

JUMPING_JACKS, MOPPING = "14_06", "14_13"


def strokes(signal):
    """The frames on which a hand passes the middle of its way, in one direction."""
    middle = signal - np.convolve(np.pad(signal, 25, "reflect"), np.ones(51) / 51, "valid")
    return np.flatnonzero((middle[:-1] < 0) & (middle[1:] >= 0))


def test_it_finds_the_rhythm_of_jumping_jacks_and_of_mopping(mocap, tmp_path):
    with tarfile.open(mocap / "cmu_more.tar.xz") as archive:
        for member in archive:
            if member.name in (f"cmu_more/{JUMPING_JACKS}.bvh", f"cmu_more/{MOPPING}.bvh"):
                (tmp_path / member.name.split("/")[1]).write_bytes(archive.extractfile(member).read())
    library = real_library(*sorted(tmp_path.iterdir()))
    trained = run(periodic.train_autoencoder(library, 600))
    hand = library.body.landmarks.index(library.body.roles["hand.R"])
    for clip, frames, axis, fewest in ((JUMPING_JACKS, slice(10, 110), 2, 3), (MOPPING, slice(50, 780), 1, 25)):
        points = library.points[library.clip(clip)]
        phases = run(periodic.PeriodicAutoencoder.of(trained).phases(trained.weights, points))[frames]
        beats = strokes(points[frames, hand, axis])
        cycles = np.diff(np.unwrap(np.angle(phases), axis=0)[beats], axis=0) / (2 * np.pi)
        in_time = (np.abs(cycles - 1).max(axis=0) < 0.2) & (np.abs(phases).mean(axis=0) > 0.5)
        assert len(beats) >= fewest and in_time.any(), clip


def test_its_gradients_agree_with_finite_differences():
    rng, autoencoder = np.random.default_rng(0), periodic.PeriodicAutoencoder.fit(pack())
    weights = {name: array.astype(float) for name, array in autoencoder.init_weights(rng).items()}
    lesson = autoencoder.make_objective(pack(), ())

    def loss_of(given):
        return lesson.loss(given, np.random.default_rng(1))

    _, found = autodiff.value_and_gradients(loss_of, weights)
    for name, array in weights.items():
        nudge = 1e-7 * rng.normal(size=array.shape)
        rise = loss_of(weights | {name: array + nudge}) - loss_of(weights | {name: array - nudge})
        assert rise / 2 == pytest.approx((found[name] * nudge).sum(), rel=1e-3, abs=1e-13), name


def test_the_picture_shows_a_wave_for_each_stride_and_none_for_a_stand():
    trained = run(periodic.train_autoencoder(pack(), 150))
    walk, idle = (run(summary.draw_phases(pack(), trained, clip)) for clip in ("Walk", "Idle"))
    assert walk.shape == (SIZE, SIZE, 3) and walk.min() >= 0 and walk.max() <= 1
    lit = [(picture[:, :, None] == summary.CHANNEL_COLOURS).all(axis=3).any(axis=2) for picture in (walk, idle)]
    assert lit[0].mean() > 0.08 and lit[1].mean() < lit[0].mean() / 4
    just_above_each_axis = lit[0][SIZE // 8 + 1 :: SIZE // 4]
    waves = (np.diff(just_above_each_axis * 1, axis=1) > 0).sum(axis=1)
    assert np.abs(waves - len(pack().frames[pack().clip("Walk")]) / 30).min() < 1.5


def test_matching_compares_phases_only_when_they_have_a_weight(monkeypatch):
    monkeypatch.setattr(periodic, "STEPS", 150)
    library = sample_library("idle", "walk", "walk veer 30", "walk turn 90")
    plain, phased = (run(MATCHING.prepare(library, FeatureWeights(phase=weight), Store())) for weight in (0, 2))
    assert phased.features.names == (*plain.features.names, "phase")
    start = library.clip("walk").start + 40
    later = start + np.array([15, 30])
    half_a_stride, a_stride = phased.features.terms(later, phased.features.rows[[start, start]])[:, -1]
    assert a_stride < half_a_stride / 5
    result = follow(library, "slalom", engine="matching", model=phased)
    assert result.readings.names[-1] == "phase" and slide(BODY, result.motion) < 1
