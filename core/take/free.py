"""Keeps motion that follows no curve on a set's free floor: a wander is given a way, and joined clips are bent."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, interpolate, running_length, smooth, space_rows, to_xy, to_xyz
from ..body.clearance import BodyBuild
from ..body.retarget import Retargeter
from ..clips.frames import RATE, Frames
from ..errors import StridepathError
from ..library.gaits import GaitStats
from ..navigation.blockers import describe_obstacle, format_point
from ..navigation.free_floor import SPACING, cast_rays, measure_free_run, measure_overhang, measure_room
from ..navigation.mapping import map_near
from ..navigation.walkmap import WalkMap
from ..navigation.wayfinding import find_way
from ..path.path import Path, make_path
from ..path.scenery import Scenery
from ..work import Progress, Work
from .performer import Performer

# Lengths are in metres, for a body of adult size.
CHECKED_POINTS = 500  # of a track, on one map
LEAST_RADIUS = 1.5  # of a wander among obstacles
LEGS = (0.7, 6.0)  # the shortest and the longest straight part of its way
TURNS = np.radians(np.arange(-175, 181, 5))  # between those
USUAL_TURN = np.radians(60)
FIRST_TURN = np.radians(15)  # from the way that the character faces
RARE = 1e-3  # the chance of the sharpest turn beside none, with the same room
MAPPED = 30.0  # about a wanderer, at a time
PIECE = 0.5  # of a track, over which an added bend is constant
BENDS = np.array([0, 0.1, -0.1, 0.25, -0.25, 0.5, -0.5, 0.9, -0.9, 1.5, -1.5])  # radians a metre
SWIVELS = np.radians(np.arange(-165, 181, 15))  # of the whole track, about its start
SWIVEL_COST = 4.0  # for each radian squared, beside a bend squared on each piece
WIDTH = 1000  # tracks that the search keeps


def stays_clear(scenery: Scenery, retargeter: Retargeter, frames: Frames, start: Array, heading: float) -> Work[bool]:
    """Whether frames that are played from this point on the floor keep the character out of the set."""
    build = BodyBuild.of(retargeter.target)
    places, headings = _trace_root(retargeter, frames, start, heading)
    for ahead in {0.0, measure_overhang(retargeter.target)}:
        line = places + ahead * np.exp(1j * headings)
        line = interpolate(line, space_rows(line, SPACING * build.radius))
        height, least = start[2], None
        for first in range(0, len(line), CHECKED_POINTS):
            part = line[first : first + CHECKED_POINTS]
            floor = yield from map_near(scenery, build, to_xyz(part), build.radius)
            room = measure_room(floor, part[None], height)
            least = _find_least_room(build, room.spare[0, 0], np.abs(line - line[0])) if least is None else least
            if (room.spare[0] < least[first : first + CHECKED_POINTS]).any():
                return False
            height = room.height[0, -1]
    return True


def _trace_root(retargeter: Retargeter, frames: Frames, start: Array, heading: float) -> tuple[Array, Array]:
    """The root's complex places in the world, and its headings."""
    places, headings = Frames.concatenate([frames[:1].remove_root_motion(), frames[1:]]).track(0j, heading)
    return to_xy(start) + places * retargeter.ratio, headings


def _find_least_room(build: BodyBuild, at_start: float, from_start: Array) -> Array:
    """The spare clearance that a track needs, at these metres from its start. It may begin beside something."""
    return np.where(from_start < build.comfort, min(at_start - build.spare / 2, build.spare), build.spare)


def plan_wander(
    scenery: Scenery,
    performer: Performer,
    gait: GaitStats,
    start: Array,
    heading: float,
    seconds: float,
    radius: float,
    rng: np.random.Generator,
) -> Work[Path]:
    """A random way over the free floor within `radius` of `start`, which takes longer than `seconds` in this gait."""
    body = performer.body
    build, gap = BodyBuild.of(body), measure_overhang(body)
    shortest, longest = np.array(LEGS) * build.reach
    radius = max(radius, LEAST_RADIUS * build.reach)
    reach = min(radius, MAPPED * build.reach)
    stops, course, spread = [start], heading + gait.bearing, FIRST_TURN
    left, centre = gait.fast * performer.ratio * seconds + longest / 2, np.inf + 0j
    while left > 0:
        place = complex(to_xy(stops[-1]))
        if abs(place - centre) > reach:
            floor = yield from map_near(scenery, build, stops[-1][None], reach + longest)
            centre = place
        ways = np.exp(1j * (course + TURNS))
        distance, room = cast_rays(floor, stops[-1], ways, longest + gap)
        runs = measure_free_run(distance, room, build.spare / 2) - gap - build.spare
        runs = np.minimum(runs, _measure_run_within(place - complex(to_xy(start)), ways, radius))
        chances = np.where(runs > shortest, runs**2, 0) * (np.exp(-((TURNS / spread) ** 2)) + RARE)
        if not chances.any():
            raise StridepathError(_explain_no_room(floor, stops[-1], "to wander"))
        n = rng.choice(len(ways), p=chances / chances.sum())
        length = max(runs[n] * rng.uniform(0.5, 0.9), shortest)
        stops.append(to_xyz(place + ways[n] * length, np.interp(length, distance, room.height[n])))
        course, spread, left = course + TURNS[n], USUAL_TURN, left - length
        yield Progress("Wandering", 0)
    return make_path((yield from find_way(scenery, build, np.array(stops), exactly=True)), "the wanderer's way")


def _measure_run_within(place: complex, ways: Array, radius: float) -> Array:
    """Metres in each unit direction, from a place to the circle of this radius about zero."""
    outward = (place * ways.conj()).real
    return np.sqrt(np.maximum(outward**2 + radius**2 - abs(place) ** 2, 0)) - outward


def _explain_no_room(floor: WalkMap, point: Array, purpose: str) -> str:
    (border,) = measure_room(floor, to_xy(point[None, None]), point[2]).border[0]
    if border < 0:
        border = np.abs(floor.borders.place - to_xy(point)).argmin()
    reason = describe_obstacle(floor, int(border))
    return f"The character has no room {purpose} at {format_point(point)}: {reason}. Move it into the open"


def bend_clear(
    scenery: Scenery, retargeter: Retargeter, frames: Frames, start: Array, heading: float
) -> Work[tuple[Frames, float]]:
    """The frames with the gentlest added turns that keep them on the free floor, and the heading to play them from.

    A beam search over the heading, and a bend for each piece of the track.
    """
    build, gap = BodyBuild.of(retargeter.target), measure_overhang(retargeter.target)
    places, headings = _trace_root(retargeter, frames, start, heading)
    covered = running_length(places)
    floor = yield from map_near(scenery, build, start[None], min(covered[-1], MAPPED * build.reach) + gap)
    rows = space_rows(places, SPACING * build.radius)
    moves, noses = np.diff(interpolate(places, rows)), gap * np.exp(1j * interpolate(headings, rows[1:]))
    at_start = measure_room(floor, places[None, :1], start[2]).spare[0, 0]
    pieces = np.array_split(np.arange(len(moves)), min(1 + int(covered[-1] / (PIECE * build.scale)), len(moves)))

    turns, cost = SWIVELS[:, None], SWIVEL_COST * SWIVELS**2  # (tracks, points so far): radians added to the heading
    ends, heights = np.full(len(cost), places[0]), np.full(len(cost), start[2])
    for piece in pieces:
        parent, bend = np.repeat(np.arange(len(cost)), len(BENDS)), np.tile(BENDS, len(cost))
        added = turns[parent, -1:] + bend[:, None] * np.cumsum(np.abs(moves[piece])) / build.scale
        lines = ends[parent, None] + np.cumsum(moves[piece] * np.exp(1j * added), axis=1)
        room = measure_room(floor, lines, heights[parent])
        spare = room.spare
        if gap:
            ahead = lines + noses[piece] * np.exp(1j * added)
            spare = np.minimum(spare, measure_room(floor, ahead, heights[parent]).spare)
        is_clear = (spare >= _find_least_room(build, at_start, np.abs(lines - places[0]))).all(axis=1)
        if not is_clear.any():
            raise StridepathError(
                _explain_no_room(floor, start, f"for the {covered[-1]:.1f} m that these clips travel")
            )
        cost = cost[parent] + bend**2
        cells = np.round(np.c_[lines[:, -1].real, lines[:, -1].imag, added[:, -1] * build.scale] / build.radius)
        kept = _pick_cheapest_in_cells(np.flatnonzero(is_clear), cost, cells)
        turns, cost = np.c_[turns[parent], added][kept], cost[kept]
        ends, heights = lines[kept, -1], room.height[kept, -1]
        yield Progress("Finding room", piece[-1] / len(moves))
    turned = np.interp(covered, np.linspace(0, covered[-1], len(rows)), turns[0])
    turned = smooth(turned, 0.1 * RATE, keep_slope=True)
    return replace(frames, turn=frames.turn + np.diff(turned, prepend=turned[0])), heading + float(turned[0])


def _pick_cheapest_in_cells(rows: Array, cost: Array, cells: Array) -> Array:
    """The cheapest of these rows, in order, with one for each cell. Otherwise all would run at the same wall."""
    rows = rows[np.argsort(cost[rows], kind="stable")]
    return rows[np.sort(np.unique(cells[rows], axis=0, return_index=True)[1])[:WIDTH]]
