"""A set's triangles, as Blender evaluates them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.navigation.clutter import STAGE, MeshInstances, place_triangles, separate_clutter, split_loose_parts
from ...core.path.scenery import Scenery, SetObject
from ...core.work import Progress, Work
from .. import object_state
from ..library import cache
from ..meshes import read_loop_corners, read_points, read_triangle_corners
from ..units import into_metres

# Objects that stay at these matrices, whatever their keys say.
FixedMatrices: TypeAlias = Mapping[bpy.types.Object, Array]
NONE: FixedMatrices = {}


def read_triangles(objects: list[bpy.types.Object], frame: int | None = None, standing: FixedMatrices = NONE) -> Array:
    """(n, 3, 3) triangles in metres, with modifiers and instances, wound outward. What moves is as on `frame`."""
    meshes, copies = _group_instances(objects, frame, standing)
    faces = [np.zeros((0, 3, 3))]
    for (_, shape), matrices in copies.items():
        placed = place_triangles(read_points(meshes[shape]), read_triangle_corners(meshes[shape]), np.array(matrices))
        faces.append(placed.reshape(-1, 3, 3))
    return np.concatenate(faces)


def read_scenery(objects: list[bpy.types.Object], frame: int | None, standing: FixedMatrices = NONE) -> Work[Scenery]:
    """The objects but characters as scenery, which is cached with its maps while the meshes stay as they are."""
    cutters = {cutter for obj in objects for cutter in _list_cutters(obj)}
    objects = [obj for obj in dict.fromkeys(objects) if not (obj.find_armature() or obj in cutters)]
    movers = [obj for obj in objects if obj not in standing and object_state.is_animated(obj)]
    moving = frozenset(obj.name for obj in movers)
    worlds = {
        (obj.name, obj.library and obj.library.filepath): object_state.read_world_matrix(obj, frame) for obj in movers
    }
    meshes, copies = _group_instances(objects, frame, standing)
    placings = tuple((kind, np.array(own).tobytes()) for kind, own in (*copies.items(), *worlds.items()))
    key = ("scenery", hash(placings))
    if known := cache.memory.get(key):
        return known
    # Evaluated meshes do not outlast a slice, so all are read before the first ends.
    read = {shape: (read_points(mesh), read_triangle_corners(mesh)) for shape, mesh in meshes.items()}
    shapes = {}
    for shape, (points, corners) in read.items():
        yield Progress(STAGE, 0.1)
        shapes[shape] = yield from split_loose_parts(points, corners)
    every = [MeshInstances(thing, shapes[shape], np.array(matrices)) for (thing, shape), matrices in copies.items()]
    scenery = yield from separate_clutter(every)
    return cache.memory.put(key, replace(scenery, moving=moving, animation=partial(_sample_movements, worlds)))


def _sample_movements(worlds: Mapping[tuple[str, str | None], Array], names: Sequence[str], frames: Array) -> Array:
    """The `Animation` of objects read at these matrices. They are kept by name and library, to outlast an undo."""
    keys = {key[0]: key for key in worlds}
    back = np.linalg.pinv(np.array([worlds[keys[name]] for name in names]))
    return object_state.sample_world_matrices([bpy.data.objects[keys[name]] for name in names], frames) @ back[:, None]


def _group_instances(
    objects: list[bpy.types.Object], frame: int | None, standing: FixedMatrices = NONE
) -> tuple[dict[int, bpy.types.Mesh], dict[tuple[SetObject, int], list[Array]]]:
    """A mesh for the digest of each shape, and the matrices at which each thing has that shape.

    It reads no triangles, which Blender is slow to hand over.
    """
    digests: dict[int, int] = {}
    meshes, copies = {}, defaultdict(list)
    for thing, mesh, matrix in _list_meshes(objects, frame, standing):
        if mesh.as_pointer() not in digests:
            contents = read_points(mesh).tobytes(), read_loop_corners(mesh).tobytes(), len(mesh.polygons)
            digests[mesh.as_pointer()] = hash(contents)
        if len(mesh.polygons):
            shape = digests[mesh.as_pointer()]
            meshes[shape] = mesh
            copies[thing, shape].append(matrix)
    return meshes, dict(sorted(copies.items(), key=lambda item: item[0][0]))


def _list_meshes(
    objects: list[bpy.types.Object], frame: int | None, standing: FixedMatrices
) -> Iterator[tuple[SetObject, bpy.types.Mesh, Array]]:
    """Each evaluated mesh, with what it is and its matrix into metres. What moves is taken as it is on `frame`."""
    bpy.context.view_layer.update()  # or the matrix of an object that was just keyed is stale
    moving = [obj for obj in objects if frame is not None and object_state.may_move(obj)]
    worlds = {**{obj: object_state.read_world_matrix(obj, frame) for obj in moving}, **standing}
    since = {obj: world @ np.linalg.pinv(into_metres(obj.matrix_world)) for obj, world in worlds.items()}
    graph, wanted, seen = bpy.context.evaluated_depsgraph_get(), set(objects), set()
    for instance in graph.object_instances:
        owner = (instance.parent if instance.is_instance else instance.object).original
        if owner in wanted and instance.object.type == "MESH":
            seen.add(owner)
            matrix = into_metres(instance.matrix_world)
            thing = SetObject(owner.name, _name_source(instance, owner))
            yield thing, instance.object.data, since[owner] @ matrix if owner in since else matrix
    for obj in objects:  # hidden ones, such as a collision proxy
        if obj not in seen and obj.type == "MESH":
            matrix = worlds[obj] if obj in worlds else object_state.read_world_matrix(obj, frame)
            yield SetObject(obj.name), obj.evaluated_get(graph).data, matrix


def _name_source(instance: bpy.types.DepsgraphObjectInstance, owner: bpy.types.Object) -> str:
    """The name of what an instance is a copy of, or "" if it is no instance."""
    if not instance.is_instance:
        return ""
    if instance.object.original != owner:
        return instance.object.original.name
    # Geometry Nodes hand over a bare mesh. So does a curve or a text, whose mesh is its own.
    return instance.object.data.name if any(each.type == "NODES" for each in owner.modifiers) else ""


def _list_cutters(obj: bpy.types.Object) -> list[bpy.types.Object]:
    """The unseen objects that an object's booleans cut with. The box that makes a doorway must not shut it."""
    booleans = [each for each in obj.modifiers if each.type == "BOOLEAN" and each.show_viewport]
    collections = [each.collection for each in booleans if each.operand_type == "COLLECTION" and each.collection]
    cutters = [each.object for each in booleans if each.operand_type == "OBJECT" and each.object]
    cutters += [member for collection in collections for member in collection.all_objects]
    return [cutter for cutter in cutters if not is_solid(cutter)]


def is_solid(obj: bpy.types.Object) -> bool:
    """Whether an object is there to be seen, as a pillar is that also cuts its own hole."""
    return obj.visible_get() and not obj.hide_render and obj.display_type not in ("WIRE", "BOUNDS")
