"""Finds the things in the open file that options name."""

from collections.abc import Iterator
from typing import NamedTuple

import bpy

from ..core.errors import StridepathError


class Pointer(NamedTuple):
    """Exactly one object, collection, action or text. Unlike the thing itself, it outlasts opening the file again."""

    kind: str  # a member of bpy.data
    full_name: str  # with the library's, for one that is linked


Name = str | Pointer
_KINDS = {"OBJECT": "objects", "COLLECTION": "collections", "ACTION": "actions", "TEXT": "texts"}


def pointer(block: bpy.types.ID) -> Pointer:
    return Pointer(_KINDS[block.id_type], block.name_full)


def find_object(name: Name) -> bpy.types.Object:
    return _find(name, "object", bpy.context.scene.objects)


def find_object_or_collection(name: Name) -> bpy.types.Object | bpy.types.Collection:
    found = _find(name, "object or collection", bpy.context.scene.objects, bpy.data.collections)
    if lost := next((block for block in _walk_contents(found) if block.is_missing), None):
        raise StridepathError(f"{found.name!r} needs {lost.name!r} from {lost.library.filepath}, which cannot be found")
    return found


def _walk_contents(block: bpy.types.Object | bpy.types.Collection) -> Iterator[bpy.types.ID]:
    """The thing itself, and the collections, objects and meshes that it is made of."""
    yield block
    if isinstance(block, bpy.types.Collection):
        members = [*block.children, *block.objects]
    else:
        yield from filter(None, [block.data])
        members = list(filter(None, [block.instance_collection]))
    for member in members:
        yield from _walk_contents(member)


def find_action(name: Name) -> bpy.types.Action:
    return _find(name, "action", bpy.data.actions)


def find_text(name: Name) -> bpy.types.Text:
    return _find(name, "text", bpy.data.texts)


def _find(name: Name, what: str, *places: bpy.types.bpy_prop_collection) -> bpy.types.ID:
    if isinstance(name, Pointer):
        found = [block for block in getattr(bpy.data, name.kind) if block.name_full == name.full_name]
        name = name.full_name
    else:
        found = [place[name] for place in places if name in place]
    if not found:
        raise StridepathError(f"The scene has no {what} named {name!r}")
    return found[0]
