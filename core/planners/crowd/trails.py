"""Turns the steps that a crowd took into smooth routes, and finds where two came too close."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...arrays import Array, concatenate_rows, constant_runs, interpolate, smooth, to_xyz
from ...request.cues import BaseCue, StopAndFace
from ...request.route import Route
from ...request.spans import Style
from ...work import Progress, Work
from . import orca
from .people import Bodies, Heroes, Walker, bodies_of
from .steering import STEP

SAFE = 0.05  # metres beyond its girth, for a body of adult size, into which no finished route may bring another
SMOOTHING = 0.3  # seconds
LAST_ENTRY = 0.25  # seconds before the end of a hold, from when nobody enters or leaves
SAME_FRAME = 1e-6  # frames
ROUTES_PER_SLICE = 50


class Hold(NamedTuple):
    """The crowd is kept full from time zero for so long, which is a whole number of frames."""

    seconds: float
    fps: float


class Person(NamedTuple):
    walker: Walker
    rank: tuple[int, int]  # its turn, and its row of the cast
    party: tuple[int, int]  # the same for companions, and for nobody else
    facing: float = 0.0  # of one who stands


class Snapshot(NamedTuple):
    """Where everyone is in one step of a crowd, or in several. Each array has a row for each person in each."""

    steps: Array
    people: Array  # indices
    places: Array
    heights: Array


@dataclass(frozen=True, eq=False)
class PlannedRoute(Route):
    person: Person = field(kw_only=True)


def smooth_log(log: Sequence[Snapshot]) -> Work[Snapshot]:
    """All of the log as one, with each person's way smoothed."""
    whole = concatenate_rows(log)
    for n, own in enumerate(_by_person(whole.people)):
        whole.places[own] = smooth(whole.places[own], SMOOTHING / STEP, keep_slope=True)
        if n % ROUTES_PER_SLICE == 0:
            yield Progress("Checking routes", 0)
    return whole


def _by_person(people: Array) -> list[Array]:
    return np.split(np.argsort(people, kind="stable"), np.cumsum(np.bincount(people))[:-1])


def first_bump(whole: Snapshot, people: Sequence[Person], heroes: Heroes) -> Work[int | None]:
    """The first step in which smoothing or crowding has left two too close."""
    bodies = bodies_of([person.walker for person in people]).pick(whole.people)
    bodies = bodies._replace(places=whole.places, heights=whole.heights)
    for first, last in constant_runs(whole.steps):
        if any_too_close(bodies.pick(slice(first, last)), heroes, whole.steps[first] * STEP):
            return int(whole.steps[first])
        yield Progress("Checking routes", first / len(whole.steps))
    return None


def any_too_close(people: Bodies, heroes: Heroes, now: float) -> bool:
    """Whether any are too near each other or a hero. How near heroes come to each other is their own affair."""
    everyone = people
    if len(heroes):
        others, futures = heroes.foreseen(now)
        everyone = concatenate_rows([people, others.pick(np.isfinite(futures[:, 0]))])
    radii = everyone.radii(SAFE)
    a, b = orca.close_pairs(everyone.places, 2 * radii.max())
    close = np.abs(everyone.places[a] - everyone.places[b]) < radii[a] + radii[b]
    return bool((close & (a < len(people.places)) & everyone.on_one_level(a, b)).any())


def routes_of(whole: Snapshot, people: Sequence[Person], hold: Hold | None) -> Work[list[PlannedRoute]]:
    """The routes in the order of the cast, turn after turn."""
    routes: list[PlannedRoute] = []
    rows = _by_person(whole.people)
    for n in sorted(range(len(people)), key=lambda n: people[n].rank):
        person, own = people[n], rows[n]
        walker, times, points = person.walker, whole.steps[own] * STEP, to_xyz(whole.places[own], whole.heights[own])
        if hold:
            times, points = _on_frames(times, points, hold)
            if len(times) < 2:
                continue
        if not walker.speed:
            times, points = times[[0, -1]], points[[0, 0]]
        cues: list[BaseCue] = [] if walker.speed else [StopAndFace(0, person.facing, wait=0)]
        cues += [Style(walker.style)] if walker.style else []
        name, labels = f"Walker {len(routes) + 1:04}", (walker.label,) * len(times) if walker.label else ()
        routes.append(PlannedRoute(name, times, points, labels, tuple(cues), person=person))
        if n % ROUTES_PER_SLICE == 0:
            yield Progress("Checking routes", 1)
    return routes


def _on_frames(times: Array, points: Array, hold: Hold) -> tuple[Array, Array]:
    """Trims a trail to whole frames. It ends before its next step, on which whoever takes its place enters."""
    gone = times[-1] + STEP
    first = np.ceil(times[0] * hold.fps - SAME_FRAME) / hold.fps
    last = (np.ceil(gone * hold.fps - SAME_FRAME) - 1) / hold.fps
    if gone > hold.seconds - LAST_ENTRY:
        last = hold.seconds
    if (last - first) * hold.fps < 1 - SAME_FRAME or len(times) < 2:
        return times[:0], points[:0]
    onward = np.arange(1, 2 + (LAST_ENTRY + STEP) // STEP)[:, None] * (points[-1] - points[-2])
    inside = times[(times > first + STEP / 4) & (times < last - STEP / 4)]
    kept = np.r_[first, inside, last]
    return kept, interpolate(np.r_[points, points[-1] + onward], (kept - times[0]) / STEP)
