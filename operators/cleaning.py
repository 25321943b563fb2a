"""The button that puts one clip on the character, cleaned up."""

import bpy
from bpy.props import BoolProperty, FloatProperty, StringProperty

from .. import api
from ..core.work import Work
from ..scene.store.path_property import path_property
from . import choices
from .clips import CLIP_FILES
from .running import FilePicker, LongButton
from .takes import summary


def _has_character(context: bpy.types.Context) -> str | None:
    return None if choices.character(context) else "Pick a character first"


class STRIDEPATH_OT_clean_up_clip(FilePicker, LongButton):
    """Play one clip on the character, with its floor found, its jitter removed and its feet planted"""

    bl_idname, bl_label = "stridepath.clean_up_clip", "Clean Up Clip"
    needs = (_has_character,)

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

    def work(self, context: bpy.types.Context) -> Work[str]:
        if self._uses_file(context):
            source, name = self.filepath, self.clip or None
        else:
            source, name = choices.library(context), self.clip or choices.clip(context).name
        take = yield from api.clean_up_clip.work(
            source,
            choices.character(context),
            name,
            choices.ground(context),
            context.scene.stridepath.frame_start,
            fps=self.fps or None,
            output=choices.output(context),
        )
        return summary(take)

    def _uses_file(self, context: bpy.types.Context) -> bool:
        return bool(self.from_file or self.filepath or not choices.clip(context))
