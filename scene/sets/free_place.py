"""Finds a new character somewhere to stand."""

import bpy
import numpy as np
from mathutils import Vector

from ...core.motion import matrices
from ..units import into_metres, metres_per_unit

# In metres.
ELBOW_ROOM = 1.0  # on each side
BODY_HEIGHTS = (0.3, 1.8)  # anything wholly below these is a floor, and above them a roof
WIDEST = 10.0  # anything wider is a room or a landscape, and the character belongs in it


def find_free_place() -> Vector:
    """The first point from the origin along +X that is clear of every visible mesh, in the scene's units."""
    bpy.context.view_layer.update()
    spans = []
    for obj in bpy.context.view_layer.objects:
        if obj.type != "MESH" or not obj.visible_get() or obj.find_armature():
            continue
        corners = matrices.apply(into_metres(obj.matrix_world), np.array(obj.bound_box))
        low, high = corners.min(axis=0), corners.max(axis=0)
        level_with_body = low[2] < BODY_HEIGHTS[1] and high[2] > BODY_HEIGHTS[0]
        if level_with_body and low[1] < ELBOW_ROOM and high[1] > -ELBOW_ROOM and (high - low)[:2].max() < WIDEST:
            spans.append((low[0] - ELBOW_ROOM, high[0] + ELBOW_ROOM))
    x = 0.0
    for start, end in sorted(spans):
        if start < x < end:
            x = end
    return Vector((x / metres_per_unit(), 0, 0))
