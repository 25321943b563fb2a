from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from stridepath.core.arrays import to_xy, to_xyz
from stridepath.core.errors import StridepathError
from stridepath.core.path.path import make_path
from stridepath.core.planners.crowd.casting import Casting, WalkerSize
from stridepath.core.planners.crowd.glances import with_glances
from stridepath.core.planners.crowd.people import Hero, Walker
from stridepath.core.planners.crowd.plan import plan_routes
from stridepath.core.planners.crowd.simulation import Crowd
from stridepath.core.planners.crowd.trails import Hold
from stridepath.core.planners.crowd.ways import corridor
from stridepath.core.request.acting import Look
from stridepath.core.request.cues import StopAndFace
from stridepath.core.request.shot import Clock
from stridepath.core.work import run

ADULT, STOUT = WalkerSize(1, 0.225, 1), WalkerSize(0.5, 0.6, 0.8)
LENGTH = 12


def street(width=5, height=0):
    ends = np.array([(0, 0, height), (LENGTH, 0, height)])
    return [corridor(make_path(points), width, 1) for points in (ends, ends[::-1])]


def casting(seed, figures=(ADULT,), standing=0.2, groups=0.3):
    styles = [(None, 2), ({"old": 1}, 1)]
    speeds = np.array([[1.3, 1.0], [1.6, 1.4]])
    return Casting(2, figures, [("walk", 3), ("march", 1)], styles, speeds, seed, 0.1, 0, standing, groups)


def held(ways, count, cast, seconds=10, fps=30, heroes=()):
    """The routes, and everyone's place on each frame."""
    crowd = Crowd(ways, cast.walkers(count), False, cast.seed, Hold(seconds, fps), heroes, cast=cast.walkers)
    routes = run(plan_routes(crowd))
    places = np.full((len(routes), round(seconds * fps) + 1), np.nan, complex)
    for row, route in zip(places, routes, strict=True):
        frames = np.arange(round(route.times[0] * fps), round(route.times[-1] * fps) + 1)
        row[frames] = to_xy(route.at(frames / fps))
    return routes, places


def hero(times, places, height=0):
    seconds = np.arange(0, times[-1] + 0.05, 0.1)
    points = to_xyz(np.interp(seconds, times, np.array(places, complex)), height)
    return Hero("Ada", 10, points, np.ones(len(points), bool), 0.3, 1), np.interp(np.arange(301) / 30, times, places)


@pytest.mark.parametrize("seed", range(12))
def test_the_shares_are_as_near_as_whole_people_come(seed):
    rng = np.random.default_rng(seed)
    count, (standing, groups) = int(rng.integers(1, 80)), rng.random(2) * 0.9
    cast = casting(seed, (ADULT, STOUT), standing, groups)
    walkers = cast.walkers(count)
    sizes = Counter(np.cumsum([not walker.joins for walker in walkers]).tolist()).values()
    moving = [walker for walker in walkers if walker.speed]
    assert len(walkers) == count and max(sizes) <= 3 and abs(count - len(moving) - standing * count) <= 0.5
    assert abs(sum(size for size in sizes if size > 1) - groups * count) < 2
    assert abs(sum(bool(walker.style) for walker in walkers) - count / 3) <= 2.5
    assert abs(sum(walker.label == "march" for walker in moving) - len(moving) / 4) <= 2.5
    for now, later in zip(walkers, cast.walkers(count, 1), strict=True):
        assert (now.way, now.joins, now.style) == (later.way, later.joins, later.style)
        assert now.character != later.character


@pytest.mark.parametrize(("seed", "fps"), [(0, 30), (1, 25), (2, 12), (3, 60)])
def test_a_street_stays_full_and_people_come_and_go_only_at_its_ends(seed, fps):
    routes, places = held(street(), 15, casting(seed), fps=fps)
    present = ~np.isnan(places)
    counts = present.sum(axis=0)
    assert counts.max() == counts[0] == 15 and counts.min() >= 13 and np.mean(counts == 15) > 0.8 and len(routes) > 22
    changes = np.diff(present.astype(np.int64))
    ends = np.r_[places[:, 1:][changes > 0], places[:, :-1][changes < 0]].real
    assert np.abs(np.abs(ends - LENGTH / 2) - LENGTH / 2).max() < 0.45 and np.nanmax(np.abs(places.imag)) < 2.5
    assert (np.abs(places[:, -1] - places[:, 0]) == 0).sum() == 3
    a, b = np.triu_indices(len(routes), 1)
    assert np.nanmin(np.abs(places[a] - places[b])) > 0.53


def turn_of(route):
    return next(cue for cue in route.cues if isinstance(cue, StopAndFace))


def looks_of(route):
    return [cue for cue in route.cues if isinstance(cue, Look)]


def test_companions_keep_together_and_look_only_at_each_other():
    routes, places = held(street(6), 14, casting(0, standing=0.35, groups=1))
    routes = with_glances(routes, Clock(1, 30), np.random.default_rng(0))
    apart = []
    for (a, one), (b, other) in combinations(enumerate(routes), 2):
        if one.person.party == other.person.party:
            apart.append(np.abs(places[a] - places[b]))
            if not one.person.walker.speed:
                assert abs(np.angle((places[b, 0] - places[a, 0]) / np.exp(1j * turn_of(one).facing))) < 0.53
                assert looks_of(one) and looks_of(other)
    assert np.nanpercentile(apart, 90) < 1.7
    gazes = [(route, routes[look.target]) for route in routes for look in looks_of(route)]
    assert sum(bool(route.person.walker.speed) for route, _ in gazes) > 5
    assert all(target is not route and target.person.party == route.person.party for route, target in gazes)


def test_spacing_follows_each_bodys_own_width():
    routes, places = held(street(6), 10, casting(1, (ADULT, STOUT)))
    girths = np.array([route.person.walker.girth for route in routes])
    a, b = np.triu_indices(len(routes), 1)
    apart = np.abs(places[a] - places[b])
    assert np.nanmin(apart - (girths[a] + girths[b])[:, None]) > 0.08 and np.nanmin(apart) < 1.2


@pytest.mark.parametrize(
    ("times", "stops"), [([0, 3, 5, 7, 10], [0, 4, 4, 6 + 2j, 6 - 2j]), ([0, 2, 6], [14, 14, -2]), ([0, 1], [6, 6])]
)
def test_everyone_keeps_clear_of_a_hero(times, stops):
    ada, track = hero(times, stops)
    assert 0.6 < np.nanmin(np.abs(held(street(), 14, casting(2), heroes=[ada])[1] - track)) < 1.5


def test_a_hero_who_blocks_the_way_is_named_unless_on_another_floor():
    ada, track = hero([0, 1], [6, 6], height=3)
    cast = Casting(1, [ADULT], [("walk", 1)], [(None, 1)], np.array([[1.3]]))
    assert np.nanmin(np.abs(held(street(1)[:1], 2, cast, heroes=[ada])[1] - track)) < 0.4
    with pytest.raises(StridepathError, match="No walker can keep clear of 'Ada'"):
        held(street(1, height=3)[:1], 1, cast, seconds=20, heroes=[ada])


def test_the_planner_steers_by_the_function_that_it_is_given():
    def slowly(situation):
        return situation.flow.direction * situation.speeds / 2

    (route,) = run(plan_routes(Crowd(street()[:1], [Walker(0, 3, 1)], steering=slowly)))
    assert route.times[-1] == pytest.approx(LENGTH / 1.5, abs=0.15)
