from dataclasses import replace

import numpy as np
import pytest
from data import accad_walks
from making import (
    BODY,
    driver,
    follow,
    model_of,
    peak_acceleration,
    real_library,
    sample_library,
    samples,
    slide,
    speeds,
    track,
)
from stridepath.core.arrays import norm, wrap
from stridepath.core.clips.frames import Frames
from stridepath.core.clips.labels import IDLE, RUN, WALK
from stridepath.core.engines.contract import Store
from stridepath.core.engines.fallback import GraphFallbackModel
from stridepath.core.engines.field import states, value_iteration
from stridepath.core.engines.field.engine import FieldModel, FieldSettings
from stridepath.core.engines.matching.features import FeatureWeights, build_database
from stridepath.core.engines.matching.inertialization import Inertializer
from stridepath.core.engines.stepping import SteppingModel
from stridepath.core.library.joins import make_pose_clouds
from stridepath.core.motion.springs import spring, spring_travel
from stridepath.core.path.ground import make_level_ground
from stridepath.core.pose.feet.live import LivePlanter
from stridepath.core.request.shorthand import Cue
from stridepath.core.transitions.distance import distance_table
from stridepath.core.work import run

ENGINES = ("graph", "matching", "field")


def small_library():
    return sample_library(
        "idle",
        "walk",
        "walk start",
        "walk stop",
        "walk veer 30",
        "walk veer 130",
        "walk turn 90",
        "run",
        "run veer 30",
        "run veer 130",
    )


def turning(driven, degrees=(90, -60, 135, -170, 45, -100)):
    """Drives through the turns. Returns the mean seconds until it is within 15 degrees for good."""
    wanted = np.repeat(np.radians(np.cumsum([0, *degrees])), 120)
    for heading in wanted:
        driven.step(1.2 * np.exp(1j * heading))
    wrong = (np.abs(wrap(np.angle(np.diff(driven.places)) - wanted)) > np.radians(15)).reshape(-1, 120)[1:]
    return np.mean([np.flatnonzero(np.r_[True, row])[-1] for row in wrong]) / 30


class NextReward:
    """In place of learned values, it makes a field greedy."""

    def of(self, task, states, weights, angle, offset):
        return task.reward(angle, offset)


def test_springs_match_their_equation():
    offset, velocity, travel, damping = 1.0, 0.0, 0.0, 2 * np.log(2) / 0.3
    for _ in range(50_000):
        velocity -= (damping**2 * offset + 2 * damping * velocity) * 1e-5
        offset, travel = offset + velocity * 1e-5, travel + offset * 1e-5
    assert np.allclose(
        [*spring(1.0, 0.0, 0.3, 0.5), spring_travel(1.0, 0.3, 0.5)], [offset, velocity, travel], atol=1e-3
    )


def test_inertia_hides_a_jump_and_then_lets_go():
    library = sample_library()
    first, second = library.clip("walk").start + 20, library.clip("fast walk").start + 23
    order, inertia = np.r_[first : first + 5, second : second + 40], Inertializer(library.frames, first - 1)
    eased, raw = (
        BODY.pose(f.rotations, f.hips)
        for f in (Frames.concatenate([inertia.play(frame) for frame in order]), library.frames[order])
    )
    assert peak_acceleration(eased[2:8]) < 0.5 * peak_acceleration(raw[2:8])
    assert norm(eased.positions[-1] - raw.positions[-1]).max() < 1e-3


def test_features_are_normalised_weighted_and_explained():
    library = sample_library()
    features = run(build_database(library, FeatureWeights(foot_position=2, facing=0, look_ahead=(0.5, 1.5))))
    assert np.sqrt(features.rows[:, features.term == 0].var(axis=0).mean()) == pytest.approx(2, rel=0.02)
    assert not features.rows[:, features.term == 4].any() and (features.term == 3).sum() == 4
    choices, query = features.choices(1 << RUN), features.rows[100:101]
    assert set(library.frames.label[choices.frames]) == {RUN}
    captured = ~library.synthesized[choices.frames]
    assert np.allclose(
        choices.costs(query)[0][captured], features.terms(choices.frames, query).sum(axis=1)[captured], rtol=1e-3
    )
    end = library.clip("walk").stop - 2  # a clip's end is no stop
    assert np.allclose(features.rows[end, features.term == 3], features.rows[end - 60, features.term == 3], atol=0.1)


def test_value_iteration_reaches_the_known_answer():
    """One state that can go straight on or turn by exactly one sample either way, at the wanted speed."""
    step, task = 2 * np.pi / value_iteration.ANGLES, value_iteration.ControlTask(False, 1, 30)
    moves = np.array([[[1, 0, turn] for turn in (-step, 0, step)]], "f4")
    successors = states.Successors(
        np.zeros((1, 3, 1), np.int64), np.ones((1, 3, 1), "f4"), moves, np.zeros((1, 3), "f4")
    )
    values = run(value_iteration.iterate_values(successors, task, tolerance=1e-6))[0, :, 0]
    away = np.round(np.abs(task.angles) / step).astype(np.int64)
    assert np.allclose(
        values,
        [-sum(value_iteration.DISCOUNT**n * (count - n) * step for n in range(count)) for count in away],
        atol=1e-3,
    )


@pytest.mark.lengthy
def test_the_learned_field_beats_the_greedy_one_and_survives_compression():
    library = real_library(*accad_walks())
    field = run(model_of(library, "field").steady.field(WALK, line=False))
    thinned = replace(field, values=value_iteration.compress_values(field.values.table, field.states.frames, 5))

    def response(field):
        model = FieldModel(library, FieldSettings(), Store())
        model.fields[WALK, False] = field
        return turning(driver(library, "field", model=GraphFallbackModel(library, model)))

    learned, compressed, greedy = map(response, (field, thinned, replace(field, values=NextReward())))
    assert learned < 0.8 * greedy and compressed < greedy
    assert thinned.values.table.nbytes < 0.25 * field.values.table.nbytes


@pytest.mark.parametrize(("engine", "limit"), [("graph", 2.8), ("matching", 2), ("field", 2)])
def test_turns_are_prompt_and_made_by_real_steps(engine, limit):
    library = real_library(*accad_walks())
    driven = driver(library, engine)
    assert turning(driven) <= limit
    frames = Frames.concatenate(driven.frames)
    sharp = np.abs(frames.turn) > np.radians(1.5)
    assert (library.frames.turn[frames.source] * np.sign(frames.turn))[sharp].sum() > 0.7 * np.abs(
        frames.turn[sharp]
    ).sum()


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.lengthy
def test_ten_minutes_of_random_steering(engine):
    library, rng = sample_library(), np.random.default_rng(0)
    driven = driver(library, engine, (WALK, RUN))
    while len(driven.frames) < 10 * 60 * 30:
        speed, count = rng.choice([0, 1.25, 3], p=[0.2, 0.6, 0.2]), rng.choice([3, 20, 60, 180])
        wanted = speed * np.exp(2j * np.pi * rng.random())
        for _ in range(count):
            driven.step(wanted)
        if count == 180:
            assert abs((driven.places[-1] - driven.places[-16]) * 2 - wanted) < 0.1 + 0.45 * speed, "stuck"
    frames = Frames.concatenate(driven.frames)
    assert np.isfinite(frames.rotations).all() and np.isfinite(driven.places).all()
    nearest = distance_table(
        make_pose_clouds(library, frames, np.arange(0, len(frames), 40)), library.graph.clouds
    ).min(axis=1)
    assert np.percentile(nearest, 95) < 0.09 and nearest[-100:].mean() < 1.5 * nearest[:100].mean() + 0.005


def test_a_push_throws_the_character_who_then_recovers():
    library = small_library()
    driven = driver(library, "field")
    for n in range(270):
        if n == 150:
            driven.push(2j)
        driven.step(1.25)
    heads = BODY.pose((frames := Frames.concatenate(driven.frames)).rotations, frames.hips).positions[
        :, BODY.roles["head"], 1
    ]
    assert heads[150:175].max() > 0.15 and np.abs(heads[230:]).max() < 0.08
    assert driven.places[180].imag - driven.places[150].imag > 0.1 and abs(wrap(driven.headings[-1])) < 0.2


@pytest.mark.parametrize("engine", ENGINES[1:])
def test_every_engine_fills_a_curve_and_keeps_its_cues(engine):
    library = small_library()
    result = follow(library, "circle", engine=engine)
    assert result.report.path_error_after_cm < 3 and slide(BODY, result.motion) < 0.5
    assert result.report.sources != follow(library, "circle").report.sources
    cues = [Cue(0, wait=1), Cue(8, frame=280, wait=1, facing=1.5), Cue(15, label="run"), Cue(35, wait=1)]
    result = follow(library, [0, 35], engine=engine, cues=cues)
    assert abs(track(result)[279] - 8) < 0.05 and speeds(result)[-20:].max() < 0.1
    assert (result.label[(result.distance > 18) & (result.distance < 28)] == RUN).all()


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("share", [0.52, 0.8, 1.15, 1.45])
def test_every_engine_keeps_a_speed_and_a_mark(engine, share):
    library, speed = small_library(), 1.25 * share
    result = follow(library, [0, 10], engine=engine, speed=speed)
    assert 10 / result.report.duration_s == pytest.approx(speed, rel=0.03) and slide(BODY, result.motion) < 0.5
    assert result.report.engine_share == 1
    frame = round(30 * 8 / speed)
    assert abs(track(follow(library, [0, 10], engine=engine, cues=[Cue(8, frame=frame)]))[frame - 1] - 8) < 0.02


def test_matching_makes_its_own_starts_stops_turns_and_gait_changes(mocap):
    library = real_library(*sorted((mocap / "accad_male1").glob("*.bvh")))
    cues = [*(Cue(at, wait=1) for at in range(0, 21, 5)), Cue(10, facing=2), Cue(24, label="run"), Cue(45, wait=1)]
    result = follow(library, [0, 45], engine="matching", cues=cues)
    assert result.report.engine_share == 1 and set(result.engine[1:]) == {"matching"}
    for at in (5, 10, 15, 20, 45):
        assert (np.abs(track(result, library.body) - at) < 0.05).sum() >= 30
    assert (result.label[(result.distance > 28) & (result.distance < 38)] == RUN).all()
    assert slide(library.body, result.motion) < 0.5 and library.synthesized[result.source].mean() < 0.2


def test_the_report_says_how_much_the_graph_made_for_the_field():
    result = follow(small_library(), [0, 14], engine="field", cues=[Cue(0, wait=1), Cue(14, wait=1)])
    share = (result.engine == "field").sum() / (result.engine != "").sum()
    assert 0.3 < result.report.engine_share == share < 0.8 and f"{share:.0%}" in str(result.report)
    assert set(result.engine[result.label == IDLE][1:]) == {"graph"}


def test_a_controller_alone_follows_a_curve_stops_and_turns():
    class OnlySteps(SteppingModel):
        def controller(self, history, gaits):
            return model_of(self.library, "matching").controller(history, gaits)

    library = sample_library()
    cues = [Cue(0, wait=1), Cue(8, wait=2, facing=0), Cue(14, frame=700)]
    result = follow(library, "circle", engine="steps", model=OnlySteps("steps", library), cues=cues)
    stop = 2.5 * np.exp(8j / 2.5)
    assert result.report.engine_share == 1 and result.report.path_error_after_cm < 3
    assert (np.abs(track(result) - stop) < 0.05).sum() >= 60 and slide(BODY, result.motion) < 0.5


def test_the_live_planter_holds_sliding_feet_without_seeing_ahead():
    sample, planter = samples()["walk"], LivePlanter(BODY, make_level_ground(0), 0, 30)
    skating = sample.motion.translate(np.arange(len(sample.motion))[:, None] * [0.002, 0.002, 0])
    shown = type(skating).concatenate(
        [planter.plant(skating[n : n + 1], contacts) for n, contacts in enumerate(sample.contacts)]
    )
    assert slide(BODY, skating) > 5 and slide(BODY, shown) < 0.5
