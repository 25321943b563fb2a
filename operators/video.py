"""Buttons that write control video, and their settings."""

import os
from operator import attrgetter
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty

from .. import api
from ..core.video.presets import PRESETS
from ..core.work import Work
from . import choices
from .running import SavesFile
from .takes import has_takes, shown_takes


class StridepathVideo(bpy.types.PropertyGroup):
    preset: EnumProperty(
        name="Preset",
        description="The video generator, which sets the rate, the size and the number of frames",
        items=[(name, preset.title, preset.description) for name, preset in PRESETS.items()],
    )
    span: EnumProperty(
        name="Frames",
        description="Which frames to write",
        items=[("TAKE", "Take", "All of the take, or of the crowd"), ("SCENE", "Scene", "The scene's frame range")],
    )
    swap_colours: BoolProperty(name="Swap Red and Blue", description="Colour the pose as VACE's own annotator does")
    scenery: BoolProperty(
        name="Scenery in Depth", description="Show all that the scene renders, not only the characters", default=True
    )


def video_options(scene: bpy.types.Scene) -> dict[str, Any]:
    """The sidebar's settings, as options of `api.control_video`."""
    settings = scene.stridepath_video
    return {
        "preset": settings.preset,
        "frames": (scene.frame_start, scene.frame_end) if settings.span == "SCENE" else None,
        "swap_colours": settings.swap_colours,
        "scenery": settings.scenery,
    }


class _WritesVideo(SavesFile):
    kind: EnumProperty(
        name="As", items=[(".mp4", "Video", "An MP4"), (".zip", "Frames", "A ZIP of PNG frames, with exact colours")]
    )
    needs = (has_takes, choices.need(attrgetter("scene.camera"), "Add a camera to the scene first"))

    def written(self, context: bpy.types.Context, **files: Any) -> Work[str]:
        made = yield from api.control_video.work(shown_takes(context), **files, **video_options(context.scene))
        return "Wrote " + " and ".join(map(str, made))


class STRIDEPATH_OT_pose_video(_WritesVideo):
    """Draw the take, or the selected walker's crowd, as OpenPose from the scene's camera, with keypoints beside it"""

    bl_idname, bl_label = "stridepath.pose_video", "Export Pose"
    usual_name = "pose"

    def work(self, context: bpy.types.Context) -> Work[str]:
        stem = os.path.splitext(self.filepath)[0]
        return self.written(context, pose=self.filepath, keypoints=f"{stem}_keypoints.json")


class STRIDEPATH_OT_depth_video(_WritesVideo):
    """Render the depth of the take, or the selected walker's crowd, from the scene's camera"""

    bl_idname, bl_label = "stridepath.depth_video", "Export Depth"
    usual_name = "depth"

    def work(self, context: bpy.types.Context) -> Work[str]:
        return self.written(context, depth=self.filepath)
