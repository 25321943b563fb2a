"""Blender's properties for the options of cues and engines."""

from collections.abc import Callable, Iterable

import bpy
from bpy.props import BoolProperty, FloatProperty, FloatVectorProperty, IntProperty, PointerProperty, StringProperty

from ..core.request.options import Holds, Option
from . import stored
from .schema import label_property

Update = Callable[[bpy.types.PropertyGroup, bpy.types.Context], None]
UNITS = {Holds.METRES: "LENGTH", Holds.SECONDS: "TIME_ABSOLUTE", Holds.SPEED: "VELOCITY", Holds.ANGLE: "ROTATION"}


def suggest_clips(_owner: bpy.types.bpy_struct, _context: bpy.types.Context, _text: str) -> list[str]:
    return [clip.name for library in stored.libraries_in_scene().values() for clip in library.clips if clip.enabled]


def property_for(option: Option, update: Update | None = None) -> object:
    shared: dict[str, object] = {"name": option.title, "description": option.description}
    if update:
        shared["update"] = update
    if option.holds is Holds.OBJECT:
        return PointerProperty(type=bpy.types.Object, **shared)
    shared["default"] = option.default
    match option.holds:
        case Holds.SWITCH:
            return BoolProperty(**shared)
        case Holds.TEXT:
            return StringProperty(**shared)
        case Holds.LABEL:
            return label_property(option.title, option.description, default=option.default)
        case Holds.CLIP:
            return StringProperty(search=suggest_clips, **shared)
        case Holds.WHOLE:
            return IntProperty(min=int(option.low), max=int(option.high), **shared)
        case Holds.NUMBERS:
            size = len(option.default)  # type: ignore[arg-type]
            return FloatVectorProperty(size=size, min=option.low, max=option.high, **shared)
    return FloatProperty(min=option.low, max=option.high, unit=UNITS.get(option.holds, "NONE"), **shared)


def with_options(options: Iterable[Option]) -> Callable[[type], type]:
    """Gives a property group a property for each option, unless it has one of that name."""

    def add(group: type) -> type:
        for option in options:
            group.__annotations__.setdefault(option.name, property_for(option))
        return group

    return add


def values_of(group: bpy.types.PropertyGroup, options: Iterable[Option]) -> dict[str, object]:
    return {
        option.name: tuple(getattr(group, option.name))
        if option.holds is Holds.NUMBERS
        else getattr(group, option.name)
        for option in options
    }
