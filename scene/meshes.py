"""Reads the vertices and triangles of a mesh as arrays."""

import bpy
import numpy as np

from ..core.arrays import Array


def read_points(mesh: bpy.types.Mesh) -> Array:
    """(vertices, 3) positions in the mesh's own space, in single precision."""
    points = np.empty((len(mesh.vertices), 3), "f4")
    if stored := _find_attribute(mesh, "position", len(points)):
        stored.data.foreach_get("vector", points.ravel())
    else:
        mesh.vertices.foreach_get("co", points.ravel())
    return points


def read_triangle_corners(mesh: bpy.types.Mesh) -> Array:
    """(triangles, 3) indices of vertices."""
    corners = np.empty((len(mesh.loop_triangles), 3), "i4")
    mesh.loop_triangles.foreach_get("vertices", corners.ravel())
    return corners


def read_loop_corners(mesh: bpy.types.Mesh) -> Array:
    """The index of the vertex at each corner of each face."""
    corners = np.empty(len(mesh.loops), "i4")
    if stored := _find_attribute(mesh, ".corner_vert", len(corners)):
        stored.data.foreach_get("value", corners)
    else:
        mesh.loops.foreach_get("vertex_index", corners)
    return corners


def _find_attribute(mesh: bpy.types.Mesh, name: str, count: int) -> bpy.types.Attribute | None:
    """A mesh's attribute, which is far quicker to read than its elements. None in Edit Mode, which hides it."""
    stored = mesh.attributes.get(name)
    return stored if stored and len(stored.data) == count else None
