"""Blender's properties for the options of cues, engines and settings."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)

from ...core.library.styles import list_style_names
from ...core.request.mixes import mix_as_text
from ...core.request.options import SPANS, Holds, Option, options_of
from ..library import building
from . import stored
from .schema import label_property

Update = Callable[[bpy.types.PropertyGroup, bpy.types.Context], None]
UNITS = {Holds.METRES: "LENGTH", Holds.SECONDS: "TIME_ABSOLUTE", Holds.SPEED: "VELOCITY", Holds.ANGLE: "ROTATION"}


def suggest_clips(_owner: bpy.types.bpy_struct, _context: bpy.types.Context, _text: str) -> list[str]:
    return [clip.name for library in stored.libraries_in_scene().values() for clip in library.clips if clip.enabled]


def suggest_styles(_owner: bpy.types.bpy_struct, _context: bpy.types.Context, _text: str) -> list[str]:
    built = filter(None, map(building.find_last_built, stored.libraries_in_scene()))
    return sorted({name for library in built for name in list_style_names(library)})


def make_property(option: Option, update: Update | None = None) -> object:
    shared: dict[str, object] = {"name": option.title, "description": option.description}
    if update:
        shared["update"] = update
    if option.default is not None:
        shared["default"] = option.default
    match option.holds:
        case Holds.OBJECT:
            return PointerProperty(type=bpy.types.Object, **shared)
        case Holds.ACTION:
            return PointerProperty(type=bpy.types.Action, **shared)
        case Holds.STYLE:
            return StringProperty(search=suggest_styles, search_options={"SUGGESTION"}, **shared)
        case Holds.METRES_SPAN:
            return FloatVectorProperty(size=2, **shared)
        case Holds.FRAME_SPAN:
            return IntVectorProperty(size=2, min=int(option.low), max=int(option.high), **shared)
        case Holds.SWITCH:
            return BoolProperty(**shared)
        case Holds.TEXT | Holds.SHARES:
            return StringProperty(**shared)
        case Holds.CHOICE:
            shared["items"] = [(word, word[0].upper() + word[1:], option.description) for word in option.choices]
            return EnumProperty(**{**shared, **option.sidebar})
        case Holds.LABEL:
            return label_property(option.title, option.description, default=option.default or "")
        case Holds.CLIP:
            return StringProperty(search=suggest_clips, **shared)
        case Holds.WHOLE | Holds.FRAME_OR_NONE:
            return IntProperty(min=int(option.low), max=int(option.high), **shared)
        case Holds.NUMBERS:
            size = len(option.default)  # type: ignore[arg-type]
            return FloatVectorProperty(size=size, min=option.low, max=option.high, **shared)
        case Holds.SHARE:
            shared["subtype"] = "FACTOR"
    shared |= {"min": option.low, "max": option.high, "unit": UNITS.get(option.holds, "NONE")}
    return FloatProperty(**{**shared, **option.sidebar})


def with_properties(*tables: Mapping[str, object]) -> Callable[[type], type]:
    """Gives a property group each of these properties, unless it has one of that name."""

    def add(group: type) -> type:
        for table in tables:
            for name, definition in table.items():
                group.__annotations__.setdefault(name, definition)
        return group

    return add


def with_options(*kinds: type) -> Callable[[type], type]:
    """Gives a property group a property for each stored option of these dataclasses."""
    return with_properties({option.property_name: make_property(option) for option in list_stored_options(*kinds)})


def list_stored_options(*kinds: type) -> list[Option]:
    """The options of these dataclasses that have a Blender property."""
    return [option for kind in kinds for option in options_of(kind) if option.title]


def read_settings(group: bpy.types.PropertyGroup, kind: type) -> dict[str, Any]:
    """A property group's values for a dataclass's options. Zero or blank stands for None, where that is the default."""
    settings = {}
    for option in list_stored_options(kind):
        value = getattr(group, option.property_name)
        value = value.strip() if isinstance(value, str) else value
        is_optional = option.default is None and "default" not in option.sidebar
        settings[option.name] = (value or None) if is_optional else value
    return settings


def read_values(group: bpy.types.PropertyGroup, options: Iterable[Option]) -> dict[str, object]:
    values = {}
    for option in options:
        value = getattr(group, option.name)
        if option.holds in (Holds.NUMBERS, *SPANS):
            value = tuple(value)
        if option.holds is Holds.FRAME_OR_NONE and not getattr(group, option.switch_name):
            value = None
        values[option.name] = None if option.holds in SPANS and not any(value) else value
    return values


def store(group: bpy.types.PropertyGroup, option: Option, value: Any) -> None:
    if option.holds is Holds.FRAME_OR_NONE:
        setattr(group, option.switch_name, value is not None)
        value = getattr(group, option.name) if value is None else int(value)
    elif option.holds is Holds.WHOLE:
        value = int(value)
    elif option.holds in SPANS:
        value = [int(end) if option.holds is Holds.FRAME_SPAN else end for end in value or (0, 0)]
    elif isinstance(value, Mapping):
        value = mix_as_text(value)
    setattr(group, option.name, value)
