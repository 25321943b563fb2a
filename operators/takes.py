"""Buttons that make takes, and do things with them."""

from dataclasses import replace
from itertools import pairwise

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty

from .. import api
from ..core.errors import StridepathError
from ..core.work import Work
from ..scene.render.preview_camera import VIEWS
from ..scene.scene_time import find_played_takes
from ..scene.scratch import scene_fps
from ..scene.store import stored
from . import choices
from .running import Button, LongButton, SavesFile


class _Generate(LongButton):
    needs = (choices.has_library, choices.has_curve)
    seeds_on = 0  # from the sidebar's seed to the take's

    def work(self, context: bpy.types.Context) -> Work[api.Take]:
        request, scene = choices.request(context), context.scene
        seed = request.settings.seed + self.seeds_on
        take = yield from replace(request, settings=replace(request.settings, seed=seed)).take(afresh=True)
        scene.stridepath.seed, scene.stridepath.curve = seed, request.curve
        if request.settings.lock:
            choices.move_lock_rows(scene, take)
        return take


class STRIDEPATH_OT_generate(_Generate):
    """Make the character follow the curve, as a new action. Earlier takes stay"""

    bl_idname, bl_label = "stridepath.generate", "Generate"


class STRIDEPATH_OT_another_take(_Generate):
    """Make a different take of the same shot. Earlier takes stay"""

    bl_idname, bl_label = "stridepath.another_take", "Another Take"
    seeds_on = 1


class STRIDEPATH_OT_add_lock(Button):
    """Lock another range of frames, from the playhead on"""

    bl_idname, bl_label = "stridepath.add_lock", "Add Range"

    def act(self, context: bpy.types.Context) -> None:
        row = context.scene.stridepath.more_locks.add()
        row.lock_start = context.scene.frame_current
        row.lock_end = row.lock_start + round(scene_fps())


class STRIDEPATH_OT_remove_lock(Button):
    """Unlock this range of frames"""

    bl_idname, bl_label = "stridepath.remove_lock", "Remove Range"

    index: IntProperty(description="Of the range, from 0", min=0, options={"HIDDEN"})

    def act(self, context: bpy.types.Context) -> None:
        settings, rows = context.scene.stridepath, choices.lock_rows(context.scene)
        if self.index >= len(rows):
            raise StridepathError(f"There is no locked range {self.index + 1}")
        if len(rows) == 1:
            settings.keep = "NONE"
            return
        for row, following in pairwise(rows[self.index :]):
            row.lock_start, row.lock_end = following.lock_start, following.lock_end
        settings.more_locks.remove(len(rows) - 2)


def _has_listed_take(context: bpy.types.Context) -> str | None:
    armature = choices.character(context)
    if armature and 0 <= armature.stridepath.take_index < len(armature.stridepath.takes):
        return None
    return "Choose a take in the list first"


class STRIDEPATH_OT_remove_take(Button):
    """Take this off the list. Its action goes too, unless something else uses it"""

    bl_idname, bl_label = "stridepath.remove_take", "Remove Take"
    needs = (_has_listed_take,)

    def act(self, context: bpy.types.Context) -> None:
        armature = choices.character(context)
        own = armature.stridepath
        stored.unlist_take(armature, own.takes[own.take_index].action)
        own.take_index = max(min(own.take_index, len(own.takes) - 1), 0)


class STRIDEPATH_OT_fit_range(Button):
    """Set the scene's frame range to the take, so that all of it plays"""

    bl_idname, bl_label = "stridepath.fit_range", "Fit Frame Range to Take"
    needs = (choices.has_take,)

    def act(self, context: bpy.types.Context) -> None:
        take = choices.take(context)
        assert take
        context.scene.frame_start, context.scene.frame_end = take.frame_start, take.frame_end


def shown_takes(context: bpy.types.Context) -> list[api.Take]:
    """The crowd that the active object is in, or else the takes that the character plays one after another."""
    if walker := choices.walker(context):
        return [
            take for obj in walker.users_collection[0].objects if obj.type == "ARMATURE" and (take := api.take_of(obj))
        ]
    return find_played_takes(choices.character(context))


def has_takes(context: bpy.types.Context) -> str | None:
    return choices.has_walker(context) and choices.has_take(context)


class STRIDEPATH_OT_preview(SavesFile):
    """Render the take, or the selected walker's crowd, with a following camera. Your render settings are not touched"""

    bl_idname, bl_label = "stridepath.preview", "Render Preview"
    needs = (has_takes,)

    kind: EnumProperty(
        name="As",
        items=[(".mp4", "Video", "An MP4 of every frame"), (".png", "Contact Sheet", "Twelve frames in one picture")],
    )
    view: EnumProperty(
        name="View", description="Where the camera is", items=[(view, view.title(), "") for view in VIEWS]
    )

    def work(self, context: bpy.types.Context) -> Work[str]:
        return f"Wrote {(yield from api.preview.work(shown_takes(context), self.filepath, self.view))}"


class STRIDEPATH_OT_export(SavesFile):
    """Write the take with those before it, or the selected walker's crowd, for another program"""

    bl_idname, bl_label = "stridepath.export", "Export"
    needs = (has_takes,)

    kind: EnumProperty(name="As", items=[(".fbx", "FBX", ""), (".glb", "glTF", ""), (".bvh", "BVH", "")])
    root_motion: BoolProperty(
        name="Root Motion",
        description="In FBX and glTF, put the travel on a root bone, and add one if the rig has none",
        default=True,
    )

    def work(self, context: bpy.types.Context) -> Work[str]:
        file = yield from api.export.work(shown_takes(context), self.filepath, root_motion=self.root_motion)
        return f"Wrote {file}"
