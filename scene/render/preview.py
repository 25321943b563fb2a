"""Renders takes with a following camera, in a scene of its own so that the artist's stays as it is."""

import math
import shutil
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

from ...core.body import stance
from ...core.video.presets import Size
from ...core.work import Progress, Work
from ..export.file_skeleton import LANDMARK_ROLES
from ..export.recording import Recording, record
from ..keys.takes import Take
from ..scratch import scene_fps
from ..units import metres_per_unit
from . import preview_camera, preview_stage
from .preview_camera import VIEWS, CameraPath, Framing
from .preview_render import NAME, encode, read_pixels, render_frame, use_render_scene

SHEET_COLUMNS = 4
SKY_COLOUR = (0.33, 0.37, 0.42)
LIGHT_DIRECTION = (0.35, -0.35, 0.85)
SHADOW_DARKNESS = 0.3
EXPOSURE = 1.1  # stops; Workbench's studio light is dim
NEAREST = 0.1  # metres from the camera at which an adult's preview begins to show things
FURTHEST = 2000  # metres, likewise


def render(takes: Sequence[Take], path: Path, frames: Sequence[int], view: str, size: Size) -> Work[None]:
    """An MP4 of the frames, or for any other suffix one picture of them all."""
    is_movie = path.suffix.lower() == ".mp4"
    recordings = yield from record(takes)
    scale = max(preview_stage.measure_size(recording) for recording in recordings)
    camera = _plan_camera(recordings, frames, Framing(VIEWS[view], scale, size[0] / size[1], scene_fps(), is_movie))
    with (
        tempfile.TemporaryDirectory() as folder,
        use_render_scene(size, partial(_fill, recordings, scale)) as (scene, _),
    ):
        files = [Path(folder) / f"{n:07}.png" for n in range(len(frames))]
        for n, frame in enumerate(frames):
            scene.camera.location = camera.eyes[n] / metres_per_unit()
            scene.camera.rotation_euler = Vector(camera.aims[n] - camera.eyes[n]).to_track_quat("-Z", "Y").to_euler()
            render_frame(scene, frame, files[n])
            yield Progress("Rendering", n / len(frames))
        if is_movie:
            encode(files, path, size, scene_fps())
        else:
            _write_contact_sheet(files, path, size)


def _plan_camera(recordings: Sequence[Recording], frames: Sequence[int], framing: Framing) -> CameraPath:
    tracks = [recording.ground for recording in recordings]
    if len(recordings) > 1:
        return preview_camera.overlook_crowd(tracks, len(frames), framing)
    headings = stance.measure_headings(recordings[0].samples.landmarks, LANDMARK_ROLES)
    at = np.array(frames, np.int64) - recordings[0].take.frame_start
    return preview_camera.follow_walker(tracks[0], headings, at, framing)


def _fill(recordings: Sequence[Recording], scale: float, scene: bpy.types.Scene) -> None:
    _add_light(scene)
    _add_camera(scene, scale)
    preview_stage.fill(scene, recordings, scale)


def _add_light(scene: bpy.types.Scene) -> None:
    scene.display.render_aa = "5"
    scene.display.light_direction = LIGHT_DIRECTION
    scene.display.shading.show_shadows = True
    scene.display.shading.shadow_intensity = SHADOW_DARKNESS
    scene.display.shading.color_type = "TEXTURE"
    scene.view_settings.exposure = EXPOSURE
    scene.world = bpy.data.worlds.new(NAME)
    scene.world.color = SKY_COLOUR


def _add_camera(scene: bpy.types.Scene, scale: float) -> None:
    camera = bpy.data.cameras.new(NAME)
    camera.lens = preview_camera.LENS
    camera.sensor_width = preview_camera.SENSOR
    camera.clip_start = NEAREST * scale / metres_per_unit()
    camera.clip_end = FURTHEST * scale / metres_per_unit()
    scene.camera = bpy.data.objects.new(NAME, camera)
    scene.collection.objects.link(scene.camera)


def _write_contact_sheet(files: list[Path], path: Path, size: Size) -> None:
    width, height = size
    columns = min(SHEET_COLUMNS, len(files))
    rows = math.ceil(len(files) / columns)
    sheet = np.ones((rows, height, columns, width, 4), np.float32)
    for n, file in enumerate(files):
        row, column = divmod(n, columns)
        sheet[rows - 1 - row, :, column] = read_pixels(file).reshape(height, width, 4)  # an image's bottom row is first
    image = bpy.data.images.new(NAME, columns * width, rows * height)
    try:
        image.pixels.foreach_set(sheet.ravel())
        image.file_format = "PNG"
        image.save(filepath=str(files[0]))
    finally:
        bpy.data.images.remove(image)
    shutil.copyfile(files[0], path)
