"""The furniture about a seat, and the way through it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, norm, space_evenly, to_xy, to_xyz
from ..body.clearance import BodyBuild
from ..errors import StridepathError
from ..navigation.blockers import BlockedPathError
from ..navigation.elastic_band import resample_evenly
from ..navigation.seats import sample_outline
from ..navigation.steering import SteeringLimits, steer_path
from ..navigation.wayfinding import find_way
from ..path.path import Path, make_path
from ..path.penetration import name_things_crossed
from ..path.scenery import Scenery
from ..request.seats import Aisle, Seating, Sit
from ..request.shot import Shot
from ..work import run

# Metres, for a body of adult size.
AROUND_SEAT = 8.0  # beyond a seat and its cue, in which a way is looked for
BEFORE_SEAT = 1.5  # within which furniture bears on where to stand
OFF_CURVE = 0.3  # from which a place is on the detour


class Passage(NamedTuple):
    """A way through the furniture about a seat."""

    points: Array
    lack: int = 0  # 0 if it is clear of all of it, and the more, the more it goes through
    refusal: StridepathError | None = None  # if it must not be taken


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The furniture about one Sit's seat."""

    shot: Shot
    cue: Sit
    build: BodyBuild
    floor: float  # its height at the seat
    barriers: tuple[tuple[complex, complex], ...] = ()  # the ends of lines on the floor that are not to be crossed

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        assert self.cue.faces is not None
        points = np.r_[self.cue.faces.reshape(-1, 3), self.shot.path.at(self.cue.at)[None]]
        return points.min(axis=0) - AROUND_SEAT * self.build.reach, points.max(axis=0) + AROUND_SEAT * self.build.reach

    @cached_property
    def loose(self) -> Scenery:
        """The other seats and furniture that are not in the set, less whatever is stepped on or passed under.

        What the curve itself is drawn through is taken not to be solid.
        """
        seats = {cue.seat_name: cue.faces for cue in self.shot.cues if isinstance(cue, Sit) and cue.faces is not None}
        neighbours, curve = self.cue.neighbours or Scenery.of({}), self.shot.path
        drawn = curve.at(space_evenly(0, curve.length, self.build.cell))
        things = Scenery.of(seats) + neighbours.without({*seats, *self._name_passed_through(neighbours, drawn)})
        ground = self.shot.ground
        in_set = ground.obstacles.present if ground.scenery and ground.obstacles else frozenset()
        things = things.without({self.cue.seat_name, *in_set})
        for start, end in self.barriers:
            corners = to_xyz(
                np.array([start, end, end, start]), self.floor + self.build.height * np.array([0, 0, 1, 1])
            )
            things += Scenery.of({"a companion": corners[np.array([[0, 1, 2], [0, 2, 3]])]})
        return self._pick_in_the_way(things, *self.bounds)

    def closed_at(self, places: Sequence[complex], seating: Seating) -> "Surroundings":
        """The surroundings with any gap before the seat shut at these places on its edge, where others' legs are."""
        if not (places and seating.aisle):
            return self
        across = seating.aisle.width * np.exp(1j * seating.facing)
        return replace(self, barriers=tuple((place, place + across) for place in places))

    def _pick_in_the_way(self, things: Scenery, low: Array, high: Array) -> Scenery:
        """The firm faces in a box, seen from above, that are neither stepped on nor passed under."""
        near, build, floor = things.firm(self.build.scale).crop(low, high), self.build, self.floor
        return near.select_faces((near.high[:, 2] > floor + build.stair) & (near.low[:, 2] < floor + build.height))

    @cached_property
    def layouts(self) -> list[tuple[Scenery, Scenery]]:
        """What to keep clear of, without the seat and with it: all that there is, and failing that the set alone."""
        assert self.cue.faces is not None
        scenery = self.shot.ground.obstacles
        key = (self.cue.parts, self.cue.faces.tobytes(), self.loose.faces.tobytes(), np.array(self.bounds).tobytes())
        if scenery and (known := scenery.get_cached(key)):
            return known
        near = scenery.crop(*self.bounds) if scenery else Scenery.of({}).add_endless_floor(self.floor)
        seat = Scenery.of({self.cue.seat_name: self.cue.faces})
        choices = ([near + self.loose] if len(self.loose.faces) else []) + ([near] if scenery else [])
        layouts = [(choice.without(self.cue.parts), choice + seat) for choice in choices]
        return scenery.cache(key, layouts) if scenery else layouts

    def find_aisle(self, front: complex, forward: complex) -> Aisle | None:
        """The gap from the front of the seat to the nearest thing ahead of one who stands there, if there is any."""
        places = (self.outline_near(front) - front) / forward
        places = places[places.real > self.build.legs]
        if not (is_ahead := np.abs(places.imag) < self.build.legs).any():
            return None
        width = float(places.real[is_ahead].min())
        edge = places.imag[places.real < width + self.build.cell]
        return Aisle(front, width, (float(edge.min()), float(edge.max())))

    def faces_near(self, place: complex) -> Array:
        """The (n, 3, 3) faces of what is in the way near there, but for the seat."""
        if not self.layouts:
            return np.zeros((0, 3, 3))
        reach = BEFORE_SEAT * max(self.build.scale, 1)
        return self._pick_in_the_way(self.layouts[0][0], to_xyz(place) - reach, to_xyz(place) + reach).faces

    def outline_near(self, place: complex) -> Array:
        """Complex points along the edges of those."""
        return sample_outline(self.faces_near(place), self.build.scale / 2)

    def lead_round_furniture(self, points: Array, leaves_at: float) -> Passage:
        """Leads a detour's evenly spaced points, from so far along the path to the seat, round the other furniture."""
        if norm(points[-1] - points[0]) < self.build.cell or not self.layouts:
            return Passage(points)
        ends = points[[0, -1]].copy()
        ends[:, 2] = self.shot.ground.along(np.array(leaves_at)), self.floor
        way, limits = make_path(points), SteeringLimits(floor=ends[0, 2], holds_ends=True)
        for lack, (others, everything) in enumerate(self.layouts):
            try:
                if run(steer_path(others, self.build, way, limits)).path is way:
                    return Passage(points, lack)
                culprit = ""
            except BlockedPathError as blocked:
                culprit = blocked.name
            if (line := self._find_way(everything, ends)) is not None:
                line[:, 2] = np.linspace(points[0, 2], points[-1, 2], len(line))
                return Passage(line, lack)
        if not (culprit and self.shot.ground.obstacles):
            return Passage(points, len(self.layouts))
        refusal = StridepathError(
            f"The {self.cue} has no way to {self.cue.seat_name!r}, or no room to stand before it: "
            f"{culprit!r} is in the way. Move them apart"
        )
        return Passage(points, len(self.layouts) + 1, refusal)

    def _find_way(self, scenery: Scenery, ends: Array) -> Array | None:
        """Finds a way with room for the arms, or else one that squeezes through, as between a sofa and its table."""
        place, squeezed = complex(to_xy(ends[1])), replace(self.build, radius=self.build.legs)
        is_tight = (np.abs(self.outline_near(place) - place) < self.build.radius).any()
        for build in [squeezed] if is_tight else [self.build, squeezed]:
            try:
                return resample_evenly(run(find_way(scenery, build, ends, exactly=True)), self.build.cell / 2)
            except StridepathError:
                continue
        return None

    def notes(self, path: Path, curve: Path) -> tuple[str, ...]:
        """Notes the furniture outside the set that `path` goes through, where it has left the curve for this seat."""
        points = path.points[np.abs(to_xy(path.points - curve.at(path.distance))) > OFF_CURVE * self.build.scale]
        return tuple(
            f"The way to {self.cue.seat_name!r} goes through {name!r}, which leaves no room. Move them apart"
            for name in self._name_passed_through(self.loose, points)
        )

    def _name_passed_through(self, things: Scenery, points: Array) -> list[str]:
        """The names of the things over any of these (n, 3) points, between a step's height and the head's."""
        knees, head = (to_xyz(to_xy(points), self.floor + rise) for rise in (self.build.stair, self.build.height))
        return name_things_crossed(things, knees, head, self.build.scale)
