import re

import numpy as np
import pytest
from making import BODY, follow_timed, sample_library, slide, speeds, track
from stridepath.core import archive
from stridepath.core.arrays import to_xy, to_xyz
from stridepath.core.body.clearance import BodyBuild
from stridepath.core.clips.labels import RUN
from stridepath.core.errors import StridepathError
from stridepath.core.path.path import make_path
from stridepath.core.path.scenery import Scenery
from stridepath.core.planners.crowd import orca
from stridepath.core.planners.crowd.floors import across_set
from stridepath.core.planners.crowd.people import Walker
from stridepath.core.planners.crowd.plan import plan_routes
from stridepath.core.planners.crowd.simulation import Crowd
from stridepath.core.planners.crowd.ways import corridor
from stridepath.core.request.route import Route
from stridepath.core.work import run


def closest(routes):
    grid = np.full((len(routes), 2000), np.nan, complex)
    for row, route in zip(grid, routes, strict=True):
        row[np.round(route.times * 10).astype(np.int64)] = to_xy(route.points)
    a, b = np.triu_indices(len(routes), 1)
    return np.nanmin(np.abs(grid[a] - grid[b]))


def street(count, width=4, full=False, seed=0, origin=(0, 0)):
    ends = np.array([(0, 0), (15, 0)]) + origin
    ways = [corridor(make_path(points), width, 1) for points in (ends, ends[::-1])]
    return run(
        plan_routes(Crowd(ways, [Walker(n % 2, 1.1 + 0.3 * (n * 0.618 % 1), 1) for n in range(count)], full, seed))
    )


def square(centre, half):
    corners = to_xyz(centre + half * np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]))
    return corners[[[0, 1, 2], [0, 2, 3]]]


@pytest.mark.parametrize("seed", range(5))
def test_neighbours_and_the_linear_programme_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    places = to_xy(rng.uniform(-9, 9, (80, 3)))
    assert set(zip(*orca.close_pairs(places, 2.5), strict=True)) == set(
        zip(*np.nonzero(np.abs(np.abs(places[:, None] - places) - 1.25) < 1.25), strict=True)
    )
    normals = np.exp(2j * np.pi * rng.random((30, 5)))
    points, wanted = -normals * rng.random((30, 5)), to_xy(rng.normal(size=(30, 3)))
    grid = (np.linspace(0, 1, 150)[:, None] * np.exp(2j * np.pi * np.arange(500) / 500)).ravel()
    for best, wish, point, normal in zip(
        orca.best_velocities(wanted, np.ones(30), points, normals, 5), wanted, points, normals, strict=True
    ):
        allowed = grid[(orca.inner(grid[:, None] - point, normal) >= 0).all(axis=1)]
        assert (
            orca.inner(best - point, normal).min() > -1e-6 and abs(best - wish) <= np.abs(allowed - wish).min() + 1e-6
        )


@pytest.mark.parametrize(("count", "width", "full"), [(30, 4, False), (16, 2, False), (20, 4, True)])
def test_opposing_streams_keep_apart_and_inside(count, width, full):
    routes = street(count, width, full, seed=count)
    assert closest(routes) > 0.55 and max(np.abs(route.points[:, 1]).max() for route in routes) < width / 2
    assert all(abs(route.points[-1, 0] - 7.5) >= 7.49 for route in routes)
    assert (max(route.times[0] for route in routes) == 0) == full


@pytest.mark.parametrize("origin", [(5000, 5000), (-5000, 300), (500_000, -6_000_000)])
def test_a_crowd_far_from_the_origin_avoids_as_it_does_near_it(origin):
    places = to_xy(np.random.default_rng(0).uniform(-9, 9, (80, 3)))
    near_pairs, far_pairs = (orca.close_pairs(places + shift, 0.6) for shift in (0, complex(*origin)))
    assert set(zip(*far_pairs, strict=True)) == set(zip(*near_pairs, strict=True)) != set()
    near, far = street(12), street(12, origin=origin)
    assert closest(far) > 0.55
    for here, there in zip(near, far, strict=True):
        np.testing.assert_allclose(there.points[:, :2] - origin, here.points[:, :2], atol=0.01)


def test_too_many_are_refused_with_a_number_that_fits():
    with pytest.raises(StridepathError, match=r"300 walkers do not fit.*; (\d+) would") as refusal:
        street(300, full=True)
    fits = int(re.search(r"(\d+) would", str(refusal.value))[1])
    assert fits > 15 and len(street(fits, full=True)) == fits


def test_walkers_go_round_obstacles_between_areas():
    pillar = square(5, 1.5) + [0, 0, 1]
    way = run(across_set(square(0, 1), square(10, 1), Scenery.of({"Pillar": pillar}), BodyBuild.adult()))
    routes = run(plan_routes(Crowd([way], [Walker(0, 1.2, 1)] * 10)))
    every = np.concatenate([route.points for route in routes])
    assert np.abs(every[:, :2] - [5, 0]).max(axis=1).min() > 1.75 and closest(routes) > 0.55
    assert all(np.abs(route.points[-1, :2] - [10, 0]).max() < 1.2 for route in routes)
    with pytest.raises(StridepathError, match="no way"):
        run(
            across_set(square(0, 1), square(10, 1), Scenery.of({"Lid": square(10, 2.5) + [0, 0, 1]}), BodyBuild.adult())
        )


def along(times, places, fps=30):
    result, first = follow_timed(
        sample_library(), Route("a", np.array(times, float), to_xyz(np.array(places, complex))), fps
    )
    assert (
        first == 1 + round(times[0] * fps) and len(result.motion) == round(times[-1] * fps) - round(times[0] * fps) + 1
    )
    return result, np.abs(
        np.interp((first - 1 + np.arange(len(result.motion))) / fps, times, np.array(places, complex)) - track(result)
    )


@pytest.mark.parametrize("seed", range(8))
def test_a_timed_route_is_kept_to(seed):
    rng = np.random.default_rng(seed)
    spans, paces = rng.uniform(2, 5, 6), rng.choice([0, 0.9, 1.25, 1.5, 2.9], 6)
    places = np.r_[0, np.cumsum(spans * paces * np.exp(1j * np.cumsum(rng.uniform(-1, 1, 6))))]
    result, errors = along(np.r_[0, np.cumsum(spans)] + seed, places, (24, 30)[seed % 2])
    assert errors.mean() < 0.1 and result.report.foot_slide_cm_s < 0.5


@pytest.mark.parametrize(
    ("times", "places"),
    [
        ([0, 20], [0, 2]),
        ([0, 60], [0, 1j]),
        ([0, 20], [0, 4]),
        ([0, 1, 2, 4], [0, 0, 0.4, 0.4]),
        ([0, 0.5], [0, 0.3]),
        ([0, 4, 14, 18], [0, 5, 6, 6 + 5j]),
    ],
)
def test_short_and_creeping_routes_are_followed_on_planted_feet(times, places):
    result, errors = along(times, places)
    assert errors.max() < 0.22 and slide(BODY, result.motion) < 0.5


def test_a_route_stands_runs_or_is_refused_as_its_speed_says():
    result, _ = along([0, 4, 7, 12], [0, 5, 5, 20])
    assert speeds(result)[140:191].max() < 0.15 and np.abs(track(result)[140:195] - 5).max() < 0.04  # it leans to go
    assert (result.label[270:] == RUN).all() and slide(BODY, result.motion) < 0.5
    assert along([1, 4], [2j, 2j])[1].max() < 0.06  # its hips go from foot to foot
    with pytest.raises(StridepathError, match=r"'a' moves at 125\.0 m/s"):
        along([0, 4], [0, 500])


def test_an_archive_is_whole_or_nothing(tmp_path):
    route, file = Route("a", np.arange(3.0), np.eye(3), ("walk",) * 3), tmp_path / "route.npz"
    unfinished = archive.save(file, route)
    next(unfinished)
    unfinished.close()
    assert not list(tmp_path.iterdir())
    run(archive.save(file, route))
    data, rng = file.read_bytes(), np.random.default_rng(0)
    assert run(archive.load(file, (Route,))).labels == route.labels and run(archive.load(file, ())) is None
    for at in rng.integers(len(data), size=200):
        file.write_bytes(data[:at] + rng.bytes(1) + data[at + 1 :] * int(rng.integers(2)))
        back = run(archive.load(file, (Route,)))
        assert back is None or np.array_equal(back.points, route.points)
