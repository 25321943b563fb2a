"""Rehearses a scene until the agents do well, helping those who did not, and says what became of each."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, between, norm, smooth, to_xy
from ..errors import StridepathError
from ..learn.tape import Weights
from ..work import Work
from . import senses
from .movers import Movers, direction_of
from .rehearsal import STEP, Played, Rehearsal, Scene, Tactics, sight_pairs
from .terrain import covered

REHEARSALS = 8
REACTIONS = (0.3, 0.8)  # seconds after which each sets off
WAITS = (2.0, 7.0)  # seconds more, for those who are to let others by first
ROUNDABOUT = 1.25  # times the route finder's way
CIRCLING = np.radians(200)  # of winding, beyond the way's own
JAMMED = 1.6  # times the time that its way takes at its own speed
DAWDLING = 3.0  # seconds, beyond that
STALLED = 3.0  # seconds before the end, since when it has got no nearer
SMOOTHING = 0.15  # seconds
NUDGES = 20
NOT_ARRIVING = "does not arrive"
NOT_CATCHING = "does not catch"

# Metres, for a body of adult size.
STRAYING = 1.0  # beyond ROUNDABOUT
NEAR_ENOUGH = 0.4  # to the nearest that it ever gets, for giving up there
FURTHEST_NUDGE = 0.6
NOTED_NUDGE = 0.05
NUDGE_SLACK = 0.01


class Story(NamedTuple):
    """One agent's."""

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
    tactics: Tactics | None = Tactics(np.array(climbs), rng.uniform(*REACTIONS, count), np.full(count, np.inf))
    rehearsals: list[Played] = []
    while tactics is not None and len(rehearsals) < REHEARSALS:
        rehearsals.append((yield from Rehearsal(scene, starts, weights, tactics).play()))
        tactics = _with_help(scene, rehearsals[-1], rng)
    played = min(rehearsals, key=lambda played: _faults(scene, played))
    gives_up = np.array([_when_to_give_up(scene, played, n) for n in range(count)])
    if np.isfinite(gives_up).any():
        played = yield from Rehearsal(scene, starts, weights, played.tactics._replace(gives_up=gives_up)).play()

    times = np.linspace(0, scene.seconds, 1 + int(np.ceil(scene.seconds / STEP)))
    points = smooth(between(played.points, times / STEP), SMOOTHING / STEP, keep_slope=True)
    return times, [Story(points[:, n], _notes(scene, played, n), _catcher(scene, played, n)) for n in range(count)]


def clear_starts(scene: Scene) -> Array:
    """Those who start too near an obstacle or each other are moved apart a little."""
    given = np.array([role.start for role in scene.roles])
    limits, radii, terrain = scene.limits(), scene.wall_radii(), scene.terrain
    for role, clearance in zip(scene.roles, terrain.clearance(given, to_xy(given)[:, None])[:, 0], strict=True):
        if not clearance:
            raise StridepathError(f"{role.name!r} starts inside an obstacle, or off the ground. Move its start")
    points = terrain.followed(given, to_xy(given))
    for _ in range(NUDGES):
        movers = Movers.standing(limits, to_xy(points), np.ones(len(given), complex))
        wall = senses.nearest_wall(
            movers.places, limits.scale, lambda places: terrain.clearance(given, places) - radii[:, None]
        )
        a, b = sight_pairs(points, limits)
        overlaps = -movers.gaps(a, b)
        a, b, overlaps = (values[overlaps > 0] for values in (a, b, overlaps))
        pushes = wall.away * (NUDGE_SLACK * limits.scale - wall.room) * (wall.room < 0)
        apart = direction_of((movers.places[a] - movers.places[b]) * np.sign(a - b)) * np.sign(a - b)
        np.add.at(pushes, a, apart * (overlaps / 2 + NUDGE_SLACK * limits.scale[a]))
        stuck = (wall.room < 0) | np.isin(np.arange(len(given)), a)
        if not stuck.any():
            break
        points = terrain.followed(points, movers.places + pushes)
    stuck |= norm(points - given) > FURTHEST_NUDGE * limits.scale
    if stuck.any():
        n = int(np.argmax(stuck))
        beside = repr(scene.roles[b[a == n][0]].name) if n in a else terrain.nearest_thing(given[n])
        raise StridepathError(f"{scene.roles[n].name!r} has no room where it starts, beside {beside}. Move its start")
    return points


class _Trouble(NamedTuple):
    """Each has a row for every agent, which is zero for one who has no way."""

    lost: Array
    late: Array  # for as far as it got
    left: Array  # metres of its way


def _troubles(scene: Scene, played: Played) -> _Trouble:
    found = _Trouble(*np.zeros((3, len(scene.roles))))
    for n, (role, way) in enumerate(zip(scene.roles, scene.terrain.ways, strict=True)):
        if way is None:
            continue
        ended = min(played.succeeded[n], scene.seconds)
        walked = played.points[: round(ended / STEP) + 1]
        winding = np.ptp(np.unwrap(np.angle(np.diff(to_xy(way)))))
        circled = not role.chases and played.turned[n] > winding + CIRCLING
        if role.chases:
            way = np.r_[way, walked[:, role.rival]]
        left = 0.0 if np.isfinite(played.succeeded[n]) else _left(way, walked[-1:, n])[0]
        headway = covered(way)[-1] - left
        found.lost[n] = circled or covered(walked[:, n])[-1] > ROUNDABOUT * headway + STRAYING * role.build.scale
        found.late[n] = ended - played.tactics.sets_off[n] > JAMMED * headway / role.speed + DAWDLING
        found.left[n] = left
    return found


def _with_help(scene: Scene, played: Played, rng: np.random.Generator) -> Tactics | None:
    """Signposts first. If that is not enough, those in trouble who go one way wait for those who go the other."""
    tactics = played.tactics
    lost, late, _ = _troubles(scene, played)
    troubled = np.logical_or(lost, late)
    if (troubled & ~tactics.guided).any():
        return tactics._replace(guided=tactics.guided | troubled)
    troubled &= [role.goal is not None for role in scene.roles]
    if not troubled.any() or len(scene.roles) == 1:
        return None
    bearings = direction_of(np.array([0j if way is None else to_xy(way[-1] - way[0]) for way in scene.terrain.ways]))
    waits = troubled & ((bearings * rng.choice(bearings[troubled]).conjugate()).real > 0)
    sets_off = rng.uniform(*REACTIONS, len(waits)) + waits * (
        rng.uniform(*WAITS) + rng.uniform(0, WAITS[0], len(waits))
    )
    return tactics._replace(sets_off=sets_off)


def _faults(scene: Scene, played: Played) -> tuple[float, ...]:
    """By which the best rehearsal is chosen."""
    lost, late, left = _troubles(scene, played)
    return np.isinf(played.succeeded).sum(), lost.sum(), late.sum(), left.sum()


def _left(way: Array, points: Array) -> Array:
    """Metres from each point to the nearest of the way, and along it to its end."""
    apart = norm(points[:, None] - way)
    along = covered(way)
    return apart.min(axis=1) + along[-1] - along[apart.argmin(axis=1)]


def _when_to_give_up(scene: Scene, played: Played, n: int) -> float:
    """One who never gets there stops as near as it gets, and does not mill about."""
    role, way, points = scene.roles[n], scene.terrain.ways[n], played.points[:, n]
    if np.isfinite(played.succeeded[n]):
        return np.inf
    if role.goal is not None:
        left = norm(points - role.goal) if way is None else _left(way, points)
    elif role.chases and way is None:
        left = norm(points - played.points[:, role.rival])
    else:
        return np.inf
    time = STEP * int(np.argmax(left < left.min() + NEAR_ENOUGH * role.build.scale))
    return time if time < scene.seconds - STALLED else np.inf


def _catcher(scene: Scene, played: Played, n: int) -> int | None:
    chasers = [k for k, role in enumerate(scene.roles) if role.chases and role.rival == n]
    return min(chasers, key=lambda k: played.succeeded[k]) if np.isfinite(played.caught[n]) else None


def _notes(scene: Scene, played: Played, n: int) -> list[str]:
    role, notes = scene.roles[n], []
    if (moved := abs(to_xy(played.points[0, n] - role.start))) > NOTED_NUDGE * role.build.scale:
        notes.append(f"{role.name!r} starts {100 * moved:.0f} cm from where it was put, to have room")
    if (role.goal is not None or role.chases) and np.isinf(played.succeeded[n]):
        notes.append(_failure(scene, played, n))
    elif role.rival is not None and role.chases:
        notes.append(f"{role.name!r} gets to {scene.roles[role.rival].name!r} after {played.succeeded[n]:.1f} s")
    if played.tactics.guided[n]:
        notes.append(f"{role.name!r} is shown its way by the route finder")
    return notes


def is_failure(note: str) -> bool:
    return NOT_ARRIVING in note or NOT_CATCHING in note


def _failure(scene: Scene, played: Played, n: int) -> str:
    role, last = scene.roles[n], played.points[-1]
    if role.rival is None:
        end, failure = role.goal, f"{role.name!r} {NOT_ARRIVING}"
    else:
        end, failure = last[role.rival], f"{role.name!r} {NOT_CATCHING} {scene.roles[role.rival].name!r}"
    failure += f", and ends {norm(end - last[n]):.1f} m away"
    if scene.terrain.barriers[n]:
        return f"{failure}. {scene.terrain.barriers[n]}"
    if np.isinf(played.tactics.gives_up[n]):
        return f"{failure}. The time runs out: simulate for longer, or give it a faster gait"
    others = np.where(np.arange(len(last)) == n, np.inf, norm(last - last[n]))
    if others.min() < senses.NEAR * role.build.scale:
        return f"{failure}. {scene.roles[int(others.argmin())].name!r} is in its way"
    return f"{failure}. There is too little room beside {scene.terrain.nearest_thing(last[n])}"
