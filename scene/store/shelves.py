"""Records that are kept apart from their armature: those of a linked one, and those in a scene of format 1."""

from collections.abc import Iterator

import bpy

from . import records
from .records import Record

NAME = ".Stridepath"  # a leading dot keeps it out of Blender's menus
OWN_NAMES = {"libraries": "library", "bone_maps": "bone_map"}  # a shelf's list, and an object's one record of that kind


def scenes() -> list[bpy.types.Scene]:
    """The scenes whose format can be read. The present one is first, since format 1 used its records."""
    found = sorted(bpy.data.scenes, key=lambda scene: scene != bpy.context.scene)
    return [scene for scene in found if scene.stridepath.version <= records.FORMAT_VERSION]


def texts() -> list[bpy.types.Text]:
    """The texts that are shelves, with this file's own first."""
    return [text for text in bpy.data.texts if text.name.startswith(NAME)]


def own() -> bpy.types.Text:
    """This file's shelf, made if need be."""
    shelf = bpy.data.texts.get((NAME, None)) or bpy.data.texts.new(NAME)
    shelf.use_fake_user = True
    bpy.context.scene.stridepath.shelf = shelf
    return shelf


def entries(kind: str) -> Iterator[Record]:
    """Every shelved record in the lists called `kind`, this file's own shelf first."""
    for holder in (*texts(), *scenes()):
        yield from getattr(holder.stridepath, kind)


def stands_for(entry: Record, armature: bpy.types.Object) -> bool:
    """Whether a record is the armature's. An override takes over those of the armature that it was made from."""
    override = armature.override_library
    return entry.armature == armature or bool(override and entry.armature == override.reference)


def find(kind: str, armature: bpy.types.Object) -> Record | None:
    """The armature's own record, or else one on a shelf."""
    record = getattr(armature.stridepath, OWN_NAMES[kind])
    if record.in_use:
        return record
    return next((entry for entry in entries(kind) if stands_for(entry, armature)), None)


def new(kind: str, armature: bpy.types.Object) -> Record:
    """An empty record: on the armature if that can be saved, or else on this file's shelf."""
    if records.is_editable(armature):
        armature.stridepath.version = records.FORMAT_VERSION
        entry = getattr(armature.stridepath, OWN_NAMES[kind])
    else:
        entry = records.add(getattr(own().stridepath, kind))
        entry.armature = armature
    entry.in_use = True
    return entry
