"""Writes a control video's files: pictures as an MP4 or a ZIP of PNG frames, and keypoints as JSON."""

import json
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from ...core.arrays import Array
from ...core.video.keypoints import to_openpose
from ...core.video.pictures import draw_pose, encode_png
from ...core.video.presets import Size
from ...core.work import Progress, Work
from .preview_render import encode

Painter = Callable[[list[Path]], Work[None]]  # writes each picture as a PNG, to these files in a temporary folder


def write_pictures(paint: Painter, path: Path, count: int, size: Size, fps: float) -> Work[None]:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / f"{n:06}.png" for n in range(count)]
        yield from paint(files)
        yield Progress("Writing the video", 0)
        if path.suffix.lower() == ".mp4":
            encode(files, path, size, fps, "PERC_LOSSLESS")
            return
        with zipfile.ZipFile(path, "w") as archive:
            for file in files:
                archive.write(file, file.name)


def draw_poses(keypoints: Array, size: Size, swap_colours: bool, files: list[Path]) -> Work[None]:
    """Writes a picture of each frame of (frames, people, keypoints, 2) keypoints."""
    for n, people in enumerate(keypoints):
        picture = draw_pose(people, size)
        files[n].write_bytes(encode_png(picture[..., ::-1] if swap_colours else picture))
        yield Progress("Drawing poses", n / len(keypoints))


def write_keypoints(keypoints: Array, path: Path, size: Size, times: list[float]) -> Work[None]:
    """A list with OpenPose's record for each frame, one to a line."""
    lines = []
    for n, (people, time) in enumerate(zip(keypoints, times, strict=True)):
        lines.append(json.dumps(to_openpose(people, size) | {"scene_frame": round(time, 4)}))
        yield Progress("Writing keypoints", n / len(keypoints))
    path.write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="utf-8")
