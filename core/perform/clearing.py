"""Keeps a shot clear of its set: its path, and its detours to seats."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array, norm, runs
from ..body.body import Body
from ..errors import StridepathError
from ..path.band import evenly
from ..path.blockers import Blocked
from ..path.build import Build
from ..path.ground import Ground, ground_along
from ..path.path import Path, make_path
from ..path.scenery import Scenery
from ..path.steering import Allowances, steered, steering
from ..path.wayfinding import find_way
from ..request.acting import Carry, Reach
from ..request.cues import BaseCue
from ..request.seats import Sit
from ..request.shot import Shot
from ..work import Work, run

# Metres, for a body of adult size.
NEAR_SEAT = 3.0  # along the path from a Sit, and beyond the seat's own size, where the detour takes over
AROUND_SEAT = 6.0  # beyond a detour, in which another way is looked for


def kept_clear(body: Body, shot: Shot, build: Build | None = None) -> Work[tuple[Shot, list[str]]]:
    """With its path steered round what it grazes, and a note of each such place. Raises Blocked."""
    if shot.ground.scenery is None:
        return shot, []
    build = build or Build.of(body)
    seats = [cue for cue in shot.cues if isinstance(cue, Sit)]
    spared = [stretch for cue in seats for stretch in _at_seat(shot.path, cue, build)]
    allowances = Allowances(_stops(shot.cues), spared, float(shot.ground.floor[0]))
    path, notes = yield from steering(shot.ground.scenery, build, shot.path, allowances)
    if path is shot.path:
        return shot, []
    return replace(shot, path=path, ground=ground_along(path, shot.ground, body.scale)), notes


def _stops(cues: Sequence[BaseCue]) -> list[float]:
    """Where the artist means the character to be: at each wait, and within reach of what it touches."""
    waits = [each.at for cue in cues for each in cue.waypoints() if each.stops or each.clip]
    spans = [cue.along for cue in cues if isinstance(cue, Reach | Carry) and cue.along]
    return waits + [float(at) for first, last in spans for at in (first, (first + last) / 2, last)]


def _at_seat(path: Path, cue: Sit, build: Build) -> list[tuple[float, float]]:
    """The stretches near a cue that touch its seat."""
    assert cue.faces is not None
    corners = cue.faces[..., :2].reshape(-1, 2)
    low, high = corners.min(axis=0), corners.max(axis=0)
    reach = NEAR_SEAT * build.scale + float(norm(high - low))
    distance = np.clip(np.arange(cue.at - reach, cue.at + reach, build.cell), 0, path.length)
    places = path.at(distance)[:, :2]
    touches = norm(places - np.clip(places, low, high)) < build.radius + build.spare
    return [(distance[first], distance[last - 1]) for first, last in runs(touches)]


def way_to_seat(ground: Ground, build: Build, cue: Sit, points: Array, leaves_at: float) -> Array:
    """A detour's evenly spaced points, from the path to the seat, led round the rest of the furniture."""
    if ground.scenery is None or norm(points[-1] - points[0]) < build.cell:
        return points
    assert cue.faces is not None
    floor = ground.traced(points + [0, 0, ground.along(np.array(leaves_at)) - points[0, 2]])
    way, allowances = make_path(points), Allowances(floor=float(floor[0]), holds_ends=True)
    culprit = ""
    try:
        if run(steered(ground.scenery, build, way, allowances)) is way:
            return points
    except Blocked as blocked:
        if blocked.name == cue.seat_name:  # which the detour has allowed for
            return points
        culprit = blocked.name

    scenery = _about_seat(
        ground.scenery, cue, AROUND_SEAT * build.reach * (1 + np.ceil(way.length / (AROUND_SEAT * build.reach)))
    )
    ends = np.c_[points[[0, -1], :2], floor[0] + points[[0, -1], 2] - points[0, 2]]
    try:
        line = run(find_way(scenery, build, ends, exactly=True))
    except StridepathError:
        if not culprit:  # it is only tight
            return points
        raise StridepathError(
            f"The {cue} has no way to {cue.seat_name!r}, or no room to stand before it: {culprit!r} is in the way. "
            "Move them apart"
        ) from None
    line = evenly(line, build.cell / 2)
    line[:, 2] = np.linspace(points[0, 2], points[-1, 2], len(line))
    return line


def _about_seat(scenery: Scenery, cue: Sit, reach: float) -> Scenery:
    """The part of the set that is near it, with the seat, which need not be in the ground."""
    assert cue.faces is not None
    key, middle = (cue.faces.tobytes(), reach), cue.faces.mean(axis=(0, 1))
    if known := scenery.kept(key):
        return known
    near = scenery.only(scenery.within(middle - reach, middle + reach))
    return scenery.keep(key, near + Scenery.of({cue.seat_name: cue.faces}))
