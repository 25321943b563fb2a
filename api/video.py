"""Control video: takes from the scene's camera, as the pose and depth clips that steer video generators."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import bpy

from ..core.errors import StridepathError
from ..core.request.values import check_frame, check_number, check_pair, check_switch
from ..core.video.keypoints import WITHOUT_TOES
from ..core.video.presets import PRESETS, Size, VideoPreset, count_pictures, sample_times
from ..core.work import Work
from ..scene.keys.takes import Take
from ..scene.render import video_files
from ..scene.render.video_depth import render_depth
from ..scene.render.video_pose import read_keypoints
from ..scene.render.video_shot import VideoShot, choose_cameras
from ..scene.rig.outfit import find_outfits
from ..scene.scratch import check_unstretched, scene_fps
from .files import LARGEST_SIDE, SMALLEST_SIDE, check_size, check_takes, frame_range, join_into_shot
from .internal.paths import check_output, spare_used_files, writing
from .job import Job

File = str | os.PathLike[str] | None

PICTURES = (".mp4", ".zip")
SUFFIXES = {"pose": PICTURES, "keypoints": (".json",), "depth": PICTURES}
MOST_PICTURES = 20_000
HIGHEST_FPS = 240


@Job
def control_video(
    takes: Take | Iterable[Take],
    pose: File = None,
    keypoints: File = None,
    depth: File = None,
    *,
    preset: str = "scene",
    frames: tuple[int, int] | None = None,
    size: Size | None = None,
    fps: float | None = None,
    swap_colours: bool = False,
    scenery: bool = True,
    overwrite: bool = False,
) -> Work[list[Path]]:
    """Writes those that are named: `pose` and `depth` as an .mp4 or a .zip of PNG frames, and `keypoints` as .json.

    `frames` is the scene's first and last; by default the takes'. `size` and `fps` overrule the preset's.
    `swap_colours` exchanges the pose's red and blue. With `scenery`, depth has all that the scene renders.
    A file that the scene uses is replaced only with `overwrite`.
    """
    files = _check_files({"pose": pose, "keypoints": keypoints, "depth": depth})
    spare_used_files(files.values(), overwrite)
    if not isinstance(preset, str) or preset not in PRESETS:
        raise StridepathError(f"The preset must be one of {', '.join(PRESETS)}, not {preset!r}")
    model = PRESETS[preset]
    rate = (model.fps or scene_fps()) if fps is None else check_number(fps, "fps", 1, HIGHEST_FPS)
    swap_colours = check_switch(swap_colours, "swap_colours")
    scenery = check_switch(scenery, "scenery")
    chosen = join_into_shot(check_takes(takes))
    check_unstretched()
    times = _list_times(chosen, frames, rate, model.frame_step)
    cameras = choose_cameras(bpy.context.scene, times)
    actors = list(zip(chosen, find_outfits([take.armature for take in chosen]), strict=True))
    shot = VideoShot(actors, times, cameras, *_choose_canvas(model, size))

    painters: dict[str, video_files.Painter] = {"depth": partial(render_depth, shot, scenery)}
    if files.keys() & {"pose", "keypoints"}:
        pixels = yield from read_keypoints(shot)
        if not model.has_toes:
            pixels = pixels[:, :, :WITHOUT_TOES]
        painters["pose"] = partial(video_files.draw_poses, pixels, shot.size, swap_colours)
    with ExitStack() as stack:
        for kind, file in files.items():
            unfinished = stack.enter_context(writing(file))
            if kind == "keypoints":
                yield from video_files.write_keypoints(pixels, unfinished, shot.size, shot.times)
            else:
                yield from video_files.write_pictures(painters[kind], unfinished, len(times), shot.size, rate)
    return list(files.values())


def _check_files(named: dict[str, File]) -> dict[str, Path]:
    files = {kind: check_output(path, SUFFIXES[kind]) for kind, path in named.items() if path is not None}
    if not files:
        raise StridepathError("A control video needs a file for at least one of `pose`, `keypoints` and `depth`")
    if len({file.resolve() for file in files.values()}) < len(files):
        raise StridepathError("One file is named for both pose and depth. Give each its own")
    if not bpy.app.build_options.codec_ffmpeg and any(file.suffix.lower() == ".mp4" for file in files.values()):
        raise StridepathError("This Blender was built without video support. Ask for a .zip of frames")
    return files


def _list_times(takes: Sequence[Take], frames: tuple[int, int] | None, fps: float, frame_step: int) -> list[float]:
    first, last = frame_range(takes)
    if frames is not None:
        ends = check_pair(frames, "frames", "a first and a last frame")
        first, last = (check_frame(frame, "frames") for frame in ends)
    if last < first:
        raise StridepathError(f"The video's last frame, {last}, is before its first, {first}")
    count = count_pictures(last - first, scene_fps(), fps, frame_step)
    if count > MOST_PICTURES:
        raise StridepathError(f"A control video has at most {MOST_PICTURES:,} frames, not {count:,}. Choose a range")
    return sample_times(first, count, scene_fps(), fps).tolist()


def _choose_canvas(model: VideoPreset, size: Size | None) -> tuple[Size, float]:
    """The picture's size and its pixels' aspect. They are square at any size but the scene's own."""
    if size is not None:
        return check_size(size), 1.0
    render = bpy.context.scene.render
    pixel_aspect = render.pixel_aspect_x / render.pixel_aspect_y
    if model.size is not None:
        is_portrait = render.resolution_x * pixel_aspect < render.resolution_y
        return (model.size[::-1] if is_portrait else model.size), 1.0
    width, height = (side * render.resolution_percentage // 100 for side in (render.resolution_x, render.resolution_y))
    if min(width, height) < SMALLEST_SIDE or max(width, height) > LARGEST_SIDE:
        raise StridepathError(
            f"The scene renders at {width} x {height}, and a control video's sides are from {SMALLEST_SIDE} to "
            f"{LARGEST_SIDE:,} pixels. Choose a preset"
        )
    return check_size((width, height)), pixel_aspect
