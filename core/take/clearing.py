"""Keeps a shot's path clear of its set."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array, Z, norm, runs, to_xyz
from ..body.body import Body
from ..body.clearance import STAIR, BodyBuild
from ..navigation.blockers import BlockedPathError, format_point
from ..navigation.steering import SteeringLimits, steer_path
from ..path.ground import Ground, resample_ground, survey_ground
from ..path.path import Path
from ..path.penetration import name_things_crossed
from ..path.scenery import Scenery
from ..path.stairs import LONGEST_GOING, find_risers
from ..request.acting import Carry, Reach
from ..request.cues import BaseCue, waypoints_of
from ..request.seats import Sit
from ..request.shot import Shot
from ..work import Work
from .doors import spare_doorways, without_doors
from .jumps import find_jumped_spans, level_barriers

# Metres, for a body of adult size.
NEAR_SEAT = 3.0  # along the path from a Sit, and beyond the seat's own size, where the detour takes over
WIDEST_SEAT = 3.0  # one that is wider both ways is a floor too, as a terrace is
SAME_FLOOR = 0.02

HIGHEST_FOR_PAWS = 0.75  # of a leg's length: the riser over which its legs would fold right up


def keep_clear(
    body: Body, shot: Shot, build: BodyBuild | None = None, poses: Mapping[str, Array] | None = None
) -> Work[tuple[Shot, list[str]]]:
    """The shot with its path steered round what it grazes, and a note of each such place. It may be blocked.

    Of the things that move, only floors count, and those that have `poses`, as (n, 4, 4) matrices.
    """
    if shot.ground.scenery is None:
        return shot, []
    build = build or BodyBuild.of(body)
    seats = [cue for cue in shot.cues if isinstance(cue, Sit)]
    spared = [stretch for cue in seats for stretch in _find_spans_at_seat(shot.path, cue, build)]
    spared += spare_doorways(shot.path, shot.cues, body.scale)
    frozen = shot.ground.scenery.freeze({**_find_moving_floors(shot, body.scale), **(poses or {})})
    obstacles = without_doors(frozen, shot.cues)
    ground = (
        _resurvey(shot.ground, shot.path, obstacles, body.scale) if poses or obstacles is not frozen else shot.ground
    )
    ground = _exclude_seats(replace(ground, obstacles=obstacles), shot.path, seats, build)
    jumped = find_jumped_spans(shot.path, ground, shot.cues, body.scale)
    limits = SteeringLimits(_list_stops(shot.cues), spared + jumped, float(ground.floor[0]))
    try:
        path, notes = yield from steer_path(obstacles, build, shot.path, limits)
    except BlockedPathError as blocked:
        if probe := ground.probe:  # an adult's treads may be too far above a small body for it to find
            stairs = survey_ground(shot.path, lambda points: probe(points + STAIR * Z), body.scale)
            ground = replace(stairs, scenery=ground.scenery)
        raise _find_riser_error(shot.path, ground, body) or blocked from None
    if path is not shot.path:
        ground = resample_ground(path, ground, body.scale)
    if too_high := _find_riser_error(path, ground, body):
        raise too_high
    return replace(shot, path=path, ground=level_barriers(ground, jumped)), notes


def _find_moving_floors(shot: Shot, scale: float) -> dict[str, Array]:
    """Each thing that moves and that alone bears some of the path, with its pose on the first frame."""
    ground = shot.ground
    if not (ground.scenery and ground.scenery.moving and ground.probe_of and ground.track):
        return {}
    points = to_xyz(ground.track.places, ground.track.floor)
    if len((still := ground.scenery.freeze({})).faces):
        points = points[~(np.abs(ground.probe_of(still)(points) - points[:, 2]) < SAME_FLOOR * scale)]
    movers = replace(ground.scenery.select_named(ground.scenery.moving), moving=frozenset())
    reach = SAME_FLOOR * scale * Z
    return {name: np.eye(4)[None] for name in name_things_crossed(movers, points + reach, points - reach, scale)}


def _resurvey(ground: Ground, path: Path, floors: Scenery, scale: float) -> Ground:
    """The ground along the path, with only this scenery underfoot."""
    if ground.probe_of is None or not len(floors.faces):
        return ground
    surveyed = survey_ground(path, ground.probe_of(floors), scale)
    return replace(surveyed, scenery=ground.scenery, obstacles=ground.obstacles, probe_of=ground.probe_of)


def _exclude_seats(ground: Ground, path: Path, seats: Sequence[Sit], build: BodyBuild) -> Ground:
    """A seat is no floor, unless it is as wide as one, or leads the path to another, as the steps of a porch do."""
    assert ground.obstacles
    small = [cue for cue in seats if np.ptp(_bound_seat(cue), axis=0).min() < WIDEST_SEAT * build.reach]
    floors = ground.obstacles.without({name for cue in small for name in cue.parts})
    if floors is ground.obstacles:
        return ground
    bare = _resurvey(ground, path, floors, build.scale)
    is_on_seat = np.abs(bare.floor - ground.along(bare.distance)) > SAME_FLOOR * build.scale
    for first, last in runs(is_on_seat):
        before, after = ground.along(bare.distance[[max(first - 1, 0), min(last, len(is_on_seat) - 1)]])
        if first > 0 and last < len(is_on_seat) and abs(after - before) > build.stair:
            return ground
    return bare


def _bound_seat(cue: Sit) -> Array:
    """(2, 2): the low and the high corner of the box about a cue's seat, seen from above."""
    assert cue.faces is not None
    return np.array([cue.faces.min(axis=(0, 1)), cue.faces.max(axis=(0, 1))])[:, :2]


def _list_stops(cues: Sequence[BaseCue]) -> list[float]:
    """Where the artist means the character to be: at each wait, and within reach of what it touches."""
    waits = [each.at for each in waypoints_of(cues) if each.stops or each.clip]
    spans = [cue.along for cue in cues if isinstance(cue, Reach | Carry) and cue.along]
    return waits + [float(at) for first, last in spans for at in (first, (first + last) / 2, last)]


def _find_spans_at_seat(path: Path, cue: Sit, build: BodyBuild) -> list[tuple[float, float]]:
    """The stretches near a cue that touch its seat."""
    low, high = _bound_seat(cue)
    reach = NEAR_SEAT * build.scale + float(norm(high - low))
    distance = np.clip(np.arange(cue.at - reach, cue.at + reach, build.cell), 0, path.length)
    places = path.at(distance)[:, :2]
    touches = norm(places - np.clip(places, low, high)) < build.radius + build.spare
    return [(distance[first], distance[last - 1]) for first, last in runs(touches)]


def _find_riser_error(path: Path, ground: Ground, body: Body) -> BlockedPathError | None:
    """The error for the first two risers in a row that are too high for paws. One alone is clambered over."""
    if not body.legs[0].paw:
        return None
    run = np.interp(ground.distance, path.distance, path.floor_distance)
    places, rises = find_risers(run, ground.floor, body.scale)
    highest = HIGHEST_FOR_PAWS * body.leg_length
    in_flight = (np.diff(places) < LONGEST_GOING * BodyBuild.of(body).reach) & (rises[1:] * rises[:-1] > 0)
    found = np.flatnonzero(in_flight & (np.minimum(np.abs(rises[1:]), np.abs(rises[:-1])) > highest))
    if not len(found):
        return None
    first = found[0]
    distance = np.interp(places[first : first + 2].mean(), run, ground.distance)
    tread = np.r_[path.at(distance)[:2], ground.along(distance)]
    above, below = (tread[None] + side * Z * highest / 2 for side in (1, -1))
    name = min(name_things_crossed(ground.scenery, above, below, body.scale), default="")
    return BlockedPathError(
        f"The steps of {name!r} at {format_point(tread)} are {abs(rises[first]):.2f} m high, and this character "
        f"can take {np.floor(100 * highest) / 100:.2f} m at most. Lower them, or make the character larger",
        name,
    )
