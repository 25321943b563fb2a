"""The triangles of a set, and whose they are."""

from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from .triangle_bvh import TriangleBvh

KEPT = 6  # things worked out from one set, such as its maps
ENDLESS = 1e7  # metres
SMALLEST_WADER = 0.25  # beside an adult: to a smaller body, a pebble is a step and a stalk is a post

# For names and scene frames: (things, frames, 4, 4) matrices, from where their faces are to where they are then.
Animation = Callable[[Sequence[str], Array], Array]


def transform_points(matrices: Array, points: Array) -> Array:
    """(frames, n, 3) points, each frame's moved by its own 4 x 4 matrix."""
    return np.einsum("...ij,...nj->...ni", matrices[:, :3, :3], points) + matrices[:, None, :3, 3]


class SetObject(NamedTuple):
    name: str  # of its object
    source: str = ""  # what it is an instance of
    is_clutter: bool = False

    @property
    def title(self) -> str:
        """The object's name as a message gives it."""
        return f"an instance of {self.source!r} in {self.name!r}" if self.source else repr(self.name)


@dataclass(frozen=True, eq=False)
class Scenery:
    faces: Array  # (n, 3, 3) in metres, wound either way
    owners: Array  # for each, an index into `things`
    things: tuple[SetObject, ...]
    moving: frozenset[str] = frozenset()  # those that may be elsewhere on another frame
    animation: Animation | None = None  # of those
    _kept: OrderedDict[Hashable, Any] = field(default_factory=OrderedDict, init=False, repr=False)

    @staticmethod
    def of(things: Mapping[str, Array]) -> "Scenery":
        return Scenery.of_things({SetObject(name): faces for name, faces in things.items()})

    @staticmethod
    def of_things(things: Mapping[SetObject, Array]) -> "Scenery":
        faces = np.concatenate([np.zeros((0, 3, 3)), *things.values()])
        counts = np.array([len(own) for own in things.values()], np.int64)
        owners = np.repeat(np.arange(len(things), dtype=np.int32), counts)
        if not np.isfinite(faces.sum()):
            is_sound = np.isfinite(faces).all(axis=(1, 2))
            faces, owners = faces[is_sound], owners[is_sound]
        return Scenery(faces, owners, tuple(things))

    def __add__(self, other: "Scenery") -> "Scenery":
        """The scenery with the other's things too, which are taken to stand still."""
        if not len(other.faces):
            return self
        owners = np.r_[self.owners, other.owners + len(self.things)]
        return replace(self, faces=np.r_[self.faces, other.faces], owners=owners, things=self.things + other.things)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(thing.name for thing in self.things)

    @cached_property
    def present(self) -> frozenset[str]:
        """The names of the things that have any faces here."""
        return frozenset(self.names[n] for n in np.flatnonzero(np.bincount(self.owners)))

    def firm(self, scale: float) -> "Scenery":
        """The scenery that bears a body of this size or is in its way, without clutter that it wades through."""
        has_clutter = any(thing.is_clutter for thing in self.things)
        return self._without_clutter if has_clutter and scale >= SMALLEST_WADER else self

    @cached_property
    def _without_clutter(self) -> "Scenery":
        return self.select_faces(~np.array([thing.is_clutter for thing in self.things])[self.owners])

    @cached_property
    def low(self) -> Array:
        """(n, 3): the low corner of each face's box."""
        return np.minimum(np.minimum(self.faces[:, 0], self.faces[:, 1]), self.faces[:, 2])

    @cached_property
    def high(self) -> Array:
        return np.maximum(np.maximum(self.faces[:, 0], self.faces[:, 1]), self.faces[:, 2])

    @cached_property
    def bounds(self) -> Array:
        """(2, 3): the corners of the box around it all."""
        return np.array([self.low.min(axis=0), self.high.max(axis=0)]) if len(self.faces) else np.zeros((2, 3))

    @property
    def corners(self) -> Array:
        """(8, 3): the corners of the box around it all."""
        return np.array(list(product(*self.bounds.T)))

    def sample_movements(self, frames: Array) -> dict[str, Array]:
        """For each thing that may move, (frames, 4, 4) matrices from its faces to where it is on these scene frames."""
        if not (self.moving and self.animation):
            return {}
        names = sorted(self.moving & self.present)
        return dict(zip(names, self.animation(names, frames), strict=True)) if names else {}

    def find_faces_within(self, low: Array, high: Array) -> Array:
        """The indices of the faces whose boxes meet this one, seen from above."""
        (x0, y0, _), (x1, y1, _) = self.low.T, self.high.T
        return np.flatnonzero((x1 >= low[0]) & (x0 <= high[0]) & (y1 >= low[1]) & (y0 <= high[1]))

    def cast_ray(self, eye: Array, ray: Array, hidden: Collection[str] = ()) -> Array | None:
        """The point at which a ray meets a face, of any but the `hidden` things."""
        tree, way = TriangleBvh.of(self.select_named(set(self.names) - set(hidden)).faces), ENDLESS * ray
        shares = tree.find_crossings(eye[None], eye[None] + way).share
        return eye + shares.min() * way if len(shares) else None

    def select_faces(self, faces: Array) -> "Scenery":
        return replace(self, faces=self.faces[faces], owners=self.owners[faces])

    def crop(self, low: Array, high: Array) -> "Scenery":
        return self.select_faces(self.find_faces_within(low, high))

    def select_named(self, names: Collection[str]) -> "Scenery":
        return self.select_faces(np.array([name in names for name in self.names], bool)[self.owners])

    def without(self, names: Collection[str]) -> "Scenery":
        dropped = tuple(n for n, name in enumerate(self.names) if name in names)
        if not dropped:
            return self
        return self.get_cached(dropped) or self.cache(dropped, self.select_faces(~np.isin(self.owners, dropped)))

    def freeze(self, poses: Mapping[str, Array]) -> "Scenery":
        """The scenery less what moves, with a still copy of each named thing at each of its (n, 4, 4) matrices."""
        if not self.moving:
            return self
        key = ("frozen", *((name, matrices.tobytes()) for name, matrices in poses.items()))
        if known := self.get_cached(key):
            return known
        still = self.without(self.moving)
        faces, owners = [still.faces], [still.owners]
        for name, matrices in poses.items():
            thing = self.select_named([name])
            faces.append(transform_points(matrices, thing.faces.reshape(1, -1, 3)).reshape(-1, 3, 3))
            owners.append(np.tile(thing.owners, len(matrices)))
        return self.cache(key, Scenery(np.concatenate(faces), np.concatenate(owners), self.things))

    def add_endless_floor(self, height: float) -> "Scenery":
        floor = np.array([[[-2, -1, 0], [2, -1, 0], [0, 2, 0]]]) * ENDLESS + [0, 0, height]
        return self + Scenery.of({"the floor": floor})

    def get_cached(self, key: Hashable) -> Any:
        if key in self._kept:
            self._kept.move_to_end(key)
        return self._kept.get(key)

    def cache(self, key: Hashable, value: Any) -> Any:
        self._kept[key] = value
        if len(self._kept) > KEPT:
            self._kept.popitem(last=False)
        return value
