"""Buttons for a character's bone map."""

import bpy
from bpy.props import BoolProperty, StringProperty

from .. import api
from ..scene.library import cache
from ..scene.store import stored
from ..scene.store.path_property import path_property
from . import choices
from .running import Button, FilePicker


class STRIDEPATH_OT_find_bones(Button):
    """Work out which bone plays which part, and list them to be corrected"""

    bl_idname, bl_label = "stridepath.find_bones", "Find Bones"
    needs = (choices.has_character,)

    def act(self, context: bpy.types.Context) -> None:
        armature = choices.character(context)
        stored.store_bone_map(armature, {})
        stored.store_bone_map(armature, api.bone_map(armature))


class _BoneMapFile(FilePicker, Button):
    filepath: path_property()
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})
    needs = (choices.has_character,)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        (folder := cache.folder("bone maps")).mkdir(parents=True, exist_ok=True)
        self.filepath = str(folder / f"{bpy.path.clean_name(choices.character(context).name)}.json")
        return FilePicker.invoke(self, context, event)


class STRIDEPATH_OT_save_bone_map(_BoneMapFile):
    """Save this bone map as a preset, for other rigs with the same bone names"""

    bl_idname, bl_label = "stridepath.save_bone_map", "Save Preset"

    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def act(self, context: bpy.types.Context) -> str:
        api.save_bone_map(choices.character(context), self.filepath)
        return f"Wrote {self.filepath}"


class STRIDEPATH_OT_load_bone_map(_BoneMapFile):
    """Use a saved bone map for this character"""

    bl_idname, bl_label = "stridepath.load_bone_map", "Load Preset"

    def act(self, context: bpy.types.Context) -> None:
        api.load_bone_map(choices.character(context), self.filepath)
