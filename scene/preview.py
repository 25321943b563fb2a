"""Renders takes with a following camera, in a scene of its own so that the artist's stays as it is."""

import math
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

from ..core.arrays import Array
from ..core.body import stance
from ..core.work import Progress, Work
from . import preview_camera, preview_stage
from .export_skeleton import LANDMARK_ROLES
from .preview_camera import VIEWS, CameraPath, Framing
from .recording import Recording, record
from .scratch import all_ids, exists, quietly, scene_fps, scratch_scene
from .takes import Take
from .units import metres_per_unit

SHEET_COLUMNS = 4
SKY_COLOUR = (0.33, 0.37, 0.42)
LIGHT_DIRECTION = (0.35, -0.35, 0.85)
SHADOW_DARKNESS = 0.3
EXPOSURE = 1.1  # stops; Workbench's studio light is dim
NEAREST = 0.1  # metres from the camera at which an adult's preview begins to show things
FURTHEST = 2000  # metres, likewise

Size = tuple[int, int]  # width and height in pixels


def render(takes: Sequence[Take], path: Path, frames: Sequence[int], view: str, size: Size) -> Work[None]:
    """An MP4 of the frames, or for any other suffix one picture of them all."""
    is_movie = path.suffix.lower() == ".mp4"
    recordings = yield from record(takes)
    scale = max(preview_stage.size_of(recording) for recording in recordings)
    camera = _camera_path(recordings, frames, Framing(VIEWS[view], scale, size[0] / size[1], scene_fps(), is_movie))
    with tempfile.TemporaryDirectory() as folder, _staged(recordings, size, scale) as scene:
        files = [Path(folder) / f"{n:07}.png" for n in range(len(frames))]
        for n, frame in enumerate(frames):
            scene.camera.location = camera.eyes[n] / metres_per_unit()
            scene.camera.rotation_euler = Vector(camera.aims[n] - camera.eyes[n]).to_track_quat("-Z", "Y").to_euler()
            scene.render.filepath = str(files[n])
            _render(scene, frame)
            yield Progress("Rendering", n / len(frames))
        if is_movie:
            _encode(files, path, size)
        else:
            _tile(files, path, size)


def _camera_path(recordings: Sequence[Recording], frames: Sequence[int], framing: Framing) -> CameraPath:
    tracks = [preview_stage.track_of(recording) for recording in recordings]
    if len(recordings) > 1:
        return preview_camera.overlooking(tracks, len(frames), framing)
    headings = stance.headings(recordings[0].samples.landmarks, LANDMARK_ROLES)
    at = np.array(frames, np.int64) - recordings[0].take.frame_start
    return preview_camera.following(tracks[0], headings, at, framing)


@contextmanager
def _staged(recordings: Sequence[Recording], size: Size, scale: float) -> Iterator[bpy.types.Scene]:
    """The scene to render. What goes with it is listed at once, since the artist works on between frames."""
    made: set[bpy.types.ID] = set()
    images = set(bpy.data.images)
    try:
        with scratch_scene() as scene:
            before = all_ids()
            try:
                _set_output(scene, size)
                _light(scene)
                _add_camera(scene, scale)
                preview_stage.fill(scene, recordings, scale)
            finally:
                made = all_ids() - before
            yield scene
    finally:
        made |= {image for image in bpy.data.images if image.type == "RENDER_RESULT" and image not in images}
        bpy.data.batch_remove([block for block in made if exists(block)])


def _set_output(scene: bpy.types.Scene, size: Size) -> None:
    scene.render.engine = "BLENDER_WORKBENCH"
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.render.resolution_percentage = 100
    scene.view_settings.view_transform = "Standard"


def _light(scene: bpy.types.Scene) -> None:
    scene.display.render_aa = "5"
    scene.display.light_direction = LIGHT_DIRECTION
    scene.display.shading.show_shadows = True
    scene.display.shading.shadow_intensity = SHADOW_DARKNESS
    scene.display.shading.color_type = "TEXTURE"
    scene.view_settings.exposure = EXPOSURE
    scene.world = bpy.data.worlds.new(preview_stage.NAME)
    scene.world.color = SKY_COLOUR


def _add_camera(scene: bpy.types.Scene, scale: float) -> None:
    camera = bpy.data.cameras.new(preview_stage.NAME)
    camera.lens = preview_camera.LENS
    camera.sensor_width = preview_camera.SENSOR
    camera.clip_start = NEAREST * scale / metres_per_unit()
    camera.clip_end = FURTHEST * scale / metres_per_unit()
    scene.camera = bpy.data.objects.new(preview_stage.NAME, camera)
    scene.collection.objects.link(scene.camera)


def _render(scene: bpy.types.Scene, frame: int) -> None:
    """Blender takes the frame from the context's scene, and writes what plays there back to the objects in it.

    So the context's is an empty one, and the artist's scenery stays as it is.
    """
    with scratch_scene() as empty, bpy.context.temp_override(scene=empty), quietly():
        empty.frame_set(frame)
        bpy.ops.render.render(write_still=True, scene=scene.name)


def _tile(files: list[Path], path: Path, size: Size) -> None:
    width, height = size
    columns = min(SHEET_COLUMNS, len(files))
    rows = math.ceil(len(files) / columns)
    sheet = np.ones((rows, height, columns, width, 4), np.float32)
    for n, file in enumerate(files):
        row, column = divmod(n, columns)
        sheet[rows - 1 - row, :, column] = _pixels(file).reshape(height, width, 4)  # an image's bottom row is first
    image = bpy.data.images.new(preview_stage.NAME, columns * width, rows * height)
    try:
        image.pixels.foreach_set(sheet.ravel())
        image.file_format = "PNG"
        image.save(filepath=str(files[0]))
    finally:
        bpy.data.images.remove(image)
    shutil.copyfile(files[0], path)


def _pixels(file: Path) -> Array:
    image = bpy.data.images.load(str(file))
    try:
        pixels = np.empty(len(image.pixels), np.float32)
        image.pixels.foreach_get(pixels)
    finally:
        bpy.data.images.remove(image)
    return pixels


def _encode(files: list[Path], path: Path, size: Size) -> None:
    # Rendered beside the frames, since Blender would read a # in the artist's file name as a frame number.
    movie = files[0].with_name("preview.mp4")
    with scratch_scene() as scene:
        _set_output(scene, size)
        editor = scene.sequence_editor_create()
        strips = editor.strips if bpy.app.version >= (4, 4) else editor.sequences
        strip = strips.new_image("Frames", str(files[0]), channel=1, frame_start=1)
        for file in files[1:]:
            strip.elements.append(file.name)
        scene.frame_start = 1
        scene.frame_end = len(files)
        if bpy.app.version >= (5, 0):
            scene.render.image_settings.media_type = "VIDEO"
        scene.render.image_settings.file_format = "FFMPEG"
        scene.render.ffmpeg.format = "MPEG4"
        scene.render.ffmpeg.codec = "H264"
        scene.render.filepath = str(movie)
        with quietly(), bpy.context.temp_override(scene=scene):
            bpy.ops.render.render(animation=True, scene=scene.name)
    shutil.copyfile(movie, path)
