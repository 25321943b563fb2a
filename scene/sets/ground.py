"""The ground from meshes, or from a curve's own height."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree
from mathutils.kdtree import KDTree

from ...core.arrays import Array, cross, norm, smooth, to_xy
from ...core.body.clearance import BANK, HEIGHT, STAIR
from ...core.errors import StridepathError
from ...core.path.ground import SAMPLE, Ground, Probe, make_level_ground, survey_ground
from ...core.path.path import Path
from ...core.path.scenery import Scenery
from ...core.work import Work, run
from ..props import carry_strips
from ..props.kept_carries import held_before
from ..scratch import exists
from .scenery import NONE, FixedMatrices, read_scenery

# Metres, for a body of adult size.
HEADROOM = 0.7  # a surface nearer than this overhead is stepped onto
AROUND = 3.0  # a path, within which its ground is read
CRACK = 0.08  # the widest gap in a floor that is walked over
Meshes: TypeAlias = bpy.types.Object | bpy.types.Collection | Sequence[bpy.types.Object | bpy.types.Collection]


def list_objects(source: Meshes, role: str) -> list[bpy.types.Object]:
    """The objects of an object or a collection, or of a list of them."""
    if isinstance(source, list | tuple):
        return [obj for member in source for obj in list_objects(member, role)]
    if not isinstance(source, bpy.types.Object | bpy.types.Collection):
        raise StridepathError(f"The {role} must be a mesh object or a collection, not {source!r}")
    if not exists(source):
        raise StridepathError(f"The {role} has been deleted")
    return list(source.all_objects) if isinstance(source, bpy.types.Collection) else [source]


def load_scenery(source: Meshes, frame: int | None = None) -> Scenery:
    return run(read_scenery(list_objects(source, "ground"), frame))


def read_obstacles(
    source: Meshes, armature: bpy.types.Object, frame: int, kept: bpy.types.Action | None = None, last: int = 0
) -> Work[Scenery]:
    """The set as a take from this frame finds it, after any frames of `kept` up to `last`.

    What the character wears or holds is left out, and the carries that the take replaces move nothing.
    """
    standing = carry_strips.find_left_standing(armature, frame, kept, last if kept else frame)
    scenery = yield from read_solid_scenery(source, frame, standing)
    own = [armature] if kept else [armature, *held_before(armature, frame)]
    return scenery.without({obj.name for thing in own for obj in (thing, *thing.children_recursive)})


def read_solid_scenery(source: Meshes, frame: int | None = None, standing: FixedMatrices = NONE) -> Work[Scenery]:
    scenery = yield from read_scenery(list_objects(source, "ground"), frame, standing)
    if not len(scenery.faces):
        name = f" {source.name!r}" if isinstance(source, bpy.types.ID) else ""
        raise StridepathError(f"The ground{name} has no faces to stand on. Pick a mesh, or clear it")
    return scenery


def make_mesh_probe(source: Meshes, scale: float, around: Array | None = None, frame: int | None = None) -> Probe:
    """A probe of the floor in some meshes. With `around`, only the faces near those (n, 3) points are kept."""
    return make_probe(run(read_solid_scenery(source, frame)), scale, around)


def make_probe(scenery: Scenery, scale: float, around: Array | None = None) -> Probe:
    """A probe of a set's floor. What moves counts only where it alone is underfoot, as a deck is and a door is not."""
    still = scenery.without(scenery.moving)
    if not (scenery.moving and len(still.faces)):
        return _make_ray_probe(scenery, scale, around)
    fixed = _make_ray_probe(still, scale, around)
    moving = _make_ray_probe(scenery.select_named(scenery.moving), scale, around)

    def probe(points: Array) -> Array:
        found = fixed(points)
        rows = np.flatnonzero(~(np.abs(found - points[:, 2]) <= STAIR * scale))
        decks = moving(points[rows])
        is_underfoot = (np.abs(decks - points[rows, 2]) <= STAIR * scale) & ~(found[rows] > decks)
        found[rows[is_underfoot]] = decks[is_underfoot]
        return found

    return probe


def _make_ray_probe(scenery: Scenery, scale: float, around: Array | None) -> Probe:
    centre = _find_centre(scenery.bounds if around is None else around)
    scenery = scenery.firm(scale)
    if around is not None:
        scenery = scenery.crop(around.min(axis=0) - AROUND * scale, around.max(axis=0) + AROUND * scale)
    a, b, c = scenery.faces.swapaxes(0, 1)
    normals = cross(b - a, c - a)
    floors = scenery.select_faces(np.abs(normals[:, 2]) > BANK * norm(normals))
    corners = np.arange(3 * len(floors.faces)).reshape(-1, 3)
    tree = BVHTree.FromPolygons((floors.faces - centre).reshape(-1, 3).tolist(), corners.tolist(), all_triangles=True)

    def cast(x: float, y: float, z: float, direction: int) -> Iterator[_RayHit]:
        """Each surface that a vertical ray meets."""
        while (hit := tree.ray_cast((x, y, z), (0, 0, direction)))[0] is not None:
            yield _RayHit(hit[0].z, hit[1].z > 0, floors.owners[hit[2]])
            z = hit[0].z + direction * 1e-4 * max(scale, abs(hit[0].z))

    def find_height(x: float, y: float, z: float) -> float:
        start = z + HEADROOM * scale
        downward = cast(x, y, start, -1)
        first = next(downward, None)
        if first and first.faces_up:
            return first.height
        below, above = list(downward), list(cast(x, y, start, 1))
        if first and not (above and _is_inside(first, above[0], below, scale)):  # a floor whose normals are flipped
            return first.height
        tops = [surface.height for surface in (*below, *above) if surface.faces_up]
        return tops[0] if tops else above[0].height if above else np.nan

    def bridge_cracks(x: float, y: float, z: float) -> float:
        """The floor's height, such that a foot does not fall between open treads or planks."""
        found, gap = find_height(x, y, z), CRACK * scale
        if found > z - STAIR * scale:
            return found
        for dx, dy in ((gap, 0), (0, gap)):
            sides = find_height(x - dx, y - dy, z), find_height(x + dx, y + dy, z)
            if all(abs(side - z) < 2 * STAIR * scale and not side < found + gap for side in sides):
                return min(sides)
        return found

    return lambda points: np.array([bridge_cracks(*point) for point in (points - centre).tolist()]) + centre[2]


class _RayHit(NamedTuple):
    height: float
    faces_up: bool
    owner: int


def _is_inside(underfoot: _RayHit, overhead: _RayHit, lower: list[_RayHit], scale: float) -> bool:
    """Whether a point over a downward face is within a solid, and not in a room whose normals are flipped."""
    if not overhead.faces_up:
        return False
    is_one_solid = underfoot.owner == overhead.owner and all(surface.owner != underfoot.owner for surface in lower)
    return is_one_solid or overhead.height - underfoot.height < HEIGHT * scale


def _find_centre(points: Array) -> Array:
    """A round place near the points. Blender's trees are in single precision, which is no good far from theirs."""
    return np.round((points.min(axis=0) + points.max(axis=0)) / 2, -2)


def make_ground(path: Path, probe: Probe | None, scale: float) -> Ground:
    if probe is None:
        return _make_curve_ground(path, scale)
    ground = survey_ground(path, probe, scale)
    if ground.missing.all():
        raise StridepathError(f"The ground is nowhere under or over {path.name}. Move one of them, or clear the ground")
    return ground


def make_set_ground(scenery: Scenery, path: Path, scale: float) -> Ground:
    """The ground under a path, with the set that may be in its way."""
    probing = partial(make_probe, scale=scale, around=path.points)
    return replace(make_ground(path, probing(scenery), scale), scenery=scenery, probe_of=probing)


def _make_curve_ground(path: Path, scale: float) -> Ground:
    """A ribbon that rises and falls with the curve."""
    if np.ptp(path.points[:, 2]) < 1e-3 * scale:
        return make_level_ground(float(path.points[:, 2].mean()))
    distance = np.linspace(0, path.length, 2 + int(path.length / (SAMPLE * scale)))
    points = smooth(path.at(distance), 3, keep_slope=True)
    runs = np.gradient(to_xy(points))
    lengths = np.maximum(np.abs(runs), 1e-9)
    rise = runs * np.clip(np.gradient(points[:, 2]) / lengths, -1, 1) / lengths
    tree, centre = KDTree(len(points)), _find_centre(points)
    for index, point in enumerate((points - centre).tolist()):
        tree.insert(point, index)
    tree.balance()

    def probe(asked: Array) -> Array:
        nearest = [tree.find(point)[1] for point in (asked - centre).tolist()]
        return points[nearest, 2] + (to_xy(asked - points[nearest]) * rise[nearest].conj()).real

    return Ground(probe, distance, points[:, 2], np.zeros(len(distance), bool))
