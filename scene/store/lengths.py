"""Lengths and speeds are stored in metres. Blender's fields are in the scene's unit, so each has a twin to show."""

import math
from typing import Any, TypeVar

import bpy
from bpy.props import FloatProperty

from ..units import metres_per_unit

T = TypeVar("T", bound=type)
SUFFIX = "_in_scene_units"
_SHARED_OPTIONS = ("name", "description", "unit", "precision")


def _scale() -> float:
    """Metres to a scene unit, or 1 while Blender opens a file and sets an override's properties with no scene."""
    return metres_per_unit() if bpy.context.scene else 1.0


def _twin(name: str, options: dict[str, Any]) -> object:
    def read(owner: bpy.types.bpy_struct) -> float:
        return getattr(owner, name) / _scale()

    def write(owner: bpy.types.bpy_struct, value: float) -> None:
        if not math.isclose(value, read(owner), rel_tol=1e-6):
            setattr(owner, name, value * _scale())

    shared = {key: options[key] for key in _SHARED_OPTIONS if key in options}
    return FloatProperty(get=read, set=write, options={"SKIP_SAVE", "HIDDEN"}, **shared)


def in_metres(cls: T) -> T:
    """Gives each length and speed among the class's properties a twin in the scene's unit."""
    for name, definition in list(cls.__annotations__.items()):
        if definition.keywords.get("unit") in ("LENGTH", "VELOCITY"):
            cls.__annotations__[name + SUFFIX] = _twin(name, definition.keywords)
    return cls


def shown(owner: bpy.types.bpy_struct, name: str) -> str:
    """The property to draw for `name`."""
    if metres_per_unit() != 1 and hasattr(owner, name + SUFFIX):
        return name + SUFFIX
    return name
