"""Keeps a driven character out of a set: it slides along what it meets at an angle, and stops at what it faces."""

import numpy as np

from ..arrays import TINY, Array, to_xy, to_xyz
from ..body.body import Body
from ..body.clearance import BodyBuild
from ..locomotion.speed import HARDEST_BRAKING
from ..navigation.free_floor import cast_rays, measure_free_run, measure_overhang, measure_room
from ..navigation.mapping import build_walk_map
from ..navigation.walkmap import WalkMap
from ..navigation.wayfinding import grow_search_windows
from ..path.scenery import Scenery
from ..work import Work

# Lengths are in metres, for a body of adult size.
MAPPED = 16.0  # about the character, in a set that is too large to map whole. It is mapped again halfway out
BERTH = 0.14  # of clearance beyond its needs, that it swerves to keep
TIGHT = 0.03  # and that will do, as in a door
BRUSH = 0.03  # that it may lack before its strides are cut
STEP_AHEAD = 0.3  # beyond its clearance, that a foot or a hand may swing before it has halted
SHORTEST_WAY = 0.55  # it does not set off with less room
LOOK_AHEAD = 1.0  # seconds
STOPPING = 0.8  # seconds of travel before an obstacle at which a stop is asked for
HEAD_ON = np.cos(np.radians(25))  # between the way and a wall's normal, within which it stops and does not slide
SWERVES = np.radians(np.arange(0, 76, 5))


class Walls:
    """The obstacles round a driven character, in the world. Velocities and directions are complex."""

    def __init__(self, scenery: Scenery, body: Body, start: Array) -> None:
        self.scenery, self.build, self.overhang = scenery, BodyBuild.of(body).allow_high_steps(), measure_overhang(body)
        self.point = start  # on the floor under the character
        self.floor: WalkMap
        self.centre, self.reach = 0j, -np.inf  # of the map
        self.stopping = 0.0  # the room at which the stop that is under way was asked for

    def move_to(self, place: complex) -> Work[None]:
        """Follows the character over the floor, and maps the set about it when that is due."""
        if abs(place - self.centre) > self.reach / 2:
            windows = grow_search_windows(self.scenery, self.build, np.array([place]), MAPPED * self.build.reach)
            tiles, self.reach = next(windows)
            self.floor, self.centre = (yield from build_walk_map(self.scenery, self.build, tiles)), place
        self.point = to_xyz(place, measure_room(self.floor, np.array([[place]]), self.point[2]).height[0, 0])

    def deflect(self, wanted: complex, speed: float) -> complex:
        """The velocity to ask of an engine that is going at `speed`: as wanted, along a wall, or none."""
        if not wanted:
            return wanted
        scale, way = self.build.scale, wanted / abs(wanted)
        least = self.overhang + SHORTEST_WAY * scale
        most = min(least + max(abs(wanted), speed) * LOOK_AHEAD, self.reach / 2)
        ways = way * np.exp(1j * self._side_to_slide(way, most) * SWERVES)
        distance, room = cast_rays(self.floor, self.point, ways, most)
        runs = measure_free_run(distance, room, TIGHT * scale)
        is_roomy = measure_free_run(distance, room, BERTH * scale) == most
        is_open = is_roomy if is_roomy.any() else runs == most
        best = int((is_open if is_open.any() else runs * np.cos(SWERVES)).argmax())
        # The room that a stop needs shrinks as the body slows, which must not set it off again.
        needed = max(least, self.overhang + speed * STOPPING, self.stopping if speed > TINY else 0)
        self.stopping = needed if runs[best] < min(needed, most) else 0.0
        return 0j if self.stopping else complex(abs(wanted) * ways[best])

    def _side_to_slide(self, way: complex, most: float) -> int:
        """1 for the left, -1 for the right, and 0 where the way is clear or meets its obstacle squarely."""
        distance, room = cast_rays(self.floor, self.point, np.array([way]), most)
        (run,) = measure_free_run(distance, room, TIGHT * self.build.scale)
        if run == most:
            return 0
        place = np.array([to_xy(self.point) + way * run])
        (normal,) = self.floor.away_from(place, room.border[:, int(run / distance[1])]) / way
        return 0 if -normal.real > HEAD_ON else int(np.sign(normal.imag))

    def speed_limit(self, way: complex, speed: float) -> float:
        """The greatest speed from which it can halt in this unit direction. Infinite with nothing near at `speed`."""
        gap = self.overhang + STEP_AHEAD * self.build.scale
        most = min(gap + self.build.radius + speed * LOOK_AHEAD, self.reach / 2)
        (run,) = measure_free_run(*cast_rays(self.floor, self.point, np.array([way]), most), -BRUSH * self.build.scale)
        return np.inf if run == most else float(np.sqrt(2 * HARDEST_BRAKING * self.build.scale * max(run - gap, 0)))
