"""The shape of what is sat on."""

from dataclasses import replace

import bpy

from ..core.errors import StridepathError
from ..core.request.seats import Sit
from .ground import triangles
from .scratch import exists


def measured(cue: Sit, frame: int) -> Sit:
    """With the faces of its seat and of the seat's children, where they are on this frame."""
    seat = cue.seat
    if not isinstance(seat, bpy.types.Object):
        has = "nothing" if seat is None else f"{seat!r}, which is no object,"
        raise StridepathError(f"The {cue} has {has} to sit on. Pick a seat for it")
    if not exists(seat) or not seat.users_scene:  # an object deleted in the viewport lives on while a cue points to it
        raise StridepathError(f"The seat of the {cue} has been deleted. Pick another")
    # A child that is not rendered is a helper, such as the cutter of a boolean.
    children = [child for child in seat.children_recursive if not (child.hide_render or child.find_armature())]
    faces = triangles([seat, *children], frame)
    if not len(faces):
        raise StridepathError(f"The {cue} is to sit on {seat.name!r}, which has no faces. Pick a mesh")
    return replace(cue, faces=faces)
