"""The options of a control video, as `api.control_video` takes them."""

from pathlib import Path

import bpy

from ..api.internal.outputs import check_output
from ..api.video import SUFFIXES
from ..core.errors import StridepathError
from ..operators.video import video_options
from ..scene.render.video_shot import check_camera
from .options import Options

# The API's names, by the command line's.
FILES = {"pose_video": "pose", "keypoints": "keypoints", "depth_video": "depth"}
SETTINGS = {
    "video_preset": "preset",
    "video_frames": "frames",
    "video_size": "size",
    "video_fps": "fps",
    "swap_colours": "swap_colours",
    "scenery": "scenery",
}


def files(options: Options) -> dict[str, Path]:
    return {kind: check_output(options[name], SUFFIXES[kind]) for name, kind in FILES.items() if name in options}


def settings(options: Options) -> Options:
    return {own: options[name] for name, own in SETTINGS.items() if options.get(name) is not None}


def read_saved() -> Options:
    """The sidebar's video settings in the open file, as options."""
    chosen = video_options(bpy.context.scene)
    return {name: chosen[own] for name, own in SETTINGS.items() if own in chosen}


def check_scene(options: Options) -> None:
    """Refuses, before any take is made, a video that no camera would see."""
    if options.keys() & FILES.keys():
        if "scene" not in options:
            raise StridepathError("A control video is seen from a camera. Give a --scene that has one")
        check_camera(bpy.context.scene)
