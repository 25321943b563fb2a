"""Finds and changes an armature's library, bone map and list of takes, wherever they are kept.

Never hold a record across a yield: an undo frees it. Finding changes nothing, so drawing code may do it.
"""

from collections.abc import Mapping

import bpy

from ...core.errors import StridepathError
from ..keys import layers
from ..props import carry_strips
from . import records, shelves, upgrade
from .records import FORMAT_VERSION, Record


def settings(scene: bpy.types.Scene | None = None) -> bpy.types.PropertyGroup:
    """The scene's settings, checked to be in a format that this version reads."""
    scene = scene or bpy.context.scene
    if not hasattr(scene, "stridepath"):
        raise StridepathError("Stridepath is not registered. Enable the add-on, or call stridepath.register() first")
    records.check_format(scene)
    return scene.stridepath


def writable_settings() -> bpy.types.PropertyGroup:
    bring_up_to_date()
    found = settings()
    if records.is_editable(found.id_data):
        found.version = FORMAT_VERSION
    return found


def is_readable(obj: bpy.types.Object) -> bool:
    return obj.stridepath.version <= FORMAT_VERSION


def bring_up_to_date(obj: bpy.types.Object | None = None) -> None:
    """Upgrades an older format and refuses a newer one. A record found before this may no longer exist after it."""
    settings()
    upgrade.upgrade_file()
    if obj:
        records.check_format(obj)
        upgrade.claim(obj)


def stamp(obj: bpy.types.Object) -> None:
    """Readies an object to have records written on it."""
    records.check_editable(obj)
    bring_up_to_date(obj)
    writable_settings()
    obj.stridepath.version = FORMAT_VERSION


def library_entry(armature: bpy.types.Object) -> Record | None:
    return shelves.find("libraries", armature)


def require_library(armature: bpy.types.Object) -> Record:
    entry = library_entry(armature)
    if entry is None:
        raise StridepathError(f"{armature.name!r} has no library. Import clips, or add its actions")
    return entry


def is_clip_of(armature: bpy.types.Object, action: bpy.types.Action | None) -> bool:
    entry = library_entry(armature)
    return entry is not None and any(clip.action == action for clip in entry.clips)


def bone_map_entry(armature: bpy.types.Object) -> Record | None:
    return shelves.find("bone_maps", armature)


def libraries_in_scene() -> dict[bpy.types.Object, Record]:
    shelved = {entry.armature for entry in shelves.entries("libraries")}
    found = {}
    for obj in bpy.context.scene.objects:
        if obj.type != "ARMATURE":
            continue
        if (obj.stridepath.library.in_use or shelved) and (entry := library_entry(obj)):
            found[obj] = entry
    return found


def check_library_editable(armature: bpy.types.Object) -> None:
    if entry := library_entry(armature):
        records.check_editable(entry.id_data)


def _writable(kind: str, armature: bpy.types.Object) -> Record:
    bring_up_to_date(armature)
    entry = shelves.find(kind, armature) or shelves.new(kind, armature)
    records.check_editable(entry.id_data)
    writable_settings()
    return entry


def writable_library(armature: bpy.types.Object) -> Record:
    return _writable("libraries", armature)


def writable_bone_map(armature: bpy.types.Object) -> Record:
    return _writable("bone_maps", armature)


def bone_map(armature: bpy.types.Object) -> dict[str, str]:
    records.check_format(armature)
    entry = bone_map_entry(armature)
    return {part.name: part.bone for part in entry.parts if part.chosen} if entry else {}


def arm_space(armature: bpy.types.Object) -> float:
    entry = bone_map_entry(armature)
    return entry.arm_space if entry else 0.0


def store_bone_map(armature: bpy.types.Object, parts: Mapping[str, str]) -> None:
    listed = writable_bone_map(armature).parts
    listed.clear()
    for linked in listed:  # an override cannot remove these
        linked.chosen = False
    for role, bone in parts.items():
        part = listed.get(role) or records.add(listed, role)
        part.bone = bone
        part.chosen = True


def rename_in_bone_map(armature: bpy.types.Object, new_names: Mapping[str, str]) -> None:
    parts = bone_map(armature)
    if any(bone in new_names for bone in parts.values()):
        store_bone_map(armature, {role: new_names.get(bone, bone) for role, bone in parts.items()})


def make_walker(copy: bpy.types.Object, character: bpy.types.Object) -> None:
    """Leaves a copy of a character its bone map and arm space, but no library and no takes."""
    if copy.override_library:  # or the linked file would give them back
        copy.make_local(clear_liboverride=True)
    copy.property_unset("stridepath")
    if entry := bone_map_entry(character):
        records.copy(entry, shelves.new("bone_maps", copy), leave=("armature",))


def list_take(armature: bpy.types.Object, action: bpy.types.Action, curve: bpy.types.Object | None) -> None:
    """Adds a take to the character's list, as the one that is chosen."""
    stamp(armature)
    own = armature.stridepath
    entry = records.add(own.takes)
    entry.action = action
    entry.curve_name = curve.name if curve else ""
    if curve:
        action[layers.RECORD]["curve_data"] = curve.data.name
    records.keep(action)
    own.take_index = len(own.takes) - 1
    carry_strips.follow_takes(armature)


def curve_of_take(armature: bpy.types.Object, action: bpy.types.Action) -> bpy.types.Object | None:
    """The curve that a listed take follows. One that has been renamed is known by the name of its data."""
    for entry in armature.stridepath.takes:
        if entry.action == action and entry.curve_name:
            data = action[layers.RECORD].get("curve_data")
            renamed = (obj for obj in bpy.data.objects if obj.type == "CURVE" and obj.data.name == data)
            return bpy.data.objects.get(entry.curve_name) or next(renamed, None)
    return None


def unlist_take(armature: bpy.types.Object, action: bpy.types.Action | None) -> None:
    """Takes it off the character's list, and out of play. Its action goes too, unless something else uses it."""
    stamp(armature)
    takes = armature.stridepath.takes
    for index in reversed(range(len(takes))):
        if takes[index].action == action:
            records.remove(takes, index, "take")
    if action is None:
        return
    layers.withdraw(armature, action)
    if all(entry.action.get(carry_strips.CARRY) != action.get(carry_strips.CARRY) for entry in takes if entry.action):
        carry_strips.drop(action)  # or else it shares them with its in-betweens
    fake_users = 1 if action.use_fake_user else 0
    if action.users == fake_users:
        bpy.data.actions.remove(action)
