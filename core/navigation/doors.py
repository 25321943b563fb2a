"""What a door's faces and the set about it say: its leaf, its handle, where it is shut, and how far it swings."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, runs, to_xy, to_xyz, wrap
from ..errors import StridepathError
from ..path.path import Path
from ..path.scenery import Scenery
from ..path.triangle_bvh import TriangleBvh

DOOR_COST = 4.0  # metres of walking, for a body of adult size, that are as much trouble as opening a door
# Metres, for a leaf of the usual height. They grow with a taller one.
USUAL_HEIGHT = 2.05
HANDLE_HEIGHT = 1.0
FROM_EDGE = 0.07  # of a handle that nothing marks
PALM_OFF = (0.045, 0.08)  # the least and the most from the leaf, of a palm on the handle
HINGE_ROOM = 0.2  # in which the leaf may rub its frame
JAMB_GAP = (-0.02, 0.12)  # from the free edge, between which a jamb is looked for
DOORWAY_DEPTH = 0.35  # that is free on both sides of a shut leaf

LOW_HANDLE = 0.9  # of the height of a gate that is too low for the usual handle
BARE = (0.2, 0.8)  # shares of the height, under and over which a leaf has no handle
THICKEST = 0.3  # of its width
OFF_EDGE = 0.25  # likewise, by which the hinge may be inside the leaf, or outside it
SWEEP_HEIGHTS = np.array([0.12, 0.25, 0.36, 0.5, 0.7, 0.9])  # shares of the height
SWEEP = np.radians(np.arange(1, 181))
SHORT_OF_STOP = np.radians(4)
IN_THE_WAY = np.radians(55)  # up to which one who goes through must open it further
AJAR = np.radians(2)  # within which it is shut


class Hinging(NamedTuple):
    """What a door's object says of its turning. Each is in radians from how it stands."""

    at_rest: float = 0.0  # to where the artist has it, before any take has moved it
    unturned: float = 0.0  # to where its own rotation is zero
    limits: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Door:
    """A leaf as a take finds it. Yaws are those of the line from its hinge to its free edge."""

    name: str
    parts: frozenset[str]  # the names of its object and of that one's children
    faces: Array
    hinge: Array  # at the foot of the leaf
    yaw: float
    width: float
    height: float
    sides: tuple[float, float]  # metres to the left of that line, of its two faces
    handle: tuple[float, float]  # metres from the hinge, and over it
    palm_off: float  # metres from either face
    surroundings: Scenery  # what stands still about it
    shut: float = 0.0  # its yaw then
    swings: tuple[float, float] = (0.0, 0.0)  # radians from there that it can go, clockwise and counter-clockwise

    @property
    def ajar(self) -> float:
        """Radians counter-clockwise from shut."""
        return wrap(self.yaw - self.shut)

    @property
    def size(self) -> float:
        """Beside a usual door."""
        return max(self.height / USUAL_HEIGHT, 1.0)

    def to_doorway(self, places: Array) -> Array:
        """Complex places as seen from the hinge, with the shut leaf along +X."""
        return (places - to_xy(self.hinge)) * np.exp(-1j * self.shut)

    def turn_faces(self, ajar: float) -> Array:
        """Its faces when it is so many radians counter-clockwise from shut."""
        hinge = to_xy(self.hinge)
        return to_xyz(hinge + (to_xy(self.faces) - hinge) * np.exp(1j * (ajar - self.ajar)), self.faces[..., 2])

    def measure_gaps(self, points: Array, yaws: Array) -> Array:
        """Metres from (..., 3) points to the leaf at these yaws, which are negative inside it."""
        places = (to_xy(points) - to_xy(self.hinge)) * np.exp(-1j * yaws)
        along = np.abs(places.real - self.width / 2) - self.width / 2
        across = np.abs(places.imag - np.mean(self.sides)) - np.ptp(self.sides) / 2
        up = np.abs(points[..., 2] - self.hinge[2] - self.height / 2) - self.height / 2
        outside = np.sqrt(np.maximum(along, 0) ** 2 + np.maximum(across, 0) ** 2 + np.maximum(up, 0) ** 2)
        return outside + np.minimum(np.maximum(np.maximum(along, across), up), 0)

    def find_crossings(self, path: Path, margin: float = 0.0) -> list[float]:
        """The metres at which a path goes through the doorway, or within a margin of it."""
        places = self.to_doorway(to_xy(path.points))
        rows = np.flatnonzero(np.diff(places.imag > 0))
        shares = places.imag[rows] / (places.imag[rows] - places.imag[rows + 1])
        metres = path.distance[rows] + shares * np.diff(path.distance)[rows]
        points = path.at(metres)
        is_through = np.abs(self.to_doorway(to_xy(points)).real - self.width / 2) < self.width / 2 + margin
        return metres[is_through & (np.abs(points[:, 2] - self.hinge[2]) < USUAL_HEIGHT * self.size / 2)].tolist()


def bars_way(door: Door, ajar: float) -> bool:
    """Whether a door that is so many radians from shut must be opened to be passed, and can be."""
    return abs(ajar) < min(IN_THE_WAY, max(door.swings) - SHORT_OF_STOP)


def measure_leaf(name: str, parts: frozenset[str], faces: Array, origin: Array, handle: Array | None) -> Door:
    """The door with these faces, taken to be shut and to have nothing about it. It raises if they are no leaf."""
    points = faces.reshape(-1, 3)
    foot, height = float(points[:, 2].min()), float(np.ptp(points[:, 2]))
    is_bare = (points[:, 2] <= foot + BARE[0] * height) | (points[:, 2] >= foot + BARE[1] * height)
    bare = np.unique(to_xy(points[is_bare] - origin))
    axes = np.exp(1j * np.radians(np.arange(0, 180, 0.25)))
    axis = axes[np.argmin([np.ptp((bare / axis).imag) for axis in axes])]
    axis *= 1 if (bare / axis).real.max() > -(bare / axis).real.min() else -1
    along, across = (bare / axis).real, (bare / axis).imag
    width, sides = float(along.max()), (float(across.min()), float(across.max()))
    if np.ptp(sides) >= THICKEST * np.ptp(along) or height < np.ptp(along) / 4:
        raise StridepathError(f"{name!r} is no door, which is a thin and upright leaf. Pick the leaf alone")
    if max(abs(along.min()), *np.abs(sides)) > OFF_EDGE * width:
        raise StridepathError(f"{name!r} turns about its origin, which is not at its edge. Put the origin on the hinge")
    size = max(height / USUAL_HEIGHT, 1.0)
    place, off = (width - FROM_EDGE * size, min(HANDLE_HEIGHT * size, LOW_HANDLE * height)), 0.0
    if handle is not None:
        marked = complex(to_xy(handle - origin)) / axis
        place = float(np.clip(marked.real, width / 3, width)), float(handle[2] - foot)
        off = max(marked.imag - sides[1], sides[0] - marked.imag)
    yaw, off = float(np.angle(axis)), float(np.clip(off, *np.multiply(PALM_OFF, size)))
    hinge = to_xyz(to_xy(origin), foot)
    return Door(name, parts, faces, hinge, yaw, width, height, sides, place, off, Scenery.of({}), yaw)


def hang_door(door: Door, surroundings: Scenery, hinging: Hinging) -> Door:
    """The door with where it is shut and how far it swings, going by its limits and by what stands about it."""
    low, high = (door.hinge + side * (door.width + DOORWAY_DEPTH * door.size) for side in (-1, 1))
    tree = TriangleBvh.of(surroundings.crop(low, high).faces)
    shut = _find_shut_turn(door, tree, hinging)
    swings = []
    for way, limit in zip((-1, 1), hinging.limits or (shut - np.pi, shut + np.pi), strict=True):
        is_blocked = _is_blocked(door, tree, door.yaw + shut + way * SWEEP)
        free = SWEEP[is_blocked.argmax()] - SHORT_OF_STOP if is_blocked.any() else SWEEP[-1]
        swings.append(float(max(min(free, way * (limit - shut)), 0)))
    return replace(door, surroundings=surroundings, shut=door.yaw + shut, swings=(swings[0], swings[1]))


def _find_shut_turn(door: Door, tree: TriangleBvh, hinging: Hinging) -> float:
    """Radians to where the leaf fills a doorway. With no doorway, that is at a limit, or as the artist has it."""
    low, high = hinging.limits or (-np.inf, np.inf)
    square = wrap(hinging.unturned + np.pi / 2 * np.array([0, 1, -1, 2]))
    likely = np.r_[hinging.at_rest, hinging.limits or (), square]
    likely = likely[(likely > low - AJAR) & (likely < high + AJAR)]
    if (fills := _fills_doorway(door, tree, door.yaw + likely)).any():
        return float(likely[fills.argmax()])
    turns = hinging.at_rest + np.r_[-SWEEP[::-1], SWEEP]
    turns = turns[(turns > low) & (turns < high)]
    if doorways := runs(_fills_doorway(door, tree, door.yaw + turns)):
        return float(min((turns[first:last].mean() for first, last in doorways), key=abs))
    is_at_limit = np.abs(np.array([low, high]) - hinging.unturned).min() < AJAR
    return hinging.unturned if is_at_limit else hinging.at_rest


def _fills_doorway(door: Door, tree: TriangleBvh, yaws: Array) -> Array:
    """At each yaw: whether the free edge meets a jamb, with room to come up to the leaf on both sides."""
    inside, beyond = door.width + np.multiply(JAMB_GAP, door.size)
    has_jamb = _meets_set(door, tree, yaws, inside, beyond).mean(axis=1) > 0.5
    deep = 1j * DOORWAY_DEPTH * door.size
    is_walled = _meets_set(door, tree, yaws, 0.75 * door.width - deep, 0.75 * door.width + deep).any(axis=1)
    return has_jamb & ~is_walled & ~_is_blocked(door, tree, yaws)


def _is_blocked(door: Door, tree: TriangleBvh, yaws: Array) -> Array:
    start, end = min(HINGE_ROOM * door.size, door.width / 2), door.width + JAMB_GAP[0] * door.size
    return _meets_set(door, tree, yaws, start, end).any(axis=1)


def _meets_set(door: Door, tree: TriangleBvh, yaws: Array, start: complex, end: complex) -> Array:
    """(yaws, heights): whether a level line that goes with the leaf, between two places on its plan, meets the set."""
    places = (np.array([start, end])[:, None] + 1j * np.mean(door.sides)) * np.exp(1j * yaws)
    starts, ends = door.hinge + to_xyz(places[..., None], door.height * SWEEP_HEIGHTS).reshape(2, -1, 3)
    crossed = np.bincount(tree.find_crossings(starts, ends).segment, minlength=len(starts))
    return crossed.reshape(len(yaws), len(SWEEP_HEIGHTS)) > 0
