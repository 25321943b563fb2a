"""Cues on routes that were planned without them: the time that they take, and who waits for whom."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from making import follow_timed, pack, performer, track
from stridepath.core.arrays import runs, to_xy, to_xyz
from stridepath.core.body.clearance import GIRTH
from stridepath.core.path.ground import make_level_ground
from stridepath.core.path.path import make_path
from stridepath.core.planners.crowd.people import Hero, Heroes, Walker
from stridepath.core.planners.crowd.plan import plan_routes
from stridepath.core.planners.crowd.simulation import Crowd
from stridepath.core.planners.crowd.trails import Hold
from stridepath.core.planners.crowd.ways import corridor
from stridepath.core.planners.cued_walker import CuedWalker
from stridepath.core.planners.right_of_way import Journey, play_in_order
from stridepath.core.planners.route_cues import apply_cues
from stridepath.core.request.acting import Carry, Reach
from stridepath.core.request.aims import Point
from stridepath.core.request.cues import BeOnFrame, ChangeGait, ChangeSpeed, StopAndWait
from stridepath.core.request.route import Route
from stridepath.core.request.shot import Clock, Kept
from stridepath.core.take.scheduling import shot_of_route
from stridepath.core.take.solve import solve
from stridepath.core.work import run

ZERO = Clock(1, 30)


def route(times, places, name="Ann"):
    return Route(name, np.array(times, float), to_xyz(np.array(places, complex)))


def cue(routes, cues, **options):
    walkers = [CuedWalker(each, performer(pack()), cues, lambda _: make_level_ground(0)) for each in routes]
    return [cued.route for cued in run(apply_cues(walkers, ZERO, **options))]


def least_gap(routes):
    gaps = [np.inf]
    for one, other in combinations(routes, 2):
        times = np.arange(max(one.times[0], other.times[0]), min(one.times[-1], other.times[-1]), 0.05)
        gaps += np.abs(to_xy(one.at(times) - other.at(times))).tolist()
    return min(gaps)


def seconds_standing(route, metres):
    return np.ptp(route.times[np.abs(route.distance - metres) < 0.02])


@pytest.mark.parametrize("seed", range(6))
def test_a_crowd_that_stops_and_changes_pace_keeps_clear_of_itself(seed):
    rng = np.random.default_rng(seed)
    lines = [(0, 0), (12, 0)], [(12, 0), (0, 0)] if seed % 2 else [(6, -6), (6, 6)]
    walkers = [Walker(n % 2, rng.uniform(1, 1.5), 1.0) for n in range(12)]
    planned = run(plan_routes(Crowd([corridor(make_path(line), 3, 1.0) for line in lines], walkers, False, seed)))
    stop = StopAndWait(rng.uniform(2, 9), rng.uniform(0, 3))
    routes = cue(planned, [stop, ChangeSpeed(rng.uniform(0, 10), rng.uniform(0.7, 1.8))])
    assert least_gap(routes) > 2 * GIRTH + 0.08
    for old, new in zip(planned, routes, strict=True):
        assert seconds_standing(new, new.cues[0].at) > stop.wait and new.cues[0].at == pytest.approx(stop.at, abs=0.03)
        assert new.points[[0, -1]] == pytest.approx(old.points[[0, -1]], abs=0.01)


@pytest.mark.parametrize("seed", range(8))
def test_stretches_that_cannot_be_broken_never_hold_everyone_up_for_good(seed):
    rng, journeys = np.random.default_rng(seed), []
    for _ in range(8):
        ends, first = rng.uniform(-4, 4, 2) + 1j * rng.uniform(-4, 4, 2), int(rng.integers(40))
        clock = np.arange(60) * rng.uniform(0.05, 0.2)
        line = to_xyz(np.linspace(*ends, 60))
        journeys.append(Journey(int(rng.integers(30)), line, 0.4, clock, clock, [(first, first + 20)]))
    played = run(play_in_order(journeys, Heroes(()), never_early=bool(seed % 2)))
    assert all(rows[-1] == pytest.approx(59, abs=0.1) and (np.diff(rows) >= 0).all() for _, rows in played)


def test_a_held_crowd_that_stops_is_never_more_than_its_count():
    way, walkers = corridor(make_path([(0, 0), (10, 0)]), 4, 1.0), [Walker(0, 1.3, 1.0)] * 6
    planned = run(plan_routes(Crowd([way], walkers, True, 0, Hold(20, 30))))
    routes = cue(planned, [StopAndWait(3, 2)], keep_up=True, until=20)
    present = [sum(each.times[0] <= time <= each.times[-1] for each in routes) for time in np.arange(0.05, 20, 0.5)]
    assert max(present) == 6 and np.mean(present) > 5 and max(each.times[-1] for each in routes) == 20
    assert len(routes) < len(planned) and least_gap(routes) > 2 * GIRTH + 0.08


def test_one_who_is_made_late_waits_for_a_hero_to_cross():
    times = np.arange(0, 16, 0.1)
    hero = Hero("Hero", 10, to_xyz(6 + 1j * (times - 8.5)), np.ones(len(times), bool), 0.25, 1.0)
    crossing, walker = Route("Hero", times, hero.points), route([0, 8], [0, 9.6])
    assert least_gap([crossing, *cue([walker], [StopAndWait(2, 2)])]) < 0.3
    assert least_gap([crossing, *cue([walker], [StopAndWait(2, 2)], heroes=[hero])]) > 0.55


def test_one_who_keeps_up_makes_up_for_a_stop_and_never_gets_ahead():
    planned = route([0, 5, 10, 15], [0, 6, 6, 12])
    (own,) = cue([planned], [StopAndWait(2, 1), ChangeGait(8, "run")], keep_up=True)
    assert (own.at(own.times) - planned.at(own.times))[:, 0].max() < 0.2 and own.times[-1] == pytest.approx(15, abs=0.2)


@pytest.mark.parametrize("frame", [90, 200])
def test_a_route_is_hurried_or_slowed_to_a_timed_mark(frame):
    (own,) = cue([route([0, 8], [0, 9.6])], [BeOnFrame(5, frame)])
    assert own.at(np.array(ZERO.seconds(frame)))[0] == pytest.approx(5, abs=0.12)


def test_a_short_wait_is_a_stand_and_no_longer_than_it_is_asked_to_be():
    routes = [cue([route([0, 5], [0, 6])], [StopAndWait(3, wait)])[0] for wait in (0.2, 1.2)]
    short, long = (follow_timed(pack(), each)[0] for each in routes)
    assert len(long.motion) - len(short.motion) == 30
    ((first, last),) = runs(np.abs(np.gradient(track(short))) * 30 < 0.2)
    assert 6 <= last - first < 45 and abs(track(short)[first + 5] - 3) < 0.1


@pytest.mark.parametrize(("first", "last"), [(0, 40), (50, 80), (135, 160), (100, 200), (260, 330)])
def test_a_scheduled_shot_keeps_locked_frames_and_its_times(first, last):
    walker, planned = performer(pack()), route([0, 4, 7, 11], [0, 4.5, 4.5, 9])
    shot = shot_of_route(walker, planned, lambda _: make_level_ground(0), ZERO)
    before = run(solve(walker, shot))
    kept = Kept(before.motion[first : last + 1], 1 + first, tuple(before.distance[[first, last]]))
    after = run(solve(walker, replace(shot, seed=5, **({"locks": [kept]} if first else {"kept": kept}))))
    assert np.array_equal(after.motion.positions[first : last + 1], kept.motion.positions)
    assert np.abs(track(after) - to_xy(planned.at(np.arange(331) / 30))).max() < 0.3
    assert np.abs(np.diff(after.motion.positions, axis=0)).max() < 0.2


@pytest.mark.parametrize("order", [1, -1])
def test_a_thing_is_for_the_one_who_passes_nearest(order):
    planned = [route([0, 8], [0, 10]), route([0, 8], [-1j, 10 - 1j], "Ben")][::order]
    routes = cue(planned, [StopAndWait(2, 1), Carry(target="cup", along=(2, 9), aim=Point((2, 0.5, 0.9)))])
    assert [each.name for each in routes if any(isinstance(own, Carry) for own in each.cues)] == ["Ann"]
    assert least_gap(routes) > 0.8


@pytest.mark.parametrize("order", [1, -1])
def test_one_who_steps_up_to_a_thing_lets_another_go_first(order):
    planned = [route([0, 8], [0, 10]), route([0, 8], [-0.65j, 10 - 0.65j], "Ben")][::order]
    routes = cue(planned, [StopAndWait(2, 1), Reach(target="bell", along=(2, 2), aim=Point((2, 0.5, 1.1)))])
    assert all(any(isinstance(own, Reach) for own in each.cues) and each.points[:, 1].max() > -0.2 for each in routes)
    assert least_gap(routes) > 2 * GIRTH
