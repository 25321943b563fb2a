"""Takes as files: exports and previews. A file is either written whole or left as it was."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from numbers import Real
from pathlib import Path

import bpy
import numpy as np

from ..core.errors import StridepathError
from ..core.files import first_among, replacing, try_writing_beside
from ..core.request.cues import LAST_FRAME
from ..core.request.values import frame_number, listed, pair, switch, whole
from ..core.work import Work
from ..scene.add_ons import check_add_on
from ..scene.doubles import check_present
from ..scene.export import take_files
from ..scene.keys.takes import Take
from ..scene.render import preview as previewing
from ..scene.scene_time import in_scene_time, join_takes
from ..scene.used_files import used_files
from .internal.paths import full_path
from .job import Job

PREVIEWS = (".mp4", ".png")
SHEET_FRAMES = 12
MOVIE_SIZE = (960, 540)  # pixels
SHEET_TILE_SIZE = (400, 300)  # pixels
SMALLEST_SIDE = 16  # pixels: one block of the video's codec
LARGEST_SIDE = 4096  # pixels
LARGEST_SHEET = SHEET_FRAMES * LARGEST_SIDE**2  # pixels, each of which takes 16 bytes while it is put together


def check_output(path: str | os.PathLike[str], suffixes: Sequence[str]) -> Path:
    """The whole path of a file that can be written."""
    file = full_path(path)
    if file.suffix.lower() not in suffixes:
        raise StridepathError(f"{file.name} must end in one of {', '.join(suffixes)}")
    if obstacle := _why_unwritable(file):
        raise StridepathError(f"{file} cannot be written: {obstacle}")
    check_add_on(file)
    return file


def spare_used_files(outputs: Iterable[Path], overwrite: bool) -> None:
    """Refuses an output that would replace a file that the scene depends on, unless `overwrite` allows it."""
    if not switch(overwrite, "overwrite") and (file := first_among(outputs, used_files())):
        raise StridepathError(f"{file.name} is a file that this scene uses, so it is not replaced. Choose another name")


def _why_unwritable(file: Path) -> str | None:
    """Why the file cannot be written, found by asking the file system."""
    try:
        if not file.parent.is_dir():
            return "its folder does not exist"
        try_writing_beside(file)
        try:
            mode = file.stat().st_mode
        except FileNotFoundError:  # a name that is too long, or not allowed, raises another error
            return None
    except OSError as error:
        return error.strerror
    except ValueError:
        return "its name has a character that no file's can"
    if not stat.S_ISREG(mode):
        return "it is a folder" if stat.S_ISDIR(mode) else "it is not an ordinary file"
    return None if os.access(file, os.W_OK) else "it is read-only"


@contextmanager
def writing(file: Path) -> Iterator[Path]:
    """Gives a file to write that then replaces this one. A failure to write is raised as a StridepathError."""
    try:
        with replacing(file) as partial:
            yield partial
    except OSError as error:
        raise StridepathError(f"{file} cannot be written: {error.strerror or error}") from None
    except RuntimeError as error:
        lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location")]
        raise StridepathError(f"{file} cannot be written: {lines[-1] if lines else 'Blender failed'}") from None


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
    root_motion = switch(root_motion, "root_motion")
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
    if not isinstance(view, str) or view not in previewing.VIEWS:
        raise StridepathError(f"The view must be one of {', '.join(previewing.VIEWS)}, not {view!r}")
    chosen = join_into_shot(check_takes(takes))
    wanted = _usual_frames(chosen, is_movie) if frames is None else _check_preview_frames(frames)
    if size is None:
        size = MOVIE_SIZE if is_movie else SHEET_TILE_SIZE
    width, height = check_size(size)
    if not is_movie and len(wanted) * width * height > LARGEST_SHEET:
        raise StridepathError(f"A contact sheet of {len(wanted):,} frames of this size is too large. Ask for an .mp4")
    with writing(file) as partial:
        yield from previewing.render(chosen, partial, wanted, view, (width, height))
    return file


def check_takes(takes: Take | Iterable[Take]) -> list[Take]:
    """The takes, each on the frames where the scene plays it."""
    chosen = listed(takes)
    if not chosen:
        raise StridepathError("There are no takes to write. Generate one first")
    checked = []
    for take in chosen:
        if not isinstance(take, Take):
            raise StridepathError(f"Only takes can be written, not {take!r}. api.take_of gives an armature's take")
        check_present(take)
        _check_frames(take)
        checked.append(in_scene_time(take))
        _check_frames(checked[-1])
    return checked


def _check_frames(take: Take) -> None:
    first = frame_number(take.frame_start)
    whole(take.frame_end, "frame_end", first, first + LAST_FRAME)


def join_into_shot(takes: Sequence[Take]) -> list[Take]:
    """A take for each character, with those that follow each other joined. Raises if they cannot play together."""
    joined = join_takes(takes)
    first, last = frame_range(joined)
    if last - first > LAST_FRAME:
        raise StridepathError(f"These takes span more than {LAST_FRAME:,} frames. Write a file for each")
    return joined


def frame_range(takes: Sequence[Take]) -> tuple[int, int]:
    return min(take.frame_start for take in takes), max(take.frame_end for take in takes)


def _usual_frames(takes: Sequence[Take], is_movie: bool) -> list[int]:
    first, last = frame_range(takes)
    if is_movie:
        return list(range(first, last + 1))
    return [round(frame) for frame in np.linspace(first, last, SHEET_FRAMES).tolist()]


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


def check_size(size: tuple[int, int]) -> tuple[int, int]:
    """The width and height, rounded down to the even numbers that the video's codec needs."""
    sides = pair(size, "size", "a width and a height in pixels")
    width, height = (whole(side, "size", SMALLEST_SIDE, LARGEST_SIDE) for side in sides)
    return width - width % 2, height - height % 2
