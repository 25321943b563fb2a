"""Followers who line up in a set, companions and crowds on stairs, slow routes, and those who stand and talk."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from making import BODY, follow_timed, library_from, pack, performer, samples, stooped, track
from stridepath.core.arrays import norm, to_xy, to_xyz
from stridepath.core.body.clearance import BodyBuild, Bulk
from stridepath.core.errors import StridepathError
from stridepath.core.motion import quat
from stridepath.core.path.ground import make_level_ground
from stridepath.core.path.path import make_path
from stridepath.core.path.scenery import Scenery
from stridepath.core.planners.company.formation import form
from stridepath.core.planners.company.meeting import Meeting, plan_meeting
from stridepath.core.planners.company.members import Member
from stridepath.core.planners.company.plan import resize_body
from stridepath.core.planners.company.trailing import trail_of
from stridepath.core.planners.crowd.glances import with_glances
from stridepath.core.planners.crowd.people import Walker
from stridepath.core.planners.crowd.plan import plan_routes
from stridepath.core.planners.crowd.simulation import Crowd
from stridepath.core.planners.crowd.trails import Hold
from stridepath.core.planners.crowd.ways import corridor
from stridepath.core.request.route import Route
from stridepath.core.request.shot import Clock, Shot
from stridepath.core.take.course import TOO_FAST, read_course
from stridepath.core.work import run

ADULT = Bulk(1.0, 0.28, 0.3, 0.3, 0.2, 0.1, 0.7)


def quad(a, b, c, d):
    return np.array([[a, b, c], [a, c, d]], float)


def floor(west, side):
    return quad((west, -side, 0), (9, -side, 0), (9, side, 0), (west, side, 0))


def straight(speed, seconds, label=None):
    return Route("Ann", np.array([0, seconds]), to_xyz(np.array([0j, speed * seconds])), (label,) * 2 if label else ())


def trail_in(parts):
    times = np.arange(120) / 30
    leader = Route("Hero", times, to_xyz(times + 0j))
    return run(trail_of(leader, [ADULT] * 3, 1.2, Scenery.of(parts), BodyBuild.adult()))


@pytest.mark.parametrize("room", [0.4, 1.1, 2.0])
@pytest.mark.parametrize("is_walled", [False, True])
def test_followers_line_up_on_the_floor_that_there_is(room, is_walled):
    wall = quad((-room, -5, 0), (-room, 5, 0), (-room, 5, 2.4), (-room, -5, 2.4))
    trail = trail_in({"Floor": floor(-9, 5), "Wall": wall} if is_walled else {"Floor": floor(-room, 5)})
    places = to_xy(trail.path.at(trail.distance[0] - np.array([0, 1.2, 2.4])))
    assert places.real.min() > 0.15 - room and np.abs(np.diff(places)).min() > 0.9


def test_followers_are_straight_behind_in_the_open_and_refused_at_a_dead_end():
    assert trail_in({"Floor": floor(-9, 5)}).path.points[0] == pytest.approx([-2.4, 0, 0], abs=0.01)
    with pytest.raises(StridepathError, match="no room behind or beside 'Hero'"):
        trail_in({"Floor": floor(-0.5, 0.5)})


@pytest.mark.parametrize("share", [0.95, 1.01, 1.1])
def test_a_route_that_is_too_fast_to_walk_is_run(share):
    library = pack()
    walk = library.gaits[library.find_gait("walk")]
    route = straight(share * TOO_FAST * walk.fast, 3)
    course = read_course(performer(library), route, np.arange(91) / 30)
    assert (course.gaits == library.find_gait("run")).all()


@pytest.mark.parametrize("label", ["run", ""])
@pytest.mark.parametrize("seconds", [(0.2, 0, 0), (1, 0, 0), (0.7, 3, 0), (0, 3, 0.7)])
def test_a_runner_who_is_only_briefly_on_the_route_still_runs(label, seconds):
    library = pack()
    running = np.repeat([True, False, True], np.round(np.multiply(seconds, 30)).astype(int))
    walk, times = library.gaits[library.find_gait("walk")], np.arange(len(running)) / 30
    metres = np.cumsum(np.where(running, 3 * walk.fast, walk.speed)) / 30
    labels = tuple(np.where(running, "run", "walk").tolist()) if label else ()
    course = read_course(performer(library), Route("A", times, to_xyz(metres + 0j), labels), times)
    assert (course.gaits[running] == library.find_gait("run")).all()


def test_a_refusal_for_speed_gives_two_figures_that_differ():
    library = pack()
    route = straight(1.001 * TOO_FAST * library.gaits[library.find_gait("walk")].fast, 3, "walk")
    with pytest.raises(StridepathError, match=r"moves at (\S+) m/s .* reach (?!\1)"):
        read_course(performer(library), route, np.arange(91) / 30)


def test_a_slow_route_takes_short_steps_and_a_creeping_one_pauses():
    library = pack()
    usual = library.gaits[library.find_gait("walk")].speed
    result, _ = follow_timed(library, straight(0.4 * usual, 5))
    assert result.report.time_warp < 0.3
    assert read_course(performer(library), straight(0.17 * usual, 5), np.arange(151) / 30).shuffles.any()


def test_a_file_holds_until_its_last_is_off_the_stairs():
    def widths(places, _directions, most):
        return np.where(np.abs(places[:, :1] - 6) < 1, [0.4, 0.4], most)

    formation = form(make_path([(0, 0), (20, 0)]), lambda at: 0.6 * at.clip(5, 9), [ADULT] * 2, 0.8, widths, False)
    last = formation.along(formation.distance)[1]
    assert formation.strung[(last > 5) & (last < 9.3)].min() > 0.99 and formation.strung[-1] == 0


def test_a_crowd_takes_stairs_at_a_walks_steps_a_second():
    way = corridor(make_path([(0, 0, 0), (5, 0, 0), (8, 0, 2), (13, 0, 2)]), 2, 1.0)
    (route,) = run(plan_routes(Crowd([way], [Walker(0, 1.3, 1.0)])))
    along, speeds = route.points[:, 0], np.gradient(route.points[:, 0], route.times)
    assert 0.3 < np.median(speeds[(along > 6) & (along < 7.5)]) < 0.55 and np.median(speeds[along > 10]) > 1.2


@cache
def talkative():
    clips = {name: samples()[name].motion for name in ("idle", "walk")}
    return library_from(clips | {"Idle_Talking_Loop": stooped(clips["idle"], 25)})


def test_those_who_stand_together_talk_in_turns():
    pair = [Walker(0, 0.0, 1.0), Walker(0, 0.0, 1.0, joins=True)]
    routes = run(plan_routes(Crowd([corridor(make_path([(0, 0), (20, 0)]), 6, 1.0)], pair, True, 0, Hold(15, 30))))
    routes = with_glances(routes, Clock(1, 30), np.random.default_rng(0))
    turns = sorted((first, last, n) for n, route in enumerate(routes) for first, last in route.talks)
    assert len(turns) > 1 and all(a[1] < b[0] and a[2] != b[2] for a, b in zip(turns, turns[1:], strict=False))

    quiet = straight(0, 5)
    silent, talking = (follow_timed(talkative(), each)[0].motion for each in (quiet, replace(quiet, talks=((2.5, 4),))))
    apart = quat.angle(silent.rotations[:, BODY.chest], talking.rotations[:, BODY.chest])
    assert apart[:45].max() < 0.01 and apart[80:115].min() > 0.2
    ankles = [leg.ankle for leg in BODY.legs]
    assert norm(talking.positions[:, ankles] - talking.positions[0, ankles]).max() < 0.01


def test_one_who_stands_alone_shifts_its_weight():
    places = track(follow_timed(pack(), straight(0, 12))[0])
    assert 0.04 < np.abs(places - places[:, None]).max() < 0.15


def test_a_meeting_that_is_too_early_names_a_frame_that_suits_both():
    members = [
        Member(name, performer(pack(), target=resize_body(pack().body, size))) for name, size in (("A", 1), ("B", 0.7))
    ]
    shot = Shot(make_path([(0, 0), (6, 0)]), make_level_ground(0), Clock(1, 30))
    with pytest.raises(StridepathError, match=r"^'B' cannot get to the meeting by frame 10\. The earliest") as refusal:
        run(plan_meeting(members, shot, Meeting(1.0, at=2.5, frame=10), [0, 1]))
    frame = int(str(refusal.value).split()[-1])
    assert len(run(plan_meeting(members, shot, Meeting(1.0, at=2.5, frame=frame), [0, 1]))) == 2
