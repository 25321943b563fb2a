"""A set's triangles, as Blender evaluates them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import bpy
import numpy as np

from ..core.arrays import Array
from ..core.path.scenery import Scenery
from . import cache, moments
from .units import into_metres, transformed


def faces_of(objects: list[bpy.types.Object], frame: int | None) -> dict[str, Array]:
    """Each one's (n, 3, 3) in metres, with modifiers and instances, wound so that normals point out."""
    read: dict[int, tuple[Array, Array]] = {}
    parts = defaultdict(list)
    for owner, mesh, matrix in _meshes(objects, frame):
        if mesh.as_pointer() not in read:
            corners = np.empty((len(mesh.loop_triangles), 3), "i4")
            mesh.loop_triangles.foreach_get("vertices", corners.ravel())
            read[mesh.as_pointer()] = _points(mesh), corners
        points, corners = read[mesh.as_pointer()]
        is_mirrored = np.linalg.det(matrix[:3, :3]) <= 0
        parts[owner.name].append(transformed(matrix, points)[corners[:, :: -1 if is_mirrored else 1]])
    return {name: np.concatenate(parts[name]) for name in sorted(parts)}


def read_scenery(objects: list[bpy.types.Object], frame: int | None) -> Scenery:
    """The same one, with its maps, for as long as the meshes stay as they are. Characters are no part of it."""
    cutters = {cutter for obj in objects for cutter in _cutters(obj)}
    objects = [obj for obj in dict.fromkeys(objects) if not (obj.find_armature() or obj in cutters)]
    moving = frozenset(obj.name for obj in objects if moments.may_move(obj))
    key = ("scenery", _digest(objects, frame), moving)
    return cache.memory.get(key) or cache.memory.put(key, replace(Scenery.of(faces_of(objects, frame)), moving=moving))


def _meshes(
    objects: list[bpy.types.Object], frame: int | None
) -> Iterator[tuple[bpy.types.Object, bpy.types.Mesh, Array]]:
    """Each with its owner, and its matrix into metres. Objects that move are taken where they are on `frame`."""
    moving = [obj for obj in objects if frame is not None and moments.may_move(obj)]
    since = {obj: moments.world_at(obj, frame) @ np.linalg.pinv(into_metres(obj.matrix_world)) for obj in moving}
    graph, wanted, seen = bpy.context.evaluated_depsgraph_get(), set(objects), set()
    for instance in graph.object_instances:
        owner = (instance.parent if instance.is_instance else instance.object).original
        if owner in wanted and instance.object.type == "MESH":
            seen.add(owner)
            matrix = into_metres(instance.matrix_world)
            yield owner, instance.object.data, since[owner] @ matrix if owner in since else matrix
    for obj in objects:  # hidden ones, such as a collision proxy
        if obj not in seen and obj.type == "MESH":
            matrix = moments.world_at(obj, frame)
            yield obj, obj.evaluated_get(graph).data, matrix


def _points(mesh: bpy.types.Mesh) -> Array:
    points = np.empty((len(mesh.vertices), 3), "f4")
    if stored := _attribute(mesh, "position", len(points)):
        stored.data.foreach_get("vector", points.ravel())
    else:
        mesh.vertices.foreach_get("co", points.ravel())
    return points


def _corners(mesh: bpy.types.Mesh) -> Array:
    corners = np.empty(len(mesh.loops), "i4")
    if stored := _attribute(mesh, ".corner_vert", len(corners)):
        stored.data.foreach_get("value", corners)
    else:
        mesh.loops.foreach_get("vertex_index", corners)
    return corners


def _attribute(mesh: bpy.types.Mesh, name: str, count: int) -> bpy.types.Attribute | None:
    """It is many times quicker to read than the mesh's elements, but a mesh in Edit Mode hides it."""
    stored = mesh.attributes.get(name)
    return stored if stored and len(stored.data) == count else None


def _digest(objects: list[bpy.types.Object], frame: int | None) -> int:
    """It reads no triangles, which Blender is slow to hand over."""
    shapes: dict[int, int] = {}
    placed = []
    for owner, mesh, matrix in _meshes(objects, frame):
        if mesh.as_pointer() not in shapes:
            shapes[mesh.as_pointer()] = hash((_points(mesh).tobytes(), _corners(mesh).tobytes(), len(mesh.polygons)))
        placed.append((owner.name, shapes[mesh.as_pointer()], matrix.tobytes()))
    return hash(tuple(placed))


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
