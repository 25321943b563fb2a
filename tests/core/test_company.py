"""Walking abreast and in file, meeting and following."""

import numpy as np
import pytest
from making import pack, performer, points, track
from stridepath.core.arrays import X, runs, smooth, to_xy, to_xyz, wrap
from stridepath.core.body.clearance import Bulk
from stridepath.core.errors import StridepathError
from stridepath.core.motion import quat
from stridepath.core.path.ground import make_level_ground
from stridepath.core.path.path import make_path
from stridepath.core.planners.company.formation import form
from stridepath.core.planners.company.meeting import Meeting, plan_meeting
from stridepath.core.planners.company.members import Member, RoutedPart
from stridepath.core.planners.company.plan import plan_company, resize_body
from stridepath.core.planners.company.trailing import routes_behind, trail_of
from stridepath.core.request.route import Route
from stridepath.core.request.shorthand import Cue, checked_cues
from stridepath.core.request.shot import Clock, Effort, Shot
from stridepath.core.request.spans import Style
from stridepath.core.take.scheduling import shot_of_route
from stridepath.core.work import run

CLOCK = Clock(1, 30)


def cast(*sizes):
    return [
        Member(name, performer(pack(), target=resize_body(pack().body, size)))
        for name, size in zip("AB", sizes, strict=True)
    ]


def body_of(member):
    return member.performer.retargeter.target


def shot(line, *cues):
    path = make_path(points(line))
    return Shot(path, make_level_ground(0), CLOCK, checked_cues(cues, path))


def walked(members, line, *cues):
    routes = run(plan_company(members, shot(line, *cues), 0.8)).routes()
    parts = [
        RoutedPart(shot_of_route(members[n].performer, route, lambda _: make_level_ground(0), CLOCK, n, Effort.FULL))
        for n, route in enumerate(routes)
    ]
    results = [run(part.perform(member.performer)) for part, member in zip(parts, members, strict=True)]
    return results, [track(result, body_of(member)) for result, member in zip(results, members, strict=True)]


def stands(places):
    return np.array(runs(np.abs(np.gradient(smooth(places, 2, keep_slope=True))) * 30 < 0.2))


@pytest.mark.parametrize("seed", range(25))
def test_any_company_passes_any_door_without_touching_it_or_each_other(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.uniform(0.5, 1.3, rng.integers(2, 5))
    bulks = [Bulk(size, *[size * rng.uniform(0.25, 0.5)] * 3, 0.2 * size, 0.1 * size, 0.7 * size) for size in sizes]
    door, jambs = rng.uniform(0, 50), max(bulk.radius for bulk in bulks) + rng.uniform(0.02, 1, 2)

    def widths(places, _directions, most):
        return np.where(np.abs(places[:, :1] - door) < 0.2, jambs, most)

    formation = form(make_path([(0, 0), (50, 0)]), np.zeros_like, bulks, rng.uniform(0.3, 1.2), widths, False)
    places = to_xy(formation.points(np.linspace(formation.head_start, 50, 2000)))
    assert (np.diff(places.real) > 0).all() and places.real.min() == pytest.approx(0, abs=1e-6)
    assert np.ptp(places[:, 0 if door > 25 else -1].real) < 1e-6
    for n, (own, bulk) in enumerate(zip(places, bulks, strict=True)):
        across = own[np.abs(own.real - door) < 0.2].imag
        assert (across + bulk.radius <= jambs[0]).all() and (bulk.radius - across <= jambs[1]).all()
        for other in range(n):
            assert np.abs(own - places[other]).min() > 0.9 * (bulk.radius + bulks[other].radius)


def test_an_adult_and_a_child_keep_abreast_round_a_corner():
    results, (left, right) = walked(cast(1, 0.7), [0, 4, 4 + 4j])
    way = smooth(np.gradient(left + right), 9)
    assert np.abs((left - right) * np.abs(way) / way - 0.8j).max() < 0.12
    assert max(result.report.foot_slide_cm_s for result in results) < 0.5


def test_two_of_a_size_stop_and_start_as_one_but_do_not_march():
    cues = Cue(0, wait=1), Cue(3, wait=1.5), Cue(12, frame=480), Style("old", along=(0, 2))
    results, (left, right) = walked(cast(1, 1), [0, 16], *cues)
    assert np.abs(stands(left) - stands(right)).max() <= 6 and np.ptp(stands(left)[1]) >= 45
    assert abs(left[479] + right[479] - 24) < 0.15
    quick, slow = (np.nonzero(result.contacts[1:] & ~result.contacts[:-1])[0] for result in results)
    assert len(quick) > len(slow) and slow[-1] - quick[len(slow) - 1] > 1.3 * np.median(np.diff(quick))  # steps behind
    assert all(any("Old" in source.clip for source in result.report.sources) for result in results)


def test_they_break_into_a_run_together():
    results, (left, right) = walked(cast(1, 0.75), [0, 22], Cue(4, label="run"), Cue(17, label="walk"))
    assert np.abs(left - right - 0.8j).max() < 0.15
    assert np.mean(results[0].label == results[1].label) > 0.9 and len(set(results[0].label)) == 2


def test_a_way_that_doubles_back_is_refused():
    with pytest.raises(StridepathError, match=r"'A' and 'B' would walk into each other 5\.\d m along"):
        walked(cast(1, 1), [0, 5, 0.1j])


@pytest.mark.parametrize("meeting", [Meeting(1.0), Meeting(1.2, at=3, frame=200)])
def test_two_meet_on_one_frame_face_to_face_and_eye_to_eye(meeting):
    members, hips, heads, sights = cast(1, 0.7), [], [], []
    parts = run(plan_meeting(members, shot([0, 5, 5 + 3j]), meeting, [0, 1]))
    for part, member in zip(parts, members, strict=True):
        motion, body = run(part.perform(member.performer)).motion, body_of(member)
        hips.append(to_xy(body.hips(motion.positions)))
        heads.append(motion.positions[-1, body.neck[-1]])
        sights.append(quat.rotate(motion.rotations[-1, [body.pelvis, body.neck[-1]]], X))
    arrival = (meeting.frame or parts[0].arrival) - 1
    assert abs(hips[0][-1] - hips[1][-1]) == pytest.approx(meeting.gap, abs=0.05)
    for n in (0, 1):
        is_there = np.abs(hips[n] - hips[n][-1]) < 0.05 * body_of(members[n]).scale  # and settles from then on
        assert len(hips[n]) == arrival + 61 and abs(np.argmax(is_there) - arrival) <= 2
        toward = heads[1 - n] - heads[n]
        assert abs(wrap(np.angle(to_xy(sights[n][0])) - np.angle(to_xy(toward)))) < 0.2
        assert sights[n][1] @ toward / np.linalg.norm(toward) > np.cos(0.15)


def following(times, places):
    members, even = cast(1, 0.8), np.arange(30 * times[-1] + 1) / 30
    leader = Route("Hero", even, to_xyz(np.interp(even, times, np.array(places, complex))))
    bulks = [member.bulk([None]) for member in (members[0], *members)]
    trail = run(trail_of(leader, bulks, 1.2, None, members[0].build))
    return [to_xy(route.points) for route in routes_behind(trail, members, make_level_ground(0), None, CLOCK)]


def test_followers_keep_to_the_leaders_footsteps_and_wait_when_it_does():
    first, second = following([0, 4, 7, 11], [0, 4, 4, 4 + 4j])
    assert np.abs(first[[0, 165, -1]] - [-1.2, 2.8, 4 + 2.8j]).max() < 0.15
    assert np.abs(second[[0, 165, -1]] - [-2.4, 1.6, 4 + 1.6j]).max() < 0.15


def test_a_leader_who_stays_or_turns_back_is_refused():
    with pytest.raises(StridepathError, match="'Hero' goes nowhere"):
        following([0, 4], [0, 0.2])
    with pytest.raises(StridepathError, match=r"'Hero' would turn back into 'A' on frame 1[2-4]\d"):
        following([0, 4, 8], [0, 4, 0])
