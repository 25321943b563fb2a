"""The ground from meshes, or from a curve's own height."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple, TypeAlias

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree
from mathutils.kdtree import KDTree

from ..core.arrays import Array, cross, norm, smooth, to_xy
from ..core.errors import StridepathError
from ..core.path.build import BANK, HEIGHT, STAIR
from ..core.path.ground import SAMPLE, Ground, Probe, level, survey
from ..core.path.path import Path
from ..core.path.scenery import Scenery
from . import cache, moments
from .scratch import exists
from .units import into_metres, transformed

# Metres, for a body of adult size.
HEADROOM = 0.7  # a surface nearer than this overhead is stepped onto
AROUND = 3.0  # a path, within which its ground is read
CRACK = 0.08  # the widest gap in a floor that is walked over
Meshes: TypeAlias = bpy.types.Object | bpy.types.Collection | Sequence[bpy.types.Object | bpy.types.Collection]


def objects_of(source: Meshes, role: str) -> list[bpy.types.Object]:
    """The objects of an object or a collection, or of a list of them."""
    if isinstance(source, list | tuple):
        return [obj for member in source for obj in objects_of(member, role)]
    if not isinstance(source, bpy.types.Object | bpy.types.Collection):
        raise StridepathError(f"The {role} must be a mesh object or a collection, not {source!r}")
    if not exists(source):
        raise StridepathError(f"The {role} has been deleted")
    return list(source.all_objects) if isinstance(source, bpy.types.Collection) else [source]


class _Shape(NamedTuple):
    """One mesh, or one instance of it."""

    owner: bpy.types.Object
    points: Array
    corners: Array  # (n, 3) indices of its triangles' points
    matrix: Array  # into metres

    def faces(self) -> Array:
        is_mirrored = np.linalg.det(self.matrix[:3, :3]) <= 0
        return transformed(self.matrix, self.points)[self.corners[:, :: -1 if is_mirrored else 1]]


def _shapes(objects: list[bpy.types.Object], frame: int | None) -> list[_Shape]:
    graph, wanted = bpy.context.evaluated_depsgraph_get(), set(objects)
    moving = [obj for obj in objects if frame is not None and moments.may_move(obj)]
    since = {obj: moments.world_at(obj, frame) @ np.linalg.pinv(into_metres(obj.matrix_world)) for obj in moving}
    meshes: dict[int, tuple[Array, Array]] = {}
    shapes = []

    def add(owner: bpy.types.Object, mesh: bpy.types.Mesh, matrix: Array) -> None:
        if mesh.as_pointer() not in meshes:
            points, corners = np.empty((len(mesh.vertices), 3), "f4"), np.empty((len(mesh.loop_triangles), 3), "i4")
            mesh.vertices.foreach_get("co", points.ravel())
            mesh.loop_triangles.foreach_get("vertices", corners.ravel())
            meshes[mesh.as_pointer()] = points, corners
        shapes.append(_Shape(owner, *meshes[mesh.as_pointer()], matrix))

    for instance in graph.object_instances:
        owner = (instance.parent if instance.is_instance else instance.object).original
        if owner in wanted and instance.object.type == "MESH":
            matrix = into_metres(instance.matrix_world)
            add(owner, instance.object.data, since[owner] @ matrix if owner in since else matrix)
    seen = {shape.owner for shape in shapes}
    for obj in objects:  # hidden ones, such as a collision proxy
        if obj not in seen and obj.type == "MESH":
            add(obj, obj.evaluated_get(graph).data, moments.world_at(obj, frame))
    return shapes


def triangles(objects: list[bpy.types.Object], frame: int | None = None) -> Array:
    """(n, 3, 3) in metres, with modifiers and instances, wound so that normals point out.

    Objects that move are taken where they are on `frame`.
    """
    return np.concatenate([np.zeros((0, 3, 3)), *(shape.faces() for shape in _shapes(objects, frame))])


def scenery_of(source: Meshes, frame: int | None = None) -> Scenery:
    """The same one, with its maps, for as long as the meshes stay as they are. Characters are no part of it."""
    objects = objects_of(source, "ground")
    cutters = {cutter for obj in objects for cutter in _cutters(obj)}
    objects = [obj for obj in dict.fromkeys(objects) if not (obj.find_armature() or obj in cutters)]
    shapes = sorted(_shapes(objects, frame), key=lambda shape: shape.owner.name)
    moving = frozenset(obj.name for obj in objects if moments.may_move(obj))
    key = ("scenery", _digest(shapes), moving)
    if known := cache.memory.get(key):
        return known
    owned = groupby(shapes, lambda shape: shape.owner.name)
    scenery = Scenery.of({name: np.concatenate([shape.faces() for shape in own]) for name, own in owned})
    return cache.memory.put(key, replace(scenery, moving=moving))


def _cutters(obj: bpy.types.Object) -> list[bpy.types.Object]:
    """What its booleans cut with. The box that makes a doorway must not shut it."""
    booleans = [each for each in obj.modifiers if each.type == "BOOLEAN" and each.show_viewport]
    collections = [each.collection for each in booleans if each.operand_type == "COLLECTION" and each.collection]
    cutters = [each.object for each in booleans if each.operand_type == "OBJECT" and each.object]
    cutters += [member for collection in collections for member in collection.all_objects]
    return [cutter for cutter in cutters if not _is_solid(cutter)]


def _is_solid(obj: bpy.types.Object) -> bool:
    """Whether it is there to be seen, as a pillar is that also cuts its own hole."""
    return obj.visible_get() and not obj.hide_render and obj.display_type not in ("WIRE", "BOUNDS")


def _digest(shapes: list[_Shape]) -> bytes:
    digest = hashlib.sha1(usedforsecurity=False)
    numbers: dict[int, int] = {}
    for shape in shapes:
        if id(shape.points) not in numbers:
            numbers[id(shape.points)] = len(numbers)
            digest.update(shape.points.tobytes() + shape.corners.tobytes())
        digest.update(f"{shape.owner.name} {numbers[id(shape.points)]}".encode() + shape.matrix.tobytes())
    return digest.digest()


def solid_scenery(source: Meshes, frame: int | None = None) -> Scenery:
    scenery = scenery_of(source, frame)
    if not len(scenery.faces):
        name = f" {source.name!r}" if isinstance(source, bpy.types.ID) else ""
        raise StridepathError(f"The ground{name} has no faces to stand on. Pick a mesh, or clear it")
    return scenery


def mesh_probe(source: Meshes, scale: float, around: Array | None = None, frame: int | None = None) -> Probe:
    """With `around`, only the faces near those (n, 3) points are kept."""
    return probe_of(solid_scenery(source, frame), scale, around)


def probe_of(scenery: Scenery, scale: float, around: Array | None = None) -> Probe:
    centre = _centre(scenery.bounds if around is None else around)
    if around is not None:
        scenery = scenery.only(scenery.within(around.min(axis=0) - AROUND * scale, around.max(axis=0) + AROUND * scale))
    a, b, c = scenery.faces.swapaxes(0, 1)
    normals = cross(b - a, c - a)
    floors = scenery.only(np.abs(normals[:, 2]) > BANK * norm(normals))
    corners = np.arange(3 * len(floors.faces)).reshape(-1, 3)
    tree = BVHTree.FromPolygons((floors.faces - centre).reshape(-1, 3).tolist(), corners.tolist(), all_triangles=True)

    def surfaces(x: float, y: float, z: float, direction: int) -> Iterator[_Surface]:
        """Each one that a ray meets."""
        while (hit := tree.ray_cast((x, y, z), (0, 0, direction)))[0] is not None:
            yield _Surface(hit[0].z, hit[1].z > 0, floors.owners[hit[2]])
            z = hit[0].z + direction * 1e-4 * max(scale, abs(hit[0].z))

    def height(x: float, y: float, z: float) -> float:
        start = z + HEADROOM * scale
        downward = surfaces(x, y, start, -1)
        first = next(downward, None)
        if first and first.faces_up:
            return first.height
        below, above = list(downward), list(surfaces(x, y, start, 1))
        if first and not (above and _is_inside(first, above[0], below, scale)):  # a floor whose normals are flipped
            return first.height
        tops = [surface.height for surface in (*below, *above) if surface.faces_up]
        return tops[0] if tops else above[0].height if above else np.nan

    def bridged(x: float, y: float, z: float) -> float:
        """A foot does not fall between open treads, or planks."""
        found, gap = height(x, y, z), CRACK * scale
        if found > z - STAIR * scale:
            return found
        for dx, dy in ((gap, 0), (0, gap)):
            sides = height(x - dx, y - dy, z), height(x + dx, y + dy, z)
            if all(abs(side - z) < 2 * STAIR * scale and not side < found + gap for side in sides):
                return min(sides)
        return found

    return lambda points: np.array([bridged(*point) for point in (points - centre).tolist()]) + centre[2]


class _Surface(NamedTuple):
    height: float
    faces_up: bool
    owner: int


def _is_inside(underfoot: _Surface, overhead: _Surface, lower: list[_Surface], scale: float) -> bool:
    """Over a surface that faces down: whether this is within a solid, and not in a room whose normals are flipped."""
    if not overhead.faces_up:
        return False
    is_one_solid = underfoot.owner == overhead.owner and all(surface.owner != underfoot.owner for surface in lower)
    return is_one_solid or overhead.height - underfoot.height < HEIGHT * scale


def _centre(points: Array) -> Array:
    """A round place near the points. Blender's trees are in single precision, which is no good far from theirs."""
    return np.round((points.min(axis=0) + points.max(axis=0)) / 2, -2)


def ground_under(path: Path, probe: Probe | None, scale: float) -> Ground:
    if probe is None:
        return _curve_ground(path, scale)
    ground = survey(path, probe, scale)
    if ground.missing.all():
        raise StridepathError(f"The ground is nowhere under or over {path.name}. Move one of them, or clear the ground")
    return ground


def _curve_ground(path: Path, scale: float) -> Ground:
    """A ribbon that rises and falls with the curve."""
    if np.ptp(path.points[:, 2]) < 1e-3 * scale:
        return level(float(path.points[:, 2].mean()))
    distance = np.linspace(0, path.length, 2 + int(path.length / (SAMPLE * scale)))
    points = smooth(path.at(distance), 3, keep_slope=True)
    runs = np.gradient(to_xy(points))
    rise = (
        runs
        * np.clip(np.gradient(points[:, 2]) / np.maximum(np.abs(runs), 1e-9), -1, 1)
        / np.maximum(np.abs(runs), 1e-9)
    )
    tree, centre = KDTree(len(points)), _centre(points)
    for index, point in enumerate((points - centre).tolist()):
        tree.insert(point, index)
    tree.balance()

    def probe(asked: Array) -> Array:
        nearest = [tree.find(point)[1] for point in (asked - centre).tolist()]
        return points[nearest, 2] + (to_xy(asked - points[nearest]) * rise[nearest].conj()).real

    return Ground(probe, distance, points[:, 2], np.zeros(len(distance), bool))
