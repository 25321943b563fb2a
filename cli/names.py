"""Finds the things in the open file that options name."""

from typing import NamedTuple

import bpy

from ..core.errors import StridepathError


class Pointer(NamedTuple):
    """Exactly one object, collection or action. Unlike the thing itself, it outlasts opening the file again."""

    kind: str  # a member of bpy.data
    full_name: str  # with the library's, for one that is linked


Name = str | Pointer
_KINDS = {"OBJECT": "objects", "COLLECTION": "collections", "ACTION": "actions"}


def pointer(block: bpy.types.ID) -> Pointer:
    return Pointer(_KINDS[block.id_type], block.name_full)


def find_object(name: Name) -> bpy.types.Object:
    return _find(name, "object", bpy.context.scene.objects)


def find_object_or_collection(name: Name) -> bpy.types.Object | bpy.types.Collection:
    return _find(name, "object or collection", bpy.context.scene.objects, bpy.data.collections)


def find_action(name: Name) -> bpy.types.Action:
    return _find(name, "action", bpy.data.actions)


def _find(name: Name, what: str, *places: bpy.types.bpy_prop_collection) -> bpy.types.ID:
    if isinstance(name, Pointer):
        found = [block for block in getattr(bpy.data, name.kind) if block.name_full == name.full_name]
        name = name.full_name
    else:
        found = [place[name] for place in places if name in place]
    if not found:
        raise StridepathError(f"The scene has no {what} named {name!r}")
    return found[0]
