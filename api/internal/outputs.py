"""Checks on the files that a call is to write, and on the takes that go into them."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ...core.errors import StridepathError
from ...core.files import find_same_file, replace_atomically, try_writing_beside
from ...core.request.cues import LAST_FRAME
from ...core.request.values import as_list, check_frame, check_pair, check_switch, check_whole
from ...scene.add_ons import check_add_on
from ...scene.doubles import check_present
from ...scene.keys.takes import Take
from ...scene.scene_time import join_takes, shift_to_scene_time
from ...scene.used_files import list_used_files
from .paths import full_path

PREVIEWS = (".mp4", ".png")
SMALLEST_SIDE = 16  # pixels: one block of the video's codec
LARGEST_SIDE = 4096  # pixels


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
    if not check_switch(overwrite, "overwrite") and (file := find_same_file(outputs, list_used_files())):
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
        with replace_atomically(file) as partial:
            yield partial
    except OSError as error:
        raise StridepathError(f"{file} cannot be written: {error.strerror or error}") from None
    except RuntimeError as error:
        lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location")]
        raise StridepathError(f"{file} cannot be written: {lines[-1] if lines else 'Blender failed'}") from None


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
