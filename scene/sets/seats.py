"""The shape of what is sat on, and of the furniture about it."""

from dataclasses import replace

import bpy
import numpy as np

from ...core.arrays import Array, norm
from ...core.errors import StridepathError
from ...core.motion import matrices
from ...core.request.seats import Sit
from .. import object_state
from ..scratch import exists, scene_fps
from ..units import into_metres
from .ground import load_scenery
from .scenery import is_solid, read_triangles

# Metres.
AROUND = 4.0  # a seat and its cue, within which other furniture may be in the way
LARGEST_FURNITURE = 12.0  # along the diagonal of its box

WALKING = 1.2  # m/s
SITTING_DOWN = 4.0  # seconds, with the detour and the turn


def require_seat(cue: Sit) -> bpy.types.Object:
    """A Sit cue's seat, checked to be an object that still exists."""
    seat = cue.seat
    if not isinstance(seat, bpy.types.Object):
        has = "nothing" if seat is None else f"{seat!r}, which is no object,"
        raise StridepathError(f"The {cue} has {has} to sit on. Pick a seat for it")
    if not exists(seat) or not seat.users_scene:  # an object deleted in the viewport lives on while a cue points to it
        raise StridepathError(f"The seat of the {cue} has been deleted. Pick another")
    return seat


def measure_seat(cue: Sit, frame_start: int, place: Array) -> Sit:
    """The cue, which is at `place`, with the faces of its seat and the seat's children as they are when sat on."""
    frame = frame_start + round((cue.at / WALKING + SITTING_DOWN) * scene_fps())  # a first guess, for one that is moved
    seat = require_seat(cue)
    # A child that is not rendered is a helper, such as the cutter of a boolean.
    children = [child for child in seat.children_recursive if not (child.hide_render or child.find_armature())]
    faces = read_triangles([seat, *children], frame)
    if not len(faces):
        raise StridepathError(f"The {cue} is to sit on {seat.name!r}, which has no faces. Pick a mesh")
    points = np.r_[faces.reshape(-1, 3), place[None]]
    near = _find_furniture(points.min(axis=0) - AROUND, points.max(axis=0) + AROUND)
    parts = frozenset(obj.name for obj in (seat, *children))
    neighbours = load_scenery([obj for obj in near if obj.name not in parts])
    return replace(cue, faces=faces, parts=parts, neighbours=neighbours)


def _find_furniture(low: Array, high: Array) -> list[bpy.types.Object]:
    """The solid things that stand in this box, whether or not they are in the ground. None moves, or is worn."""
    found = []
    for obj in bpy.context.view_layer.objects:
        if obj.type == "MESH":
            corners = np.array(obj.bound_box)
        elif obj.instance_type == "COLLECTION":  # whose size is not known until it is read
            corners = np.zeros((1, 3))
        else:
            continue
        corners = matrices.apply(into_metres(obj.matrix_world), corners)
        is_near = (corners.min(axis=0) < high).all() and (corners.max(axis=0) > low).all()
        if is_near and norm(np.ptp(corners, axis=0)) < LARGEST_FURNITURE and is_solid(obj) and _stands_alone(obj):
            found.append(obj)
    return found


def _stands_alone(obj: bpy.types.Object) -> bool:
    return not object_state.is_animated(obj) and (obj.parent is None or obj.parent.type != "ARMATURE")
