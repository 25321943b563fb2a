"""Starts, stops and turns ask no more of the floor than a person's do, and still keep their marks."""

import numpy as np
import pytest
from making import BODY, driver, follow, pack, slide, track
from stridepath.core.arrays import runs, smooth, to_xy
from stridepath.core.body.centre import find_centre_of_mass
from stridepath.core.clips.labels import RUN, WALK
from stridepath.core.motion.springs import GRAVITY
from stridepath.core.pose import passes
from stridepath.core.pose.grip import REACTION, keep_grip, spread_excess
from stridepath.core.pose.lean import find_trunk_line, lean_into_warps
from stridepath.core.request.shorthand import Cue

STANDS = [Cue(0, wait=1), Cue(5, wait=1)]


def measure_grip(result, fps=30):
    """The most push along the floor, as a share of the weight on it, while there is some."""
    centre = smooth(find_centre_of_mass(BODY, result.motion.positions), 0.06 * fps, keep_slope=True)
    force = np.diff(centre, 2, axis=0) * fps**2 / (GRAVITY * BODY.scale) + [0, 0, 1]
    borne = force[force[:, 2] > 0.3]
    return (np.abs(to_xy(borne)) / borne[:, 2]).max()


def leave_out(monkeypatch, run):
    monkeypatch.setattr(passes, "PASSES", tuple(each for each in passes.PASSES if each.run is not run))


@pytest.mark.parametrize(("engine", "fps"), [("graph", 24), ("graph", 60), ("matching", 30)])
@pytest.mark.parametrize("cues", [STANDS, [Cue(2, wait=1, facing=np.pi)], [Cue(2, wait=0.5), Cue(3.1, wait=0.5)]])
def test_a_loop_starts_stops_and_turns_on_a_walkers_grip(cues, engine, fps):
    result = follow(pack(), [0, 5], cues=cues, engine=engine, fps=fps)
    assert measure_grip(result, fps) < 0.24 and slide(BODY, result.motion, fps) < 1


def test_the_body_tips_forward_before_a_foot_lifts_and_settles_after_the_last_lands():
    result = follow(pack(), [0, 5], cues=STANDS)
    stepping = np.flatnonzero(~result.contacts.all(axis=1))
    lifts, lands = stepping[0], stepping[-1] + 1
    shoulders = BODY.shoulders(result.motion.positions)[:, 0]
    assert shoulders[lifts] - shoulders[lifts - 12] > 0.04
    assert np.ptp(shoulders[lands : lands + 15]) > 0.03 > 2 * np.ptp(shoulders[lands + 20 : lands + 30])


def test_the_first_step_and_the_last_are_lifted():
    result = follow(pack(), [0, 5], cues=STANDS)
    heights = BODY.soles(result.motion)[..., 2].min(axis=2)
    swings = [heights[first:last, leg] for leg in (0, 1) for first, last in runs(~result.contacts[:, leg])]
    assert min(swing.max() for swing in swings) > 0.025


@pytest.mark.parametrize("seed", range(4))
def test_a_run_turns_and_brakes_while_it_has_a_foot_down(seed):
    rng = np.random.default_rng(seed)
    line = np.cumsum([0, *(rng.uniform(5, 7, 3) * np.exp(1j * np.cumsum([0, *rng.choice([-1.6, 1.6], 2)])))])
    stop = Cue(np.abs(np.diff(line[:3])).sum() + 1.5, wait=0.5)
    result = follow(pack(), line, label="run", cues=[stop], seed=seed)
    assert measure_grip(result) < 0.55 and slide(BODY, result.motion) < 1


def test_a_run_leans_back_into_a_corner_and_forward_out_of_it(monkeypatch):
    leaning = follow(pack(), [0, 10, 10 + 10j], label="run")
    leave_out(monkeypatch, lean_into_warps)
    plain = follow(pack(), [0, 10, 10 + 10j], label="run")
    added = find_trunk_line(BODY, leaning.motion.rotations) - find_trunk_line(BODY, plain.motion.rotations)
    before = leaning.distance < 10
    assert added[before, 0].min() < -0.05 and added[~before, 1].max() > 0.05
    assert np.abs(added[leaning.distance < 4]).max() < 0.01


@pytest.mark.parametrize("label", ["walk", "run"])
def test_steady_travel_is_left_as_the_clips_have_it(label, monkeypatch):
    kept = follow(pack(), [0, 15], label=label)
    leave_out(monkeypatch, keep_grip)
    assert np.array_equal(kept.motion.positions, follow(pack(), [0, 15], label=label).motion.positions)


@pytest.mark.parametrize(("label", "at", "frame"), [("walk", 4.8, 125), ("walk", 0.2, 50), ("run", 4.5, 75)])
def test_a_mark_within_a_start_or_a_stop_is_met_exactly(label, at, frame):
    cues = [Cue(0, wait=0.5), Cue(at, frame=frame), Cue(5, wait=0.5)]
    assert abs(track(follow(pack(), [0, 5], label=label, cues=cues))[frame - 1] - at) < 0.002


@pytest.mark.parametrize("seed", range(5))
def test_pushes_are_spread_as_a_slow_exact_search_spreads_them(seed):
    rng, count, fps = np.random.default_rng(seed), 120, 30
    push = np.pad(smooth(rng.normal(size=30) + 1j * rng.normal(size=30), 2), 45) * 0.5
    places = np.r_[0, 0, np.cumsum(np.cumsum(push))] * GRAVITY / fps**2

    def find_excess(push):
        return push * np.maximum(1 - 0.2 / (np.abs(push) + 1e-12), 0)

    second = np.diff(np.eye(count + 2), 2, axis=0)[:, 1:-1] * fps**2
    solver, exact = np.linalg.solve(second.T @ second + np.eye(count) / REACTION**4, second.T), np.zeros(count)
    for _ in range(3000):
        exact = solver @ (second @ exact - find_excess(push + second @ exact))
    assert np.abs(spread_excess(places, find_excess, fps) - GRAVITY * np.pad(exact, 1)).max() < 0.003
    assert not spread_excess(places / 100, find_excess, fps).any()


@pytest.mark.parametrize("held", range(60, 80, 4))
def test_a_driven_run_turns_back_within_half_a_second_of_its_travel(held):
    steering, speed = driver(pack(), "matching", (WALK, RUN)), 1.45 * pack().gaits[RUN].speed
    for frame in range(held + 45):
        steering.step(complex(speed if frame < held else -speed))
    places = np.array(steering.places).real
    assert places.max() - places[held] < 0.45 * speed
