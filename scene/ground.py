"""The ground from meshes, or from a curve's own height."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree
from mathutils.kdtree import KDTree

from ..core.arrays import Array, smooth, to_xy
from ..core.errors import StridepathError
from ..core.path.ground import SAMPLE, Ground, Probe, level, survey
from ..core.path.path import Path
from . import moments
from .scratch import exists
from .units import into_metres, transformed

HEADROOM = 0.7  # metres, for a body of adult size: a surface nearer than this overhead is stepped onto
Meshes: TypeAlias = bpy.types.Object | bpy.types.Collection | Sequence[bpy.types.Object | bpy.types.Collection]
WALL = 0.3  # a face whose normal rises less than this is no floor


def objects_of(source: Meshes, role: str) -> list[bpy.types.Object]:
    """The objects of an object or a collection, or of a list of them."""
    if isinstance(source, list | tuple):
        return [obj for member in source for obj in objects_of(member, role)]
    if not isinstance(source, bpy.types.Object | bpy.types.Collection):
        raise StridepathError(f"The {role} must be a mesh object or a collection, not {source!r}")
    if not exists(source):
        raise StridepathError(f"The {role} has been deleted")
    return list(source.all_objects) if isinstance(source, bpy.types.Collection) else [source]


def triangles(objects: list[bpy.types.Object], frame: int | None = None) -> Array:
    """(n, 3, 3) in metres, with modifiers and instances, wound so that normals point out.

    Objects that move are taken where they are on `frame`.
    """
    graph, wanted, parts = bpy.context.evaluated_depsgraph_get(), set(objects), [np.zeros((0, 3, 3))]
    seen = set()
    moving = [obj for obj in objects if frame is not None and moments.may_move(obj)]
    since = {obj: moments.world_at(obj, frame) @ np.linalg.pinv(into_metres(obj.matrix_world)) for obj in moving}

    def add(obj: bpy.types.Object, matrix: Array) -> None:
        mesh = obj.data
        points, corners = np.empty((len(mesh.vertices), 3), "f4"), np.empty((len(mesh.loop_triangles), 3), "i4")
        mesh.vertices.foreach_get("co", points.ravel())
        mesh.loop_triangles.foreach_get("vertices", corners.ravel())
        world = transformed(matrix, points)
        parts.append(world[corners[:, :: 1 if np.linalg.det(matrix[:3, :3]) > 0 else -1]])

    for instance in graph.object_instances:
        owner = (instance.parent if instance.is_instance else instance.object).original
        if owner in wanted and instance.object.type == "MESH":
            seen.add(owner)
            matrix = into_metres(instance.matrix_world)
            add(instance.object, since[owner] @ matrix if owner in since else matrix)
    for obj in objects:  # hidden ones, such as a collision proxy
        if obj not in seen and obj.type == "MESH":
            add(obj.evaluated_get(graph), moments.world_at(obj, frame))
    return np.concatenate(parts)


def mesh_probe(source: Meshes, scale: float, around: Array | None = None, frame: int | None = None) -> Probe:
    """With `around`, only the faces near those (n, 3) points are kept."""
    faces = triangles([obj for obj in objects_of(source, "ground") if not obj.find_armature()], frame)
    if not len(faces):
        raise StridepathError("The ground has no faces to stand on. Pick a mesh, or clear it")
    if around is not None:
        low, high = around[:, :2].min(axis=0) - 3 * scale, around[:, :2].max(axis=0) + 3 * scale
        faces = faces[((faces[..., :2].max(axis=1) > low) & (faces[..., :2].min(axis=1) < high)).all(axis=1)]
    centre = _centre(faces.reshape(-1, 3) if around is None else around)
    tree = BVHTree.FromPolygons(
        (faces - centre).reshape(-1, 3).tolist(), np.arange(3 * len(faces)).reshape(-1, 3).tolist(), all_triangles=True
    )

    def surfaces(x: float, y: float, z: float, direction: int) -> Iterator[tuple[float, bool]]:
        """The height of each one that a ray meets, and whether it faces up."""
        while (hit := tree.ray_cast((x, y, z), (0, 0, direction)))[0] is not None:
            if abs(hit[1].z) > WALL:
                yield hit[0].z, hit[1].z > 0
            z = hit[0].z + direction * 1e-4 * max(scale, abs(hit[0].z))

    def height(x: float, y: float, z: float) -> float:
        start = z + HEADROOM * scale
        first, faces_up = next(surfaces(x, y, start, -1), (np.nan, False))
        if faces_up:
            return first
        above = list(surfaces(x, y, start, 1))
        inside = bool(above) and above[0][1]
        if not inside and not np.isnan(first):  # a floor whose normals are flipped
            return first
        tops = [top for top, up in (*surfaces(x, y, start, -1), *above) if up]
        return tops[0] if tops else above[0][0] if above else np.nan

    return lambda points: np.array([height(*point) for point in (points - centre).tolist()]) + centre[2]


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
