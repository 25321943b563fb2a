"""A set as agents meet it: how much room there is at any place, and the route finder's way for each of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array, Z, interpolate, norm, running_length, space_rows, to_xy, to_xyz
from ...errors import StridepathError
from ...navigation.mapping import map_near
from ...navigation.walkmap import WalkMap
from ...navigation.wayfinding import find_way
from ...path.scenery import Scenery
from ...work import Progress, Work, as_stage
from .roles import Role
from .senses import SIGHT

# Metres, for a body of adult size.
OPEN_FLOOR = 100.0  # stands in for the clearance where there is no set
LEEWAY = 8.0  # that an agent may stray from its way
FURTHEST_FLIGHT = 50.0
WAY_SPACING = 0.4
STEEPEST = 0.9  # the rise for each metre ahead, up to which a floor is taken to be the one that an agent is on
POST_SIDES = 12


@dataclass(frozen=True, eq=False)
class Terrain:
    """The agents' map and ways. It is asked from (n, 3) points on the floor, about (n, k) complex places."""

    walkmap: WalkMap | None  # None for an open, level floor
    ways: list[Array | None]  # for each role, evenly spaced points to its goal or to where its quarry starts
    barriers: list[str]  # likewise, why there is none

    def clearance(self, points: Array, places: Array) -> Array:
        """The metres from each place to the nearest obstacle or edge. It is 0 where there is no floor."""
        if self.walkmap is None:
            return np.full(places.shape, OPEN_FLOOR)
        _, metres = self.walkmap.find_nearest_borders(places.ravel(), _spots(self.walkmap, points, places))
        return metres.reshape(places.shape)

    def floor_points(self, points: Array, places: Array) -> Array:
        """The point on the floor at each of (n,) places."""
        if self.walkmap is None:
            return to_xyz(places, points[:, 2])
        heights = self.walkmap.floors.heights_of(_spots(self.walkmap, points, places[:, None]))
        return to_xyz(places, np.where(np.isnan(heights), points[:, 2], heights))

    def nearest_thing(self, point: Array) -> str:
        """The obstacle or edge that is nearest to a point, in words for a message."""
        if self.walkmap is not None:
            places = to_xy(point[None])
            (border,), _ = self.walkmap.find_nearest_borders(places, _spots(self.walkmap, point[None], places[:, None]))
            if border >= 0:
                edge = "" if self.walkmap.borders.top[border] else "the edge of "
                return f"{edge}{self.walkmap.name_of(border)!r}"
        return "an obstacle"


def _spots(walkmap: WalkMap, points: Array, places: Array) -> Array:
    heights = np.repeat(points[:, 2], places.shape[1])
    spots = walkmap.floors.nearest(places.ravel(), heights)
    most = walkmap.build.step + STEEPEST * np.abs(places - to_xy(points)[:, None]).ravel()
    return np.where(np.abs(walkmap.floors.heights_of(spots) - heights) <= most, spots, -1)


def survey(scenery: Scenery, roles: Sequence[Role], seconds: float) -> Work[Terrain]:
    """Maps as much as the agents may need, for the tallest of them."""
    tallest = max((role.build for role in roles), key=lambda build: build.height)
    ways: list[Array | None] = [None] * len(roles)
    barriers = [""] * len(roles)
    for n, role in enumerate(roles):
        end = roles[role.rival].start if role.rival is not None and role.chases else role.goal
        if end is None:
            continue
        stops = np.array([role.start, end])
        try:
            if len(scenery.faces) and norm(end - role.start) > role.build.radius:
                finding = find_way(scenery, replace(tallest, radius=role.build.radius), stops)
                stops = yield from as_stage(finding, "Finding ways", n / len(roles))
            ways[n] = interpolate(stops, space_rows(to_xy(stops), WAY_SPACING * role.build.scale))
        except StridepathError as error:
            barriers[n] = str(error)
        yield Progress("Finding ways", n / len(roles))
    if not len(scenery.faces):
        return Terrain(None, ways, barriers)

    flights = [min(role.speed * seconds, FURTHEST_FLIGHT * role.build.scale) for role in roles if role.flees]
    reach = max(LEEWAY * tallest.scale, SIGHT * tallest.scale + max(flights, default=0))
    lines = [_line(role, way, seconds) for role, way in zip(roles, ways, strict=True)]
    return Terrain((yield from map_near(scenery, tallest, np.concatenate(lines), reach)), ways, barriers)


def _line(role: Role, way: Array | None, seconds: float) -> Array:
    """The part of an agent's way that it has time for; with no way, of the straight line to its goal."""
    if way is None:
        ends = np.array([role.start, role.start if role.goal is None else role.goal])
        way = interpolate(ends, space_rows(to_xy(ends), role.build.scale))
    return way[running_length(to_xy(way)) <= role.speed * seconds]


def make_post(foot: Array, radius: float, height: float) -> Array:
    """(n, 3, 3) triangles that stand in a set for someone on this spot. The top is steep, so that it is no floor."""
    turns = np.exp(2j * np.pi * np.arange(POST_SIDES + 1) / POST_SIDES)
    ring = foot + to_xyz(radius / np.cos(np.pi / POST_SIDES) * turns)
    a, b, up = ring[:-1], ring[1:], height * Z
    apex = np.broadcast_to(foot + up + 2 * radius * Z, a.shape)
    faces = (a, b, b + up), (a, b + up, a + up), (a + up, b + up, apex)
    return np.concatenate([np.stack(face, axis=1) for face in faces])
