"""The button that makes a take from a few words, with no curve."""

import bpy
from bpy.props import FloatProperty, StringProperty

from .. import api
from ..core.work import Work
from . import choices
from .running import LongButton
from .takes import summary


class STRIDEPATH_OT_from_words(LongButton):
    """Move as some words say, from where the character stands. They choose among what the clips hold"""

    bl_idname, bl_label = "stridepath.from_words", "From Words"
    needs = (choices.has_library,)

    text: StringProperty(name="Prompt", description="Words from the clips' names, tags and descriptions")
    seconds: FloatProperty(name="Length", description="Of the take", unit="TIME_ABSOLUTE", default=4, min=0.1, max=600)

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        return context.window_manager.invoke_props_dialog(self)

    def work(self, context: bpy.types.Context) -> Work[str]:
        settings = context.scene.stridepath
        take = yield from api.from_words.work(
            choices.library(context),
            self.text,
            self.seconds,
            choices.character(context),
            choices.ground(context),
            settings.seed,
            settings.frame_start,
            output=choices.output(context),
        )
        return summary(take)
