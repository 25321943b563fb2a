"""Renders stills and movies in scenes of their own, so that the artist's stays as it is."""

import math
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.video.presets import Size
from ..scratch import evaluate_scene, exists, list_all_ids, silence_output, use_scratch_scene

T = TypeVar("T")
NAME = "Stridepath preview"


@contextmanager
def use_render_scene(size: Size, fill: Callable[[bpy.types.Scene], T]) -> Iterator[tuple[bpy.types.Scene, T]]:
    """A scene to render, and what `fill` returns of it.

    What goes with the scene is listed at once, since the artist works on between frames.
    """
    made: set[bpy.types.ID] = set()
    images = set(bpy.data.images)
    try:
        with use_scratch_scene() as scene:
            scene.render.engine = "BLENDER_WORKBENCH"
            scene.render.resolution_x, scene.render.resolution_y = size
            scene.render.resolution_percentage = 100
            scene.view_settings.view_transform = "Standard"
            before = list_all_ids()
            try:
                filled = fill(scene)
            finally:
                made = list_all_ids() - before
            yield scene, filled
    finally:
        made |= {image for image in bpy.data.images if image.type == "RENDER_RESULT" and image not in images}
        bpy.data.batch_remove([block for block in made if exists(block)])


def render_frame(scene: bpy.types.Scene, frame: float, file: Path) -> None:
    """Renders one frame of a scene to a file.

    Blender takes the whole frame from the context's scene, and writes what plays there back to the objects in it. So
    the context's is an empty one, and the artist's scenery stays as it is.
    """
    scene.render.filepath = str(file)
    if frame % 1 or scene.frame_subframe:  # the subframe is this scene's, and cannot be assigned before frame 0
        evaluate_scene(scene, frame)
    with use_scratch_scene() as empty, bpy.context.temp_override(scene=empty), silence_output():
        evaluate_scene(empty, frame)
        bpy.ops.render.render(write_still=True, scene=scene.name)


def read_pixels(file: Path, size: Size) -> Array:
    """(height, width, 4) RGBA as the file has it, with the top row first."""
    image = bpy.data.images.load(str(file))
    try:
        image.colorspace_settings.is_data = True
        pixels = np.empty((size[1], size[0], 4), np.float32)
        image.pixels.foreach_get(pixels.ravel())
    finally:
        bpy.data.images.remove(image)
    return pixels[::-1]


def encode(files: Sequence[Path], path: Path, size: Size, fps: float, quality: str = "MEDIUM") -> None:
    """An MP4 of pictures that are in one temporary folder. `quality` is one of Blender's constant rate factors."""
    # Rendered beside the frames, since Blender would read a # in the artist's file name as a frame number.
    movie = files[0].with_name("movie.mp4")

    def fill(scene: bpy.types.Scene) -> None:
        editor = scene.sequence_editor_create()
        strips = editor.strips if bpy.app.version >= (4, 4) else editor.sequences
        strip = strips.new_image("Frames", str(files[0]), channel=1, frame_start=1)
        for file in files[1:]:
            strip.elements.append(file.name)
        scene.frame_start = 1
        scene.frame_end = len(files)
        scene.render.fps = math.ceil(fps)
        scene.render.fps_base = math.ceil(fps) / fps
        scene.render.dither_intensity = 0
        if bpy.app.version >= (5, 0):
            scene.render.image_settings.media_type = "VIDEO"
        scene.render.image_settings.file_format = "FFMPEG"
        scene.render.ffmpeg.format = "MPEG4"
        scene.render.ffmpeg.codec = "H264"
        scene.render.ffmpeg.constant_rate_factor = quality
        scene.render.filepath = str(movie)

    with use_render_scene(size, fill) as (scene, _), silence_output(), bpy.context.temp_override(scene=scene):
        bpy.ops.render.render(animation=True, scene=scene.name)
    shutil.copyfile(movie, path)
