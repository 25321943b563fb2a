"""Renders takes with a following camera, in a scene of its own so that the artist's stays as it is."""

import math
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from mathutils import Vector

from ...core.video.pictures import encode_png
from ...core.video.presets import Size
from ...core.work import Progress, Work
from ..export.recording import record
from ..keys.takes import Take
from ..scratch import scene_fps
from ..units import metres_per_unit
from . import preview_stage
from .preview_camera import plan_camera
from .preview_render import encode, read_pixels, render_frame, use_render_scene

SHEET_COLUMNS = 4


def render(takes: Sequence[Take], path: Path, frames: Sequence[int], view: str, size: Size) -> Work[None]:
    """An MP4 of the frames, or for any other suffix one picture of them all."""
    is_movie = path.suffix.lower() == ".mp4"
    recordings = yield from record(takes)
    scale = max(preview_stage.measure_size(recording) for recording in recordings)
    eyes, aims = plan_camera(recordings, frames, view, scale, size[0] / size[1], is_movie)
    with (
        tempfile.TemporaryDirectory() as folder,
        use_render_scene(size, partial(preview_stage.fill, recordings, scale)) as (scene, _),
    ):
        files = [Path(folder) / f"{n:07}.png" for n in range(len(frames))]
        for n, frame in enumerate(frames):
            scene.camera.location = eyes[n] / metres_per_unit()
            scene.camera.rotation_euler = Vector(aims[n] - eyes[n]).to_track_quat("-Z", "Y").to_euler()
            render_frame(scene, frame, files[n])
            yield Progress("Rendering", n / len(frames))
        if is_movie:
            encode(files, path, size, scene_fps())
        else:
            _write_contact_sheet(files, path, size)


def _write_contact_sheet(files: list[Path], path: Path, size: Size) -> None:
    width, height = size
    columns = min(SHEET_COLUMNS, len(files))
    rows = math.ceil(len(files) / columns)
    sheet = np.full((rows, height, columns, width, 3), 255, np.uint8)
    for n, file in enumerate(files):
        sheet[n // columns, :, n % columns] = np.round(255 * read_pixels(file, size)[..., :3])
    path.write_bytes(encode_png(sheet.reshape(rows * height, columns * width, 3)))
