"""How much room a body has on a set's floor, for motion that follows no drawn curve."""

from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, space_evenly, to_xy
from ..body.body import Body
from .walkmap import WalkMap

SPACING = 0.5  # radii between the points of a line at most, so that it cannot step through a thin wall


class LineClearance(NamedTuple):
    """The room along some lines on the floor. Each array is (lines, points)."""

    spare: Array  # metres of clearance beyond what the body needs; below zero it is in something
    height: Array  # of the floor
    border: Array  # the nearest, or -1


def measure_room(walkmap: WalkMap, lines: Array, height: Array | float) -> LineClearance:
    """The room at (lines, points) complex places. Each line follows the floor over steps, from near this height."""
    build, floors = walkmap.build, walkmap.floors
    spots, heights = np.empty(lines.shape, np.int64), np.empty(lines.shape)
    level = np.full(len(lines), height, float)
    for column, places in enumerate(lines.T):
        nearest = floors.nearest(places, level)
        found = floors.heights_of(nearest)
        is_reached = np.abs(found - level) <= build.step + SPACING * build.radius
        level = np.where(is_reached, found, level)
        spots[:, column], heights[:, column] = np.where(is_reached, nearest, -1), level
    borders, clearance = walkmap.find_nearest_borders(lines.ravel(), spots.ravel())
    spare = np.where(spots.ravel() >= 0, clearance - walkmap.find_least_clearance(borders), -build.radius)
    return LineClearance(spare.reshape(lines.shape), heights, borders.reshape(lines.shape))


def cast_rays(walkmap: WalkMap, point: Array, directions: Array, most: float) -> tuple[Array, LineClearance]:
    """Distances up to `most` from a point, and the room at each of them in each complex unit direction."""
    distance = space_evenly(0, most, SPACING * walkmap.build.radius)
    return distance, measure_room(walkmap, to_xy(point) + directions[:, None] * distance, point[2])


def measure_free_run(distance: Array, room: LineClearance, margin: float) -> Array:
    """Metres along each line until it has less than `margin` to spare. One that begins with less may go no nearer."""
    excess = room.spare - np.minimum(room.spare[:, :1], margin)
    is_blocked = excess < -TINY
    rows, first = np.arange(len(excess)), is_blocked.argmax(axis=1)
    before, after = np.maximum(excess[rows, first - 1], 0), excess[rows, first]
    run = distance[first - 1] + (distance[first] - distance[first - 1]) * before / np.maximum(before - after, TINY)
    return np.where(is_blocked.any(axis=1), run, distance[-1])


def measure_overhang(body: Body) -> float:
    """Metres that a body on four legs reaches ahead of its hips. One on two legs is all within its radius."""
    return float(body.skeleton.rest[:, 0].max()) if len(body.legs) > 2 else 0.0
