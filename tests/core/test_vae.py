"""The Motion VAE, trained for a few seconds on a stand and one loop."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from making import driver, follow, library_from, samples, track, walk_loop
from stridepath.core.clips.frames import RATE, Frames
from stridepath.core.clips.labels import IDLE, RUN, WALK
from stridepath.core.engines.tuning import Tuning
from stridepath.core.engines.vae import reinforcement
from stridepath.core.engines.vae.autoencoder import LATENTS
from stridepath.core.engines.vae.engine import VAE, VaeModel
from stridepath.core.engines.vae.reference import ReferenceMotion, find_usable_rows
from stridepath.core.engines.vae.states import gait_features
from stridepath.core.engines.vae.trained import TrainedVae
from stridepath.core.errors import StridepathError
from stridepath.core.learn.autodiff import value_and_gradients
from stridepath.core.learn.run import TrainingRun
from stridepath.core.learn.summary import measure_generalisation
from stridepath.core.request.shorthand import Cue
from stridepath.core.work import run

pytestmark = pytest.mark.lengthy

STEPS = (180, 128, 1)


@cache
def library():
    return library_from({"Idle": samples()["idle"].motion, "Walk": walk_loop()})


@cache
def beginning():
    return run(VAE.begin(library())).to_bytes()


def begun(steps):
    started = TrainingRun.from_bytes(beginning())
    return replace(started, stages=dict(zip(started.stages, steps, strict=True)))


@cache
def tiny():
    finished = begun(STEPS)
    run(VAE.advance(library(), finished))
    return run(VAE.model(library(), finished))


def with_weights(prefix, factor):
    weights = {
        name: array * (factor if name.startswith(prefix) else 1) for name, array in tiny().trained.weights.items()
    }
    return VaeModel(TrainedVae(library(), replace(tiny().trained.run, weights=weights), tiny().trained.examples))


def take(line, **shot):
    return follow(library(), line, engine="vae", model=tiny(), **shot)


def driven(model, velocity, frames):
    steering = driver(library(), "vae", model=model)
    for _ in range(frames):
        steering.step(velocity)
    return steering


def test_the_loss_has_the_slope_that_its_gradient_says():
    trained, rng = tiny().trained, np.random.default_rng(0)
    loss = trained.autoencoder.make_loss(trained.examples, lambda: 0.0)
    weights = {name: array.astype(float) for name, array in trained.weights.items()}
    _, found = value_and_gradients(lambda traced: loss(traced, np.random.default_rng(1)), weights)
    way = {name: 1e-6 * rng.standard_normal(array.shape) for name, array in found.items()}
    ahead, behind = (
        loss(weights | {name: weights[name] + sign * way[name] for name in way}, np.random.default_rng(1))
        for sign in (1, -1)
    )
    assert (ahead - behind) / 2 == pytest.approx(sum((found[name] * way[name]).sum() for name in way), rel=1e-3)
    assert {name.split(".")[0] for name in found} == {"encoder", "gate", "decoder"}


def test_the_encoders_latent_tells_the_decoder_something_of_the_next_frame():
    trained = tiny().trained
    examples, autoencoder = trained.examples, trained.autoencoder
    rows = find_usable_rows(examples, 1)
    now, after, manners = (
        examples.states.pick(rows),
        examples.states.pick(rows + 1),
        gait_features(examples.trajectory)[rows],
    )
    latents, _ = autoencoder.encode(trained.weights, now, manners, after)
    told, untold = (
        np.abs(trained.step(now, manners, each).move - after.move).mean() for each in (latents, 0 * latents)
    )
    assert latents.shape[1] == LATENTS and told < untold


def test_reference_motion_goes_on_from_where_the_body_has_got_to():
    trained = tiny().trained
    examples = trained.examples
    rows = np.flatnonzero((examples.states.move[:, 0] > 0.8) & (examples.left > 40))[::20]
    reference = ReferenceMotion(examples, trained.code, trained.units, rows, np.random.default_rng(0))
    reference.rejoin(examples.states.pick(rows + 2), 10)
    assert np.array_equal(reference.rows, rows + 2) and not reference.pose_offset.any()


def test_even_a_barely_trained_model_follows_a_bend_and_stops_on_its_mark():
    bend = 3 * np.exp(1j * np.linspace(0, 1.5, 20))
    result = take(bend, cues=[Cue(4.49, wait=0.3)])
    assert result.report.path_error_before_cm < 25 and result.report.engine_share == 1
    assert abs(track(result)[-1] - bend[-1]) < 0.05


def test_it_sets_off_when_driven_even_with_a_policy_that_never_would():
    places = driven(with_weights("policy", 0), 1j, 5 * RATE).places
    velocity = (places[-1] - places[-1 - 2 * RATE]) / 2
    assert velocity.imag > 0.25 and abs(velocity.real) < 0.2


def test_seeds_matter_as_far_as_there_is_variety():
    def apart(variety):
        model = tiny().with_settings(Tuning(variety=variety).settings_for(VAE))
        first, second = (model.with_seed(seed).start_rollout(walking, trajectory) for seed in (0, 1))
        return max(np.abs(first.step(trajectory).hips - second.step(trajectory).hips).max() for _ in range(RATE))

    walking, examples = tiny().make_first_frame(WALK, 1.2, 0), tiny().trained.examples
    trajectory = examples.trajectory.pick(int(examples.states.move[:, 0].argmax()))
    assert 0 == apart(0) < apart(0.3) < apart(1) and tiny().variety == 0.5
    with pytest.raises(StridepathError, match="from 0 to 1"):
        Tuning(variety=2)


def test_it_wanders_with_no_policy_and_is_turned_back_at_the_edge():
    free, blind = (run(model.wander(WALK, 3, 1000)) for model in (tiny(), with_weights("policy", 0)))
    assert np.array_equal(free.rotations, blind.rotations) and np.abs(free.step).sum() > 1.5
    kept = run(tiny().wander(WALK, 15, 3))
    assert np.abs(kept.track()[0]).max() < 4.5 < np.abs(kept.step).sum() / 2
    with pytest.raises(StridepathError, match="has not learned 'run'"):
        tiny().wander(RUN, 1, 3)


def test_in_a_small_radius_it_keeps_its_pace_and_uses_the_room():
    frames = run(tiny().wander(WALK, 12, 1.5))
    assert np.abs(frames.step).mean() * RATE > 0.7 * library().gaits[WALK].speed
    assert 1.1 < np.abs(frames.track()[0]).max() < 2.25


def test_a_wait_shifts_its_weight_along_a_curve_and_when_driven():
    result = take([0, 1], cues=[Cue(0, wait=6)])
    assert np.ptp(track(result)[: 6 * RATE].imag) > 0.02
    frames = Frames.concatenate(driven(tiny(), 0j, 6 * RATE).frames)
    assert np.ptp(frames.hips[:, 1]) > 0.02 and (frames.label == IDLE).all() and np.abs(frames.step).sum() < 0.02


def test_even_a_wild_decoder_stays_within_bounds():
    frames = Frames.concatenate(driven(with_weights("decoder", 5), 1 + 0j, 3 * RATE).frames)
    assert np.abs(frames.step).max() * RATE < 5 and np.abs(frames.hips).max() < 2


def test_the_taught_policy_earns_more_than_none_or_its_opposite():
    def reward(heeding):
        paths, left = trained.examples.trajectory, trained.examples.left
        episodes = reinforcement.TrackingEnvironment(trained, paths, left, np.random.default_rng(0))
        act = trained.policy.act
        return np.mean([episodes.step(heeding * act(trained.weights, episodes.observe())).rewards for _ in range(20)])

    trained = tiny().trained
    assert reward(1) > reward(0) > reward(-1)


def test_training_resumes_within_practice_which_changes_only_the_policy(monkeypatch):
    for name, value in (("BODIES", 8), ("CRITIC_WARM_UP", 0), ("UPDATES", 2)):
        monkeypatch.setattr(reinforcement, name, value)
    whole = begun((2, 2, 5))
    work = VAE.advance(library(), whole)
    while whole.step < 7:
        next(work)
    stopped = whole.to_bytes()
    run(work)
    resumed = TrainingRun.from_bytes(stopped)
    run(VAE.advance(library(), resumed))
    assert resumed.to_bytes() == whole.to_bytes()
    before = TrainingRun.from_bytes(stopped).weights
    changed = {name for name, array in whole.weights.items() if not np.array_equal(array, before[name])}
    assert {name.split(".")[0] for name in changed} == {"policy"}


def test_the_score_is_the_autoencoders_against_its_untrained_self():
    scored = begun((1, 1, 1))
    scored.losses, scored.facts["untrained_loss"] = [0.25, 9, 9], 1.25
    scored.scores = dict(zip(scored.stages, (0.35, None, None), strict=True))
    assert measure_generalisation(scored) == pytest.approx(0.9)


def test_the_share_done_weighs_each_stage_by_its_steps_cost():
    halfway = replace(begun((10, 50, 0)), losses=[0.0] * 10)
    assert VAE.share_done(halfway) == pytest.approx(0.5)
