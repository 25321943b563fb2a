"""Remembers what a crowd was made from, so that the next one made from it can take its place."""

from collections.abc import Sequence
from typing import TypeAlias

import bpy

from ..store.records import is_editable
from .background import set_aside

SOURCES = "stridepath_crowd"  # a custom property of a crowd's collection, or of a background's object

Crowd: TypeAlias = bpy.types.Collection | bpy.types.Object
Source: TypeAlias = Sequence[bpy.types.Object | str]  # a curve, a start and a goal, an animated object, or a file


def take_place_of_earlier(crowd: Crowd, sources: Sequence[Source], first: int, last: int) -> list[str]:
    """Switches off the crowds that share a source and a frame with this one, and returns where they are kept."""
    scene, names = bpy.context.scene, []
    for other in [*scene.collection.children_recursive, *scene.objects]:
        if SOURCES in other and _is_shown(other) and _clashes(other, sources, first, last):
            names.append(_switch_off(other))
    stored = {str(n): {str(k): part for k, part in enumerate(source)} for n, source in enumerate(sources)}
    crowd[SOURCES] = {"sources": stored, "frames": (first, last)}
    return names


def hand_on(collection: bpy.types.Collection, background: bpy.types.Object) -> None:
    """Hands a collection's sources on to the background that some of its walkers have become."""
    if SOURCES in collection:
        background[SOURCES] = collection[SOURCES].to_dict()


def _is_shown(crowd: Crowd) -> bool:
    objects = crowd.all_objects[:1] if isinstance(crowd, bpy.types.Collection) else [crowd]
    return is_editable(crowd) and any(obj.name in bpy.context.view_layer.objects for obj in objects)


def _clashes(crowd: Crowd, sources: Sequence[Source], first: int, last: int) -> bool:
    start, end = crowd[SOURCES]["frames"]
    theirs = [list(source.values()) for source in crowd[SOURCES]["sources"].values()]
    return start <= last and end >= first and any(list(source) in theirs for source in sources)


def _switch_off(crowd: Crowd) -> str:
    if isinstance(crowd, bpy.types.Object):
        set_aside([crowd], f"Earlier {crowd.name}")
        return str(crowd.users_collection[0].name)
    layers = [layer.layer_collection for layer in bpy.context.scene.view_layers]
    while layers:
        layer = layers.pop()
        if layer.collection == crowd:
            layer.exclude = True
        else:
            layers += layer.children
    return str(crowd.name)
