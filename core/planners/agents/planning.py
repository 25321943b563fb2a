"""Rehearses a scene until the agents do well, helping those who did not, and says what became of each."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ...arrays import Array, direction_of, interpolate, norm, smooth, to_xy
from ...errors import StridepathError
from ...learn.autodiff import Weights
from ...work import Work
from . import senses
from .coaching import REACTIONS, score_rehearsal, when_to_give_up, with_help
from .movers import Movers
from .notes import notes_on
from .rehearsal import STEP, Playthrough, Scene, SceneRehearsal, Tactics, sight_pairs

REHEARSALS = (4, 12)
MOST_REHEARSED = 100_000  # steps of all the agents, after which the fewer of those must do
SMOOTHING = 0.15  # seconds
NUDGES = 20

# Metres, for a body of adult size.
FURTHEST_NUDGE = 0.6
NUDGE_SLACK = 0.01


class Story(NamedTuple):
    """Where one agent went, and what became of it."""

    points: Array  # (times, 3)
    notes: list[str]
    caught_by: int | None


def plan_stories(scene: Scene, weights: Weights, seed: int) -> Work[tuple[Array, list[Story]]]:
    """The times, from zero to the scene's end, and each agent's story."""
    rng = np.random.default_rng(seed)
    count, starts = len(scene.roles), clear_starts(scene)
    climbs = [
        way is not None and np.ptp(way[:, 2]) > role.build.height / 2
        for role, way in zip(scene.roles, scene.terrain.ways, strict=True)
    ]
    first = Tactics(np.array(climbs), rng.uniform(*REACTIONS, count), np.full(count, np.inf))
    played = yield from _best_rehearsal(scene, starts, weights, first, rng)
    gives_up = np.array([when_to_give_up(scene, played, n) for n in range(count)])
    if np.isfinite(gives_up).any():
        played = yield from SceneRehearsal(scene, starts, weights, played.tactics._replace(gives_up=gives_up)).play()

    times = np.linspace(0, scene.seconds, 1 + int(np.ceil(scene.seconds / STEP)))
    points = smooth(interpolate(played.points, times / STEP), SMOOTHING / STEP, keep_slope=True)
    return times, [Story(points[:, n], notes_on(scene, played, n), _catcher(scene, played, n)) for n in range(count)]


def _best_rehearsal(
    scene: Scene, starts: Array, weights: Weights, tactics: Tactics, rng: np.random.Generator
) -> Work[Playthrough]:
    """Those who must pass each other are given a few tries even if all goes well, since some are more graceful."""
    rehearsals: list[Playthrough] = []
    while len(rehearsals) < REHEARSALS[1]:
        rehearsals.append((yield from SceneRehearsal(scene, starts, weights, tactics).play()))
        helped = with_help(scene, rehearsals[-1], rng)
        has_enough = len(rehearsals) >= REHEARSALS[0]
        is_dear = sum(played.points[..., 0].size for played in rehearsals) > MOST_REHEARSED
        if (has_enough and is_dear) or (helped is None and (has_enough or scene.has_goal.sum() < 2)):
            break
        tactics = helped or tactics._replace(sets_off=rng.uniform(*REACTIONS, len(scene.roles)))
    return min(rehearsals, key=partial(score_rehearsal, scene))


def clear_starts(scene: Scene) -> Array:
    """Those who start too near an obstacle or each other are moved apart a little."""
    given = np.array([role.start for role in scene.roles])
    limits, terrain = scene.limits, scene.terrain
    for role, clearance in zip(scene.roles, terrain.clearance(given, to_xy(given)[:, None])[:, 0], strict=True):
        if not clearance:
            raise StridepathError(f"{role.name!r} starts inside an obstacle, or off the ground. Move its start")
    points = terrain.floor_points(given, to_xy(given))
    for _ in range(NUDGES):
        movers = Movers.standing(limits, to_xy(points), np.ones(len(given), complex))
        wall = senses.nearest_wall(movers.places, limits.scale, partial(scene.room, given))
        a, b = sight_pairs(points, limits)
        overlaps = -movers.gaps(a, b)
        a, b, overlaps = (values[overlaps > 0] for values in (a, b, overlaps))
        pushes = wall.away * (NUDGE_SLACK * limits.scale - wall.room) * (wall.room < 0)
        apart = direction_of((movers.places[a] - movers.places[b]) * np.sign(a - b)) * np.sign(a - b)
        np.add.at(pushes, a, apart * (overlaps / 2 + NUDGE_SLACK * limits.scale[a]))
        stuck = (wall.room < 0) | np.isin(np.arange(len(given)), a)
        if not stuck.any():
            break
        points = terrain.floor_points(points, movers.places + pushes)
    stuck |= norm(points - given) > FURTHEST_NUDGE * limits.scale
    if stuck.any():
        n = int(np.argmax(stuck))
        beside = repr(scene.roles[b[a == n][0]].name) if n in a else terrain.nearest_thing(given[n])
        raise StridepathError(f"{scene.roles[n].name!r} has no room where it starts, beside {beside}. Move its start")
    return points


def _catcher(scene: Scene, played: Playthrough, n: int) -> int | None:
    chasers = [k for k, role in enumerate(scene.roles) if role.chases and role.rival == n]
    return min(chasers, key=lambda k: played.succeeded[k]) if np.isfinite(played.caught[n]) else None
