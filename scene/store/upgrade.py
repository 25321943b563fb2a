"""From format 1, which kept every armature's records on the scene, to format 2, which keeps them with the armature."""

import bpy

from ..rig import rest_pose
from . import records, shelves
from .records import Record


def upgrade_file() -> None:
    """Moves format 1's records to their objects. A linked scene cannot be changed, and is read as it is."""
    for scene in shelves.scenes():
        settings = scene.stridepath
        holds_records = settings.libraries or settings.bone_maps or settings.takes
        if holds_records and scene.library is None and scene.override_library is None:
            _upgrade_scene(scene)


def claim(armature: bpy.types.Object) -> None:
    """Copies shelved records onto an armature that has since been overridden or made local."""
    if not records.is_editable(armature):
        return
    if armature.stridepath.version < records.FORMAT_VERSION:
        for scene in shelves.scenes():
            for take in scene.stridepath.takes:
                if shelves.stands_for(take, armature):
                    _move_take(take, armature)
    for kind in shelves.OWN_NAMES:
        entry = shelves.find(kind, armature)
        if entry and entry.id_data != armature:
            _copy(kind, entry, armature)


def _upgrade_scene(scene: bpy.types.Scene) -> None:
    settings = scene.stridepath
    for library in settings.libraries:
        for clip in library.clips:
            records.keep(clip.action)
        if library.armature:
            _move_library(library)
    for bone_map in settings.bone_maps:
        if bone_map.armature and _find_in_use("bone_maps", bone_map.armature) is None:
            _copy("bone_maps", bone_map, bone_map.armature)
    for take in settings.takes:
        records.keep(take.action)
        if take.armature and records.is_editable(take.armature):
            _move_take(take, take.armature)
    for name in ("libraries", "bone_maps", "takes"):
        getattr(settings, name).clear()
    settings.version = records.FORMAT_VERSION
    if bpy.app.version >= (5, 0):  # it opens an older file with a second copy of everything, as a custom property
        scene.pop("stridepath", None)


def _find_in_use(kind: str, armature: bpy.types.Object) -> Record | None:
    entry = shelves.find(kind, armature)
    return entry if entry and entry.in_use else None


def _copy(kind: str, entry: Record, armature: bpy.types.Object) -> None:
    target = shelves.new(kind, armature)
    records.copy(entry, target, leave=("armature",))
    if kind == "libraries" and not target.rest_pose:
        rest_pose.remember(armature, target)


def _move_library(library: Record) -> None:
    """Moves a library to its armature. If it has one already, only the clips it lacks are added, switched off."""
    target = _find_in_use("libraries", library.armature)
    if target is None:
        _copy("libraries", library, library.armature)
        return
    if not records.is_editable(target.id_data):
        return
    listed = {clip.action for clip in target.clips}
    for clip in library.clips:
        if clip.action not in listed:
            added = records.add(target.clips, records.free_name(target.clips, clip.name))
            records.copy(clip, added, leave=("name", "founder"))
            added.enabled = False


def _move_take(take: bpy.types.PropertyGroup, armature: bpy.types.Object) -> None:
    own = armature.stridepath
    if take.action is None or any(listed.action == take.action for listed in own.takes):
        return
    own.version = records.FORMAT_VERSION
    entry = records.add(own.takes)
    entry.action = take.action
    entry.curve_name = take.curve.name if take.curve else ""
    if armature.animation_data and armature.animation_data.action == take.action:
        own.take_index = len(own.takes) - 1
