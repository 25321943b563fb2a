"""The shape of what is sat on, and of the furniture about it."""

from dataclasses import replace

import bpy
import numpy as np

from ...core.arrays import Array, norm
from ...core.errors import StridepathError
from ...core.motion import matrices
from ...core.request.seats import Sit
from ...core.work import run
from ..props import carry_keys, carry_strips
from ..scratch import exists, scene_fps
from ..units import into_metres
from .scenery import FixedMatrices, is_solid, read_scenery, read_triangles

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


def guess_arrival(metres: float, frame_start: int) -> int:
    """About when a take from this frame has walked so far."""
    return frame_start + round(metres / WALKING * scene_fps())


def guess_frame(cue: Sit, frame_start: int) -> int:
    """About when a take from this frame is on the cue's seat, which matters for one that is moved."""
    if cue.starts_seated:
        return frame_start
    return frame_start + round((cue.at / WALKING + SITTING_DOWN) * scene_fps()) if cue.frame is None else int(cue.frame)


def measure_seat(
    cue: Sit, place: Array, frame: int, frame_start: int, sitter: bpy.types.Object | None, kept: bpy.types.Action | None
) -> Sit:
    """The cue, which is at `place`, with the faces of its seat and the seat's children as they are on this frame.

    The sitter's take is from `frame_start`, and goes on from any `kept` one. Those that it replaces move nothing.
    """
    seat = require_seat(cue)

    def find_at_rest(things: list[bpy.types.Object]) -> FixedMatrices:
        moved = [thing for thing in things if carry_strips.has_carries(thing)]
        found = [carry_strips.find_at_rest(thing, sitter, frame_start, kept, frame) for thing in moved]
        return {part: matrix for matrices in found for part, matrix in matrices.items()}

    # A child that is not rendered is a helper, such as the cutter of a boolean.
    children = [child for child in seat.children_recursive if not (child.hide_render or child.find_armature())]
    faces = read_triangles([seat, *children], frame, find_at_rest([seat]))
    if not len(faces):
        raise StridepathError(f"The {cue} is to sit on {seat.name!r}, which has no faces. Pick a mesh")
    points = np.r_[faces.reshape(-1, 3), place[None]]
    near = _find_furniture(points.min(axis=0) - AROUND, points.max(axis=0) + AROUND)
    parts = frozenset(obj.name for obj in (seat, *children))
    near = [obj for obj in near if obj.name not in parts]
    neighbours = run(read_scenery(near, None, find_at_rest(near)))
    is_movable = carry_strips.can_be_carried(seat, may_be_keyed=True)
    return replace(cue, faces=faces, parts=parts, neighbours=neighbours, is_movable=is_movable)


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
    """Whether it is furniture that stays put. A chair that takes pull out and push in again does."""
    is_carried = any(carry_keys.read_grips(action) for action in carry_strips.list_heard_carries(obj))
    return not (carry_strips.moves_by_itself(obj) or is_carried) and (
        obj.parent is None or obj.parent.type != "ARMATURE"
    )
