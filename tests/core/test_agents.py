from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
import pytest
from making import BODY, samples
from steering import shrink
from stridepath.core.arrays import to_xy, to_xyz
from stridepath.core.body import skin
from stridepath.core.body.clearance import BodyBuild
from stridepath.core.errors import StridepathError
from stridepath.core.learn.run import TrainingRun
from stridepath.core.path.path import make_path
from stridepath.core.path.scenery import Scenery
from stridepath.core.planners.agents import layouts, senses, training
from stridepath.core.planners.agents.arenas import Errands
from stridepath.core.planners.agents.coaching import with_help
from stridepath.core.planners.agents.crowds import make_learned_steering
from stridepath.core.planners.agents.movers import Limits, Movers
from stridepath.core.planners.agents.planning import plan_stories
from stridepath.core.planners.agents.rehearsal import STEP, Margins, Playthrough, Scene, SceneRehearsal, Tactics
from stridepath.core.planners.agents.roles import Role
from stridepath.core.planners.agents.senses import CHASING, GOING
from stridepath.core.planners.agents.teacher import teach_velocities
from stridepath.core.planners.agents.terrain import survey
from stridepath.core.planners.agents.touches import beads_of, mutual_depths
from stridepath.core.planners.crowd.people import Hero, Heroes, Walker
from stridepath.core.planners.crowd.plan import plan_routes
from stridepath.core.planners.crowd.simulation import Crowd
from stridepath.core.planners.crowd.ways import corridor
from stridepath.core.work import run

pytestmark = pytest.mark.lengthy

FACES = [0, 1, 3, 0, 3, 2, 4, 6, 7, 4, 7, 5, 0, 4, 5, 0, 5, 1, 2, 3, 7, 2, 7, 6, 0, 2, 6, 0, 6, 4, 1, 5, 7, 1, 7, 3]


def policy(seed=0, wildness=0):
    """With no wildness, each goes straight at its aim."""
    rng = np.random.default_rng(seed)
    weights = GOING.init_weights(rng) | CHASING.init_weights(rng)
    return {name: array * wildness if ".actor.2" in name else array for name, array in weights.items()}


def role(name, start, goal=None, speed=1.4, **wants):
    return Role(name, BodyBuild.adult(), speed, 2.0, to_xyz(start), None if goal is None else to_xyz(goal), **wants)


def scene_of(roles, seconds, **boxes):
    faces = {}
    for name, (low, high) in boxes.items():
        corners = [(x, y, z) for x in (low.real, high.real) for y in (low.imag, high.imag) for z in (0, 2.5)]
        faces[name] = np.array(corners, float)[FACES].reshape(-1, 3, 3)
    scenery = Scenery.of(faces).add_endless_floor(0) if faces else Scenery.of({})
    return Scene(roles, run(survey(scenery, roles, seconds)), Margins(*np.full((2, len(roles)), 0.05)), seconds)


def stories_of(scene):
    return run(plan_stories(scene, policy(), 0))[1]


@pytest.mark.parametrize(("start", "velocity"), [(10 + 0j, -1.2), (5 - 4.9j, 1.1j), (1.5 + 0j, 0.4), (9 + 4j, -1 - 1j)])
def test_an_agent_goes_round_a_hero_who_travels(start, velocity):
    times = np.arange(0, 14, STEP)
    hero = Hero("Hero", 1 / STEP, to_xyz(start + velocity * times), np.ones(len(times), bool), 0.25, 1.0)
    scene = scene_of([role("Ann", 0j, 10 + 0j)], times[-1])
    (heedless,), (story,) = (stories_of(replace(scene, heroes=Heroes(heroes))) for heroes in ([], [hero]))
    gaps = [np.abs(to_xy(each.points[: len(times)] - hero.points)).min() for each in (heedless, story)]
    assert gaps[0] < 0.5 < 0.6 < gaps[1] and abs(to_xy(story.points[-1]) - 10) < 0.3


def outside(places, low, high):
    x = np.maximum(np.maximum(low.real - places.real, places.real - high.real), 0)
    return np.hypot(x, np.maximum(np.maximum(low.imag - places.imag, places.imag - high.imag), 0))


@cache
def floors():
    return run(layouts.draw_layouts(len(layouts.KINDS), np.random.default_rng(0)))


def test_whatever_is_wanted_a_mover_keeps_to_its_speed_and_turning():
    rng = np.random.default_rng(0)
    limits = Limits(np.ones(50), np.full(50, 0.3), rng.uniform(0.7, 4.5, 50), rng.uniform(1.4, 3, 50))
    movers = Movers.standing(limits, np.zeros(50, complex), np.ones(50, complex))
    for step in range(100):
        if step % 10 == 0:
            wanted = 10 * (rng.standard_normal((50, 2)) @ [1, 1j])
        before, movers = movers, movers.steer(wanted, limits.speed, STEP)
        turns = np.abs(np.angle(movers.headings / before.headings)) / STEP
        assert (np.abs(movers.places - before.places) / STEP <= limits.speed + 1e-9).all()
        assert (turns <= limits.turn_rate + 1e-9).all() and (turns * movers.speeds <= 4.5).all()
        assert np.abs(movers.speeds - before.speeds).max() / STEP < 3.61


def test_rays_end_at_a_wall_at_any_scale():
    scale = np.array([1.0, 3.0])
    movers = Movers.standing(Limits(scale, 0.3 * scale, scale, scale), np.zeros(2, complex), np.ones(2, complex))
    directions = np.exp(1j * np.radians([[0, 40, 180]] * 2))
    lengths = senses.cast_rays(movers, directions, lambda places: 2 * scale[:, None] - places.real)
    wall = 2 + senses.RAY_SLACK
    assert np.allclose(lengths, [wall, wall / np.cos(np.radians(40)), senses.SIGHT], atol=0.06)


def test_routes_are_straight_on_an_open_floor_and_the_teacher_gets_there_on_every_kind():
    spots, zeros = floors().spots[0], np.zeros(layouts.SPOTS - 1, np.int64)
    assert np.allclose(floors().left(zeros, zeros, spots[1:]), np.abs(spots[1:] - spots[0]), rtol=0.05)
    errands = Errands(floors(), np.arange(len(layouts.KINDS)), np.random.default_rng(3))
    assert np.isfinite(run(training.run_errands(errands, teach_velocities))).mean() > 0.9


def test_training_that_is_stopped_in_every_stage_ends_the_same(monkeypatch):
    shrink(monkeypatch)
    monkeypatch.setattr(training, "draw_layouts", lambda count, rng: (yield from ()) or floors())
    whole, stopped = (run(training.STEERING.begin(None)) for _ in range(2))
    run(training.STEERING.advance(None, whole))
    for step in (1, 3, 5):
        next(islice((0 for _ in training.STEERING.advance(None, stopped) if stopped.step == step), 1))
        stopped = TrainingRun.from_bytes(stopped.to_bytes())
    run(training.STEERING.advance(None, stopped))
    assert stopped.finished and stopped.to_bytes() == whole.to_bytes()


@pytest.mark.parametrize("seed", range(2))
def test_whatever_the_policy_does_no_disc_enters_another_or_a_thin_wall(seed):
    wall = (-0.01 - 1j, 0.01 + 1j)
    ring = 2 * np.exp(2j * np.pi * (np.arange(8) + 0.5) / 8)
    roles = [role(str(n), place, speed=1 + n / 2, rival=(n + 4) % 8) for n, place in enumerate(ring)]
    tactics = Tactics(np.zeros(8, bool), np.zeros(8), np.full(8, np.inf))
    played = run(SceneRehearsal(scene_of(roles, 4, wall=wall), to_xyz(ring), policy(seed, 8 * seed), tactics).play())
    places, (a, b) = to_xy(played.points), np.triu_indices(8, 1)
    assert np.abs(np.diff(places, axis=0)).sum(axis=0).min() > 0.3
    assert np.abs(places[:, a] - places[:, b]).min() > 0.66 - 1e-6 and outside(places, *wall).min() > 0.31


def test_one_who_is_lost_in_a_dead_end_is_shown_the_way():
    walls = {"end": (1 - 1j, 1.1 + 1j), "left": (-1 + 1j, 1.1 + 1.1j), "right": (-1 - 1.1j, 1.1 - 1j)}
    (story,) = stories_of(scene_of([role("Anna", 0j, 2.5 + 0j)], 11, **walls))
    assert abs(to_xy(story.points[-1]) - 2.5) < 0.1 and story.notes == ["'Anna' is shown its way by the route finder"]


def test_one_who_cannot_arrive_stops_and_is_named_with_the_cause():
    roles = [role("Anna", -2 + 0j, 0j), role("Ben", 3j, 30 + 3j)]
    anna, ben = stories_of(scene_of(roles, 6, Crate=(-0.6 - 0.6j, 0.6 + 0.6j)))
    assert "'Anna' does not arrive" in anna.notes[0] and "'Crate'" in anna.notes[0]
    assert np.ptp(anna.points[-20:], axis=0).max() < 1e-6
    assert "'Ben' does not arrive" in ben.notes[0] and "time runs out" in ben.notes[0]


def test_a_chase_ends_with_both_standing_at_arms_length():
    roles = [role("Cat", 0j, speed=3.5, rival=1), role("Mouse", 4 + 0j, rival=0, flees=True)]
    cat, mouse = stories_of(scene_of(roles, 10))
    assert 0.7 < mouse.points[-1, 0] - cat.points[-1, 0] < 1 and 6 < mouse.points[-1, 0] < 11
    assert mouse.caught_by == 0 and "gets to 'Mouse'" in cat.notes[0]


def test_those_who_start_too_near_are_moved_apart_or_refused():
    anna, ben = stories_of(scene_of([role("Anna", 0j), role("Ben", 0j)], 1))
    assert abs(to_xy(anna.points[0] - ben.points[0])) > 0.66 and "from where it was put" in anna.notes[0]
    with pytest.raises(StridepathError, match="no room where it starts"):
        stories_of(scene_of([role(str(n), 0.01j * n) for n in range(12)], 1))


def test_limbs_that_cross_are_found_though_the_hips_are_apart():
    walk = samples()["walk"].motion[:40]
    beads = beads_of(BODY, walk, np.zeros(len(walk)))

    def depth(offset):
        other = beads._replace(centres=beads.centres + offset, floor=beads.floor + offset)
        return run(mutual_depths([beads, other]))[0]

    assert depth([0, 0.42, 0]) > 0
    assert depth([1.1, 0, 0]) == depth([0, 0.7, 0]) == 0


def test_a_crowd_goes_where_the_policy_steers_it_within_its_way():
    weights = policy()
    weights["going.actor.2.bias"][1] = 0.4  # bears left
    way = corridor(make_path(np.array([(0, 0), (6, 0)], float)), 3, 1)
    (route,) = run(plan_routes(Crowd([way], [Walker(0, 1.4, 1)], steering=make_learned_steering(weights))))
    assert route.points[-1, 0] > 5.8 and 1 < route.points[-1, 1] < 1.35


def test_a_zigzag_gets_signposts_and_a_gentle_bend_does_not():
    scene = scene_of([role("Anna", 0j, 8 + 0j)], 10)

    def helped(*corners):
        places = np.interp(np.linspace(0, len(corners) - 1, 70), range(len(corners)), corners)
        tactics = Tactics(np.zeros(1, bool), np.zeros(1), np.full(1, np.inf))
        played = Playthrough(tactics, to_xyz(places)[:, None], np.array([69 * STEP]), np.full(1, np.inf), np.zeros(1))
        return with_help(scene, played, np.random.default_rng(0))

    assert helped(0, 4 + 0.8j, 8) is None
    assert helped(0, 3, 2.8 + 0.4j, 8).guided[0]
    assert helped(0, 4 + 3j, 8).guided[0]


def test_the_time_is_not_blamed_when_another_stands_on_the_goal():
    for seconds in (3, 5):  # still on its way, and just stopped
        _, ben = stories_of(scene_of([role("Anna", 1 + 0j, 0j), role("Ben", 4j, 0j)], seconds))
        assert "'Anna' is in its way" in ben.notes[0]


def test_a_prop_that_reaches_into_another_body_is_found():
    walk = samples()["walk"].motion[:2]
    lance = skin.bind_rigidly([BODY.chest], [BODY.chest], np.array([[1.0, 0, 0]]))
    bare, armed = (beads_of(BODY, walk, np.zeros(2), worn) for worn in (None, lance))
    offset = lance.deform(walk)[0, 0] - walk.positions[0, BODY.chest]
    other = bare._replace(centres=bare.centres + offset, floor=bare.floor + offset * (1, 1, 0))
    assert run(mutual_depths([bare, other]))[0] == 0 < run(mutual_depths([armed, other]))[0]


def test_an_agent_climbs_stairs_at_a_walkers_cadence():
    steps = [[(x, y, z) for x in (2 + 0.28 * n, 8) for y in (-2, 2) for z in (0, 0.17 * (n + 1))] for n in range(10)]
    scenery = Scenery.of({"Stairs": np.array(steps, float)[:, FACES].reshape(-1, 3, 3)}).add_endless_floor(0)
    roles = [replace(role("Ann", 0j), goal=np.array([6.5, 0, 1.7]))]
    (story,) = stories_of(Scene(roles, run(survey(scenery, roles, 14)), Margins(*np.full((2, 1), 0.05)), 14))
    ahead = story.points[:, 0]
    seconds = ((ahead > 2.7) & (ahead < 4.1)).mean() * 14
    assert 1.4 < 5 / seconds < 2.0  # treads a second
    assert np.abs(story.points[-1] - roles[0].goal).max() < 0.3
