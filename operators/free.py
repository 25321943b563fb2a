"""Buttons that make a take with no curve, from where the character stands."""

import bpy
from bpy.props import BoolProperty, FloatProperty, StringProperty

from .. import api
from ..api.free import choose_wandering_engine
from ..core.work import Work
from ..scene.store.lengths import in_metres, shown
from ..scene.store.options import suggest_clips
from ..scene.store.path_property import path_property
from ..scene.store.schema import label_property
from . import choices
from .clips import CLIP_FILES
from .running import Dialog, FilePicker, LongButton


class STRIDEPATH_OT_clean_up_clip(FilePicker, LongButton):
    """Play one clip on the character, with its floor found, its jitter removed and its feet planted"""

    bl_idname, bl_label = "stridepath.clean_up_clip", "Clean Up Clip"
    needs = (choices.need(choices.character, "Pick a character first"),)

    filepath: path_property(options={"SKIP_SAVE"})
    filter_glob: StringProperty(default=CLIP_FILES, options={"HIDDEN"})
    from_file: BoolProperty(
        name="From a File",
        description="Ask for a file, in place of using the clip that is chosen in the list",
        options={"HIDDEN", "SKIP_SAVE"},
    )
    clip: StringProperty(name="Clip", description="Which one, if the file holds several", options={"SKIP_SAVE"})
    fps: FloatProperty(
        name="Frame Rate",
        description="The file's true frames a second. Zero works it out",
        min=0,
        max=10_000,
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if self._uses_file(context):
            return FilePicker.invoke(self, context, event)
        return LongButton.invoke(self, context, event)

    def work(self, context: bpy.types.Context) -> Work[api.Take]:
        if self._uses_file(context):
            source, name = self.filepath, self.clip or None
        else:
            source, name = choices.library(context), self.clip or choices.clip(context).name
        arguments = choices.arguments_for(api.clean_up_clip, context)
        return api.clean_up_clip.work(source, clip=name, fps=self.fps or None, **arguments)

    def _uses_file(self, context: bpy.types.Context) -> bool:
        return bool(self.from_file or self.filepath or not choices.clip(context))


class STRIDEPATH_OT_join_clips(Dialog, LongButton):
    """Play one clip and then another, joined by the quickest good route through the library"""

    bl_idname, bl_label = "stridepath.join_clips", "Join Clips"
    needs = (choices.has_library,)

    first: StringProperty(name="From", description="The clip to begin with", search=suggest_clips)
    second: StringProperty(name="To", description="The clip to end with", search=suggest_clips)

    def work(self, context: bpy.types.Context) -> Work[api.Take]:
        arguments = choices.arguments_for(api.join_clips, context)
        return api.join_clips.work(choices.library(context), self.first, self.second, **arguments)


@in_metres
class STRIDEPATH_OT_wander(Dialog, LongButton):
    """Move about at random, near where the character stands"""

    bl_idname, bl_label = "stridepath.wander", "Wander"
    needs = (choices.has_library,)

    seconds: FloatProperty(name="Seconds", description="How long to wander", default=10, min=0.1, max=3600)
    label: label_property("Gait", "The way of moving. Empty is walking")
    radius: FloatProperty(name="Radius", description="About how far to stray", default=6, min=0.01, unit="LENGTH")

    def draw(self, _context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        for name in ("seconds", "label", "radius"):
            self.layout.prop(self.properties, shown(self.properties, name))

    def work(self, context: bpy.types.Context) -> Work[api.Take]:
        arguments, label = choices.arguments_for(api.wander, context), self.label.strip() or None
        arguments["engine"] = choose_wandering_engine(arguments["engine"])
        return api.wander.work(choices.library(context), self.seconds, label, radius=self.radius, **arguments)


class STRIDEPATH_OT_from_words(Dialog, LongButton):
    """Move as some words say, from where the character stands. They choose among what the clips hold"""

    bl_idname, bl_label = "stridepath.from_words", "From Words"
    needs = (choices.has_library,)

    text: StringProperty(name="Prompt", description="Such as: walk slowly, turn left, then run and stop")
    seconds: FloatProperty(
        name="Length",
        description="Of the take. Zero is as long as the words need",
        unit="TIME_ABSOLUTE",
        min=0,
        max=600,
    )

    def work(self, context: bpy.types.Context) -> Work[api.Take]:
        arguments = choices.arguments_for(api.from_words, context)
        return api.from_words.work(choices.library(context), self.text, self.seconds or None, **arguments)
