"""Takes as files: exports and previews. A file is either written whole or left as it was."""

import os
from collections.abc import Iterable, Sequence
from itertools import islice
from numbers import Real
from pathlib import Path

import bpy
import numpy as np

from ..core.errors import StridepathError
from ..core.request.cues import LAST_FRAME
from ..core.request.values import as_list, check_frame, check_pair, check_switch, check_whole
from ..core.work import Work
from ..scene.doubles import check_present
from ..scene.export import take_files
from ..scene.keys.takes import Take
from ..scene.render import preview as previewing
from ..scene.render.preview_camera import VIEWS
from ..scene.scene_time import join_takes, shift_to_scene_time
from .internal.paths import check_output, spare_used_files, writing
from .job import Job

PREVIEWS = (".mp4", ".png")
SMALLEST_SIDE = 16  # pixels: one block of the video's codec
LARGEST_SIDE = 4096  # pixels
SHEET_FRAMES = 12
MOVIE_SIZE = (960, 540)  # pixels
SHEET_TILE_SIZE = (400, 300)  # pixels
LARGEST_SHEET = SHEET_FRAMES * LARGEST_SIDE**2  # pixels, each of which takes 16 bytes while it is put together


@Job
def export(
    takes: Take | Iterable[Take],
    path: str | os.PathLike[str],
    name: str | None = None,
    *,
    root_motion: bool = True,
    overwrite: bool = False,
) -> Work[Path]:
    """Writes a .bvh, .fbx, .glb or .gltf of the takes, or a .blend of everything.

    Takes of a character that follow each other become one animation. `name` is the animation's; by default the file's.
    With `root_motion`, an FBX or glTF file has its travel on a root bone, which is added if the rig has none. A file
    that the scene uses is replaced only with `overwrite`.
    """
    file = check_output(path, take_files.SUFFIXES)
    spare_used_files([file], overwrite)
    suffix = file.suffix.lower()
    chosen = check_takes(takes)
    if suffix != ".blend":
        chosen = join_into_shot(chosen)
    if suffix == ".bvh" and len(chosen) > 1:
        raise StridepathError(f"A BVH file holds one character, not {len(chosen)}. Use .fbx, .glb or .blend")
    if not isinstance(name, str | None):
        raise StridepathError(f"The animation's name must be text, not {name!r}")
    root_motion = check_switch(root_motion, "root_motion")
    printable = "".join(filter(str.isprintable, name or file.stem))
    with writing(file) as partial:
        yield from take_files.write(chosen, partial, printable, root_motion)
    return file


@Job
def preview(
    takes: Take | Iterable[Take],
    path: str | os.PathLike[str],
    view: str = "follow",
    frames: Iterable[int] | None = None,
    size: tuple[int, int] | None = None,
    *,
    overwrite: bool = False,
) -> Work[Path]:
    """Renders an .mp4, or a .png contact sheet.

    `view` is "follow", "side", "front" or "above"; `size` is of one frame. A file that the scene uses is replaced
    only with `overwrite`.
    """
    file = check_output(path, PREVIEWS)
    spare_used_files([file], overwrite)
    is_movie = file.suffix.lower() == ".mp4"
    if is_movie and not bpy.app.build_options.codec_ffmpeg:
        raise StridepathError("This Blender was built without video support. Ask for a .png contact sheet")
    if not isinstance(view, str) or view not in VIEWS:
        raise StridepathError(f"The view must be one of {', '.join(VIEWS)}, not {view!r}")
    chosen = join_into_shot(check_takes(takes))
    first, last = frame_range(chosen)
    if frames is None:
        count = last - first + 1 if is_movie else SHEET_FRAMES
        wanted = [round(frame) for frame in np.linspace(first, last, count).tolist()]
    else:
        wanted = _check_preview_frames(frames)
    if size is None:
        size = MOVIE_SIZE if is_movie else SHEET_TILE_SIZE
    width, height = check_size(size)
    if not is_movie and len(wanted) * width * height > LARGEST_SHEET:
        raise StridepathError(f"A contact sheet of {len(wanted):,} frames of this size is too large. Ask for an .mp4")
    with writing(file) as partial:
        yield from previewing.render(chosen, partial, wanted, view, (width, height))
    return file


def _check_preview_frames(frames: Iterable[int]) -> list[int]:
    if isinstance(frames, str) or not isinstance(frames, Iterable):
        raise StridepathError(f"`frames` must be a list of frame numbers, not {frames!r}")
    numbers = list(islice(frames, LAST_FRAME + 1))
    if not 0 < len(numbers) <= LAST_FRAME:
        raise StridepathError(f"A preview needs at least one frame, and at most {LAST_FRAME:,}")
    for frame in numbers:
        if not isinstance(frame, Real) or not abs(frame) <= LAST_FRAME:
            raise StridepathError(f"`frames` must be numbers from {-LAST_FRAME:,} to {LAST_FRAME:,}, not {frame!r}")
    return [int(frame) for frame in numbers]


def check_takes(takes: Take | Iterable[Take]) -> list[Take]:
    """The takes, each on the frames where the scene plays it."""
    chosen = as_list(takes)
    if not chosen:
        raise StridepathError("There are no takes to write. Generate one first")
    checked = []
    for take in chosen:
        if not isinstance(take, Take):
            raise StridepathError(f"Only takes can be written, not {take!r}. api.take_of gives an armature's take")
        check_present(take)
        _check_frames(take)
        checked.append(shift_to_scene_time(take))
        _check_frames(checked[-1])
    return checked


def _check_frames(take: Take) -> None:
    first = check_frame(take.frame_start)
    check_whole(take.frame_end, "frame_end", first, first + LAST_FRAME)


def join_into_shot(takes: Sequence[Take]) -> list[Take]:
    """A take for each character, with those that follow each other joined. Raises if they cannot play together."""
    joined = join_takes(takes)
    first, last = frame_range(joined)
    if last - first > LAST_FRAME:
        raise StridepathError(f"These takes span more than {LAST_FRAME:,} frames. Write a file for each")
    return joined


def frame_range(takes: Sequence[Take]) -> tuple[int, int]:
    return min(take.frame_start for take in takes), max(take.frame_end for take in takes)


def check_size(size: tuple[int, int]) -> tuple[int, int]:
    """The width and height, rounded down to the even numbers that the video's codec needs."""
    sides = check_pair(size, "size", "a width and a height in pixels")
    width, height = (check_whole(side, "size", SMALLEST_SIDE, LARGEST_SIDE) for side in sides)
    return width - width % 2, height - height % 2
