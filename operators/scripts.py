"""The buttons that write a script and play it."""

import bpy

from .. import api
from ..core.work import Work
from . import choices
from .company import choose_library, describe_takes
from .running import Button, LongButton


def list_libraries(shared: api.Library, own_clips: bool) -> dict[bpy.types.Object | str, api.Library]:
    armatures = (obj for obj in bpy.context.scene.objects if obj.type == "ARMATURE")
    return {armature: choose_library(armature, shared, own_clips) for armature in armatures}


def _has_script(context: bpy.types.Context) -> str | None:
    return None if context.scene.stridepath_script.text else "Write a script, or pick one"


class STRIDEPATH_OT_write_script(Button):
    """Open the script in a window of its own. With none chosen, start a new one"""

    bl_idname, bl_label = "stridepath.write_script", "Write"

    def act(self, context: bpy.types.Context) -> None:
        script = context.scene.stridepath_script
        if script.text is None:
            who = choices.character(context)
            script.text = bpy.data.texts.new("Script")
            script.text.write("# A sentence on each line, such as: Anna walks to Door.\n")
            script.text.write(api.write_script([api.Beat(api.BeatKind.WAITS, (who.name,), seconds=1)]) if who else "")
        if bpy.app.background:
            return
        areas = [area for window in context.window_manager.windows for area in window.screen.areas]
        editor = next((area for area in areas if area.type == "TEXT_EDITOR"), None)
        if editor is None:
            bpy.ops.wm.window_new()
            editor = context.window_manager.windows[-1].screen.areas[0]
            editor.type = "TEXT_EDITOR"
            editor.spaces.active.show_syntax_highlight = False
        editor.spaces.active.text = script.text


class STRIDEPATH_OT_play_script(LongButton):
    """Stage the script, and give each of its characters a take. Earlier takes stay in their lists"""

    bl_idname, bl_label = "stridepath.play_script", "Play Script"
    needs = (choices.has_library, _has_script)

    def work(self, context: bpy.types.Context) -> Work[str]:
        scene, arguments = context.scene, choices.take_arguments(context)
        script = scene.stridepath_script
        libraries = list_libraries(choices.library(context), script.own_clips)
        takes = (yield from api.play_script.work(libraries, script.text, **arguments)).takes
        if arguments["lock"]:
            choices.move_lock_rows(scene, takes[0])
        return describe_takes(takes)


class STRIDEPATH_OT_fit_range_to_script(Button):
    """Make the scene's frame range that of the script"""

    bl_idname, bl_label = "stridepath.fit_range_to_script", "Fit Frame Range"

    def act(self, context: bpy.types.Context) -> None:
        if frames := [frame for beat in context.scene.stridepath_script.beats for frame in beat.played]:
            context.scene.frame_start, context.scene.frame_end = min(frames), max(frames)
