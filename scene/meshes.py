"""Reads the vertices, weights and triangles of a mesh, and any other of Blender's collections, as arrays."""

from collections.abc import Iterator

import bpy
import numpy as np

from ..core.arrays import Array


def read_array(items: bpy.types.bpy_prop_collection, name: str, kind: str, *shape: int) -> Array:
    """(items, *shape): a property of every item. It is quick only if `kind` is the type that Blender keeps it in."""
    values = np.empty((len(items), *shape), kind)
    items.foreach_get(name, values.ravel())
    return values


def read_points(mesh: bpy.types.Mesh) -> Array:
    """(vertices, 3) positions in the mesh's own space, in single precision."""
    if stored := _find_attribute(mesh, "position", len(mesh.vertices)):
        return read_array(stored.data, "vector", "f4", 3)
    return read_array(mesh.vertices, "co", "f4", 3)


def read_triangle_corners(mesh: bpy.types.Mesh) -> Array:
    """(triangles, 3) indices of vertices."""
    return read_array(mesh.loop_triangles, "vertices", "i4", 3)


def read_loop_corners(mesh: bpy.types.Mesh) -> Array:
    """The index of the vertex at each corner of each face."""
    if stored := _find_attribute(mesh, ".corner_vert", len(mesh.loops)):
        return read_array(stored.data, "value", "i4")
    return read_array(mesh.loops, "vertex_index", "i4")


def read_weights(obj: bpy.types.Object, every: int) -> Array:
    """(vertices, groups): the weights of every so many vertices. They are slow to read."""
    vertices = obj.data.vertices
    indices = range(0, len(vertices), every)
    weights = np.zeros((len(indices), len(obj.vertex_groups)), "f4")
    for row, index in enumerate(indices):
        for member in vertices[index].groups:
            if member.group < weights.shape[1]:
                weights[row, member.group] = member.weight
    return weights


def list_weighted_groups(obj: bpy.types.Object) -> Iterator[str]:
    """The names of the vertex groups that have any weight, each as soon as it is found."""
    unseen = dict(enumerate(obj.vertex_groups.keys()))
    for vertex in obj.data.vertices if unseen else ():
        for member in vertex.groups:
            if member.weight > 0 and member.group in unseen:
                yield unseen.pop(member.group)


def _find_attribute(mesh: bpy.types.Mesh, name: str, count: int) -> bpy.types.Attribute | None:
    """A mesh's attribute, which is far quicker to read than its elements. None in Edit Mode, which hides it."""
    stored = mesh.attributes.get(name)
    return stored if stored and len(stored.data) == count else None
