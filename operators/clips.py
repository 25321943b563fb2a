"""Buttons that fill and edit the library."""

from pathlib import Path

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from .. import api
from ..api.importing import is_sample
from ..core.clips.capture import AXES, UNITS
from ..core.work import Work
from ..scene.keys import actions
from ..scene.keys.takes import RECORD
from ..scene.library import playback
from ..scene.library.clip_files import SUFFIXES
from ..scene.rig.rig import find_deformed_meshes
from ..scene.store import records
from ..scene.store.path_property import path_property
from . import choices
from .running import Button, Dialog, FilePicker, LongButton

CLIP_FILES = ";".join(f"*{suffix}" for suffix in SUFFIXES)


def _announce(library: api.Library) -> str:
    bpy.context.scene.stridepath.messages = "\n".join(library.messages)
    return f"{len(library.clips)} clips in the library" + "; see the notes under the list" * bool(library.messages)


class STRIDEPATH_OT_import_clips(FilePicker, LongButton):
    """Import BVH, FBX, glTF, NPZ or NPY motion. Select some files, or none to take the whole folder"""

    bl_idname, bl_label = "stridepath.import_clips", "Import Clips"

    directory: path_property("DIR_PATH")
    files: CollectionProperty(type=bpy.types.OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})
    filter_glob: StringProperty(default=CLIP_FILES, options={"HIDDEN"})
    separate: BoolProperty(
        name="New Library",
        description="Make a new armature, in place of adding to the present library",
        options={"SKIP_SAVE"},
    )
    unit: EnumProperty(
        name="Units",
        description="The files' unit of length",
        items=[("AUTO", "Work Out", ""), *((name, name, "") for name in UNITS)],
    )
    up: EnumProperty(
        name="Up",
        description="The files' up axis",
        items=[("AUTO", "Work Out", ""), *((axis, axis, "") for axis in AXES)],
    )
    fps: FloatProperty(
        name="Frame Rate", description="The files' true frames a second. Zero works it out", min=0, max=10_000
    )

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.separate = self.is_separate(context)
        return FilePicker.invoke(self, context, event)

    def is_separate(self, context: bpy.types.Context) -> bool:
        """Whether the clips get a new library. They join the sample's only on request, lest a take use none."""
        if self.properties.is_property_set("separate"):
            return bool(self.separate)
        return not choices.library_entry(context) or is_sample(choices.library(context))

    def work(self, context: bpy.types.Context) -> Work[str]:
        folder = Path(bpy.path.abspath(self.directory))
        paths = [folder / file.name for file in self.files if file.name] or [folder]
        into = choices.library(context) if choices.library_entry(context) and not self.is_separate(context) else None
        up = None if self.up == "AUTO" else self.up
        return _announce(
            (yield from api.import_clips.work(paths, into, unit=UNITS.get(self.unit), up=up, fps=self.fps or None))
        )


class STRIDEPATH_OT_load_sample(LongButton):
    """Make a synthetic library to try things with: an idle, starts, stops, walks, runs and turns"""

    bl_idname, bl_label = "stridepath.load_sample", "Load Sample"

    def work(self, context: bpy.types.Context) -> Work[str]:
        return _announce((yield from api.load_sample.work()))


class STRIDEPATH_OT_add_actions(LongButton):
    """Use actions that the selected armature already has as clips"""

    bl_idname, bl_label = "stridepath.add_actions", "Add Actions"
    needs = (
        lambda context: (
            None if context.object and context.object.type == "ARMATURE" else "Select an armature that has actions"
        ),
    )

    which: EnumProperty(
        name="Actions",
        items=[
            ("ALL", "All That Fit", "Every action with keys on this armature's bones, apart from takes"),
            ("ACTIVE", "Only the Active One", ""),
        ],
    )

    def work(self, context: bpy.types.Context) -> Work[str]:
        armature = context.object
        if self.which == "ALL":
            offered = [action for action in bpy.data.actions if RECORD not in action]
        else:
            offered = [armature.animation_data and armature.animation_data.action]
        chosen = [action for action in offered if action and playback.animates(action, armature)]
        return _announce((yield from api.library_from_actions.work(armature, chosen)))


class STRIDEPATH_OT_add_mannequin(LongButton):
    """Put a simple skinned body on the character, so that there is something to see and render"""

    bl_idname, bl_label = "stridepath.add_mannequin", "Add Mannequin"
    needs = (
        choices.has_character,
        lambda context: (
            "The character has a body already" if find_deformed_meshes(choices.character(context)) else None
        ),
    )

    def work(self, context: bpy.types.Context) -> Work[None]:
        yield from api.add_mannequin.work(choices.character(context))


class STRIDEPATH_OT_show_clip(Button):
    """Play this clip on the library's armature"""

    bl_idname, bl_label = "stridepath.show_clip", "Show Clip"
    needs = (choices.has_clip,)

    def act(self, context: bpy.types.Context) -> None:
        armature = choices.library(context).armature
        actions.check_assignable(armature)
        actions.assign(armature, choices.clip(context).action)


class STRIDEPATH_OT_remove_clip(Button):
    """Take this clip out of the library. Its action stays in the file"""

    bl_idname, bl_label = "stridepath.remove_clip", "Remove Clip"
    needs = (choices.has_clip,)

    def act(self, context: bpy.types.Context) -> None:
        entry, action = choices.library_entry(context), choices.clip(context).action
        records.remove(entry.clips, entry.clip_index, "clip")
        records.keep(action)
        entry.clip_index = min(entry.clip_index, len(entry.clips) - 1)


class STRIDEPATH_OT_reload_clip(LongButton):
    """Read this clip's file again, with the unit, up axis and rate shown here"""

    bl_idname, bl_label = "stridepath.reload_clip", "Read Again"
    needs = (choices.has_clip,)

    def work(self, context: bpy.types.Context) -> Work[None]:
        clip = choices.clip(context)
        return api.reload_clip.work(
            choices.library(context), clip.name, unit=clip.file_unit, up=clip.file_up, fps=clip.file_fps
        )


class STRIDEPATH_OT_add_mark(Button):
    """Label a range of this clip, keep it out of takes, or correct a foot's contact in it"""

    bl_idname, bl_label = "stridepath.add_mark", "Mark a Range"
    needs = (choices.has_clip,)

    def act(self, context: bpy.types.Context) -> None:
        clip = choices.clip(context)
        mark = records.add(clip.marks)
        mark.start, mark.end = clip.start, clip.end


class STRIDEPATH_OT_remove_mark(Button):
    """Remove this mark"""

    bl_idname, bl_label = "stridepath.remove_mark", "Remove Mark"
    needs = (choices.has_clip,)

    index: IntProperty()

    def act(self, context: bpy.types.Context) -> None:
        records.remove(choices.clip(context).marks, self.index, "mark")


class STRIDEPATH_OT_accept_armature(Dialog, Button):
    """Go on with the library's armature as it now is, after its bones were renamed or its rest pose changed"""

    bl_idname, bl_label = "stridepath.accept_armature", "Accept Armature"
    needs = (choices.has_library,)

    rekey: BoolProperty(
        name="Rekey Clips",
        description="Give the clips copies of their actions that follow renamed bones and an applied scale. "
        "Turn it off if you have put the keys right yourself",
        default=True,
    )

    def act(self, context: bpy.types.Context) -> None:
        choices.library(context).accept_armature(self.rekey)
