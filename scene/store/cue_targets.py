"""The objects that stored cues point to, and the places that stand in for them."""

import bpy
import numpy as np
from bpy.props import BoolProperty, FloatVectorProperty

from ...core.errors import StridepathError
from ...core.request.options import Holds, Option, options_of
from ...core.request.registry import cue_type
from ..units import metres_per_unit
from .options import make_property
from .records import Record

OUTLIVED = ("facing_object", "target")  # options whose cue goes on using the place of an object that is deleted


def place_names(option: str) -> tuple[str, str]:
    """The properties that hold an object option's place in the world, and whether it has one."""
    return ("faced_place", "faces_place") if option == "facing_object" else (f"{option}_place", f"has_{option}_place")


def properties_for(option: Option) -> dict[str, object]:
    """The properties that store an option. One that holds an object has that object's place too."""
    if option.holds is not Holds.OBJECT:
        return {option.name: make_property(option)}
    place, has_place = place_names(option.name)

    def on_object_chosen(cue: Record, _context: bpy.types.Context) -> None:
        setattr(cue, has_place, False)
        note_place(cue, option.name)

    def on_place_typed(cue: Record, _context: bpy.types.Context) -> None:
        setattr(cue, has_place, True)

    told = "Where to aim, in the world, while there is no object"
    return {
        option.name: make_property(option, on_object_chosen),
        place: FloatVectorProperty(name="Point", description=told, subtype="TRANSLATION", update=on_place_typed),
        has_place: BoolProperty(description="Whether there is a place to aim at"),
    }


def object_options(cue: Record) -> list[str]:
    return [option.name for option in options_of(cue_type(cue.kind)) if option.holds is Holds.OBJECT]


def note_place(cue: Record, option: str) -> None:
    """Stores where a target is. It writes only on a change, since writing is itself a change."""
    obj, (place, has_place) = getattr(cue, option), place_names(option)
    if obj is None or option not in OUTLIVED:
        return
    if not getattr(cue, has_place) or getattr(cue, place)[:] != obj.matrix_world.translation[:]:
        setattr(cue, place, obj.matrix_world.translation)


def store_point(cue: Record, option: str, metres: tuple[float, ...]) -> None:
    setattr(cue, place_names(option)[0], np.r_[metres, 0][:3] / metres_per_unit())


def live_object(cue: Record, option: str) -> bpy.types.Object | None:
    """A cue's object, unless it was deleted in the viewport and lives on only because the cue points to it."""
    obj = getattr(cue, option)
    return obj if obj and obj.users_scene else None


def point_of(cue: Record, option: str) -> tuple[float, ...] | None:
    """An option's point in metres, if it has no object: one that was given, or where its object last was."""
    place, has_place = place_names(option)
    if live_object(cue, option):
        return None
    if getattr(cue, has_place):
        point = getattr(cue, place)
    elif getattr(cue, option) and option in OUTLIVED:  # format 1 kept no place
        point = getattr(cue, option).location
    else:
        return None
    return tuple((np.array(point) * metres_per_unit()).tolist())


def check_not_deleted(cue: Record) -> None:
    for option in object_options(cue):
        if (obj := getattr(cue, option)) and not obj.users_scene and option not in OUTLIVED:
            title = cue_type(cue.kind).title
            raise StridepathError(f"{obj.name!r}, which the cue {title} needs, has been deleted. Choose another")
