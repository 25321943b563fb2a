"""The engine MoGlow, trained for a few seconds on a walk and a stand."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from learning import trained
from making import BODY, driver, follow, peak_acceleration, sample_library, samples, track
from stridepath.core.arrays import Y, norm, to_xyz
from stridepath.core.clips.frames import Frames
from stridepath.core.clips.labels import IDLE, WALK
from stridepath.core.engines.moglow import naturalness
from stridepath.core.engines.moglow.engine import MOGLOW
from stridepath.core.engines.moglow.naturalness import NaturalnessScorer
from stridepath.core.engines.stochastic import VarietySettings
from stridepath.core.learn.run import TrainingRun
from stridepath.core.library.naturalness import UNNATURAL_COLOUR, Naturalness
from stridepath.core.motion import quat
from stridepath.core.request.shorthand import Cue
from stridepath.core.work import run

pytestmark = pytest.mark.lengthy

STEPS = 250


def library():
    return sample_library("idle", "walk")


@cache
def tiny():
    """As it is read from a file."""
    return run(MOGLOW.model(library(), TrainingRun.from_bytes(trained(MOGLOW, library(), STEPS).to_bytes())))


@cache
def the_judge():
    return run(NaturalnessScorer.of(tiny().trained))


def take(line, variety=0.5, **shot):
    return follow(library(), line, engine="moglow", model=tiny().with_settings(VarietySettings(variety)), **shot)


def driven(variety, seed, count=120):
    steering = driver(library(), "moglow", model=tiny().with_settings(VarietySettings(variety)).with_seed(seed))
    for _ in range(count):
        steering.step(complex(library().gaits[WALK].speed))
    frames = Frames.concatenate(steering.frames)
    return BODY.pose(frames.rotations, frames.hips).positions


def flicked(motion, part, frame, degrees):
    rotations, branch = motion.rotations.copy(), BODY.skeleton.subtree(BODY.roles[part])
    rotations[frame, branch] = quat.multiply(quat.about(Y, np.radians(degrees)), rotations[frame, branch])
    return BODY.pose(rotations, BODY.hips(motion.positions))


def test_it_walks_a_bend_exactly_with_no_jitter():
    result = take(3 * np.exp(1j * np.linspace(0, 2, 50)))
    assert result.report.engine_share == 1 and result.report.path_error_before_cm < 2
    ankles = result.motion.positions[:, [leg.ankle for leg in BODY.legs]]
    assert np.ptp(norm(ankles[:, 0] - ankles[:, 1])[-45:]) > 0.25
    assert peak_acceleration(result.motion) < 2 * peak_acceleration(samples()["walk"].motion)


def test_it_stops_on_its_mark():
    result = take([0, 3], cues=[Cue(0, wait=0.3), Cue(3, wait=1)])
    assert result.report.engine_share == 1
    assert np.abs(track(result)[-15:] - 3).max() < 0.06


def test_a_seed_gives_one_walk_and_variety_parts_it_from_another():
    assert (driven(0.5, 1, 30) == driven(0.5, 1, 30)).all()
    steady, loose = (norm(driven(variety, 1, 45) - driven(variety, 2, 45)).mean() for variety in (0, 1))
    assert loose > 3 * steady and loose > 0.005


def test_its_loosest_walk_stays_upright():
    heights = BODY.hips(driven(1, 0, 400))[:, 2]
    assert np.abs(heights - BODY.hips(samples()["walk"].motion.positions)[:, 2].mean()).max() < 0.12


@pytest.mark.parametrize("name", ["walk", "idle", "walk veer 30"])
def test_clean_motion_is_left_alone_at_any_height(name):
    assert run(the_judge().scores(samples()[name].motion.translate(to_xyz(5j, np.array(2.0))))).max() < 1


@pytest.mark.parametrize(("part", "degrees"), [("thigh.L", 20), ("forearm.R", 40), ("hand.L", 70)])
def test_a_glitch_is_found_on_its_frame(part, degrees):
    marked = np.flatnonzero(run(the_judge().scores(flicked(samples()["walk"].motion, part, 40, degrees))) > 1)
    assert len(marked) and marked.min() >= 40 and marked.max() <= 43


def test_the_likelihood_alone_finds_a_jump_in_time():
    """Every pose in it is a true one."""
    walk = samples()["walk"].motion
    cut = BODY.pose(walk.rotations[np.r_[:40, 48:90]], BODY.hips(walk.positions)[:82])
    marked = np.flatnonzero(run(replace(the_judge(), most_jolt=np.inf).scores(cut)) > 1)
    assert len(marked) and marked.min() == 40 and marked.max() <= 44


def test_a_joint_that_turns_smoothly_past_half_a_turn_has_no_jolt():
    stand = library().frames[np.full(90, library().find_calmest_frame(IDLE))]
    rotations = stand.rotations.copy()
    rotations[:, BODY.roles["hand.L"]] = quat.about(Y, np.linspace(0, 2 * np.pi, 90))
    assert run(naturalness.measure_anomalies(tiny().trained, replace(stand, rotations=rotations))).jolt.max() < 0.01


def test_scores_do_not_depend_on_the_slices_that_they_are_worked_out_in(monkeypatch):
    walk = samples()["walk"].motion
    whole = run(the_judge().scores(walk))
    monkeypatch.setattr(naturalness, "FRAMES_PER_SLICE", 7)
    assert run(the_judge().scores(walk)) == pytest.approx(whole, abs=1e-3)


def test_a_flick_that_shows_only_as_it_is_taken_back_is_within_its_range():
    frames = np.array([77.0, 77.8, 78.6, 79.4, 80.2, 81.0, 81.8, 82.6])  # of a 24 fps scene, with a stray key on 80
    scores = np.array([0, 0, 0, 0.7, 0.25, 1.4, 0.8, 0])
    found = Naturalness("walk", frames, scores, np.zeros((8, 0, 2, 3)), np.zeros((8, 3)))
    assert found.unnatural == [(80, 81, 1.4)]


def test_near_frames_make_one_range_and_none_is_lost_from_the_picture():
    scores = np.zeros(2000)
    scores[[10, 11, 13, 1001]] = 1.5, 4, 1.1, 2
    found = Naturalness("walk", 1 + 2.0 * np.arange(2000), scores, np.zeros((2000, 0, 2, 3)), np.zeros((2000, 3)))
    assert found.unnatural == [(19, 27, 4), (2001, 2003, 2)]
    assert (found.picture() == UNNATURAL_COLOUR).all(axis=2).any(axis=0).sum() == 2
