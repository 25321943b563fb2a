"""Takes as files: exports and previews. A file is either written whole or left as it was."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy as np

from ..core.errors import StridepathError
from ..core.files import replacing
from ..core.work import Work
from ..scene import actions
from ..scene import export as exporting
from ..scene import preview as previewing
from ..scene.scratch import exists, require
from ..scene.takes import Take
from .job import Job
from .values import whole

PREVIEWS = (".mp4", ".png")
SHEET_FRAMES = 12


def checked_output(path: str | os.PathLike[str], suffixes: Sequence[str]) -> Path:
    file = Path(bpy.path.abspath(os.fspath(path))).expanduser().absolute()
    if file.suffix.lower() not in suffixes:
        raise StridepathError(f"{file.name} must end in one of {', '.join(suffixes)}")
    if not file.parent.is_dir() or file.is_dir():
        raise StridepathError(
            f"{file} cannot be written: {'it is a folder' if file.is_dir() else 'its folder does not exist'}"
        )
    return file


@contextmanager
def writing(file: Path) -> Iterator[Path]:
    try:
        with replacing(file) as partial:
            yield partial
    except (OSError, RuntimeError) as error:
        raise StridepathError(
            f"{file} cannot be written: {getattr(error, 'strerror', None) or str(error).strip().splitlines()[-1]}"
        ) from None


@contextmanager
def _playing(takes: Take | Iterable[Take], together: bool = False) -> Iterator[list[Take]]:
    """Has each armature play its take for a while, unless the file holds them all `together` as they are."""
    chosen = [takes] if isinstance(takes, Take) else list(takes)
    if not chosen:
        raise StridepathError("There are no takes to write. Generate one first")
    if len({take.armature for take in chosen}) < len(chosen) and not together:
        raise StridepathError("Several takes of one character cannot play at once. Write a .blend, or a file for each")
    earlier = [(take, require(take.armature, "ARMATURE", "character").animation_data.action) for take in chosen]
    swapped = [(take, action) for take, action in earlier if action != take.action and not together]
    try:
        for take, _ in swapped:
            actions.assign(take.armature, take.action)
        yield chosen
    finally:
        for take, action in swapped:
            if exists(take.armature):
                actions.assign(take.armature, action)


@Job
def export(takes: Take | Iterable[Take], path: str | os.PathLike[str], name: str | None = None) -> Work[Path]:
    """Writes a .bvh, .fbx, .glb or .gltf of the takes, or a .blend of everything.

    `name` is the animation's; by default the file's.
    """
    file = checked_output(path, exporting.SUFFIXES)
    with _playing(takes, file.suffix.lower() == ".blend") as chosen, writing(file) as partial:
        yield from exporting.write(chosen, partial, name or file.stem)
    return file


@Job
def preview(
    takes: Take | Iterable[Take],
    path: str | os.PathLike[str],
    view: str = "follow",
    frames: Iterable[int] | None = None,
    size: tuple[int, int] | None = None,
) -> Work[Path]:
    """Renders an .mp4, or a .png contact sheet.

    `view` is "follow", "side", "front" or "above"; `size` is of one frame.
    """
    file = checked_output(path, PREVIEWS)
    if view not in previewing.VIEWS:
        raise StridepathError(f"The view must be one of {', '.join(previewing.VIEWS)}, not {view!r}")
    movie = file.suffix.lower() == ".mp4"
    width, height = (
        whole(pixels, "size", 16, 4096) // 2 * 2 for pixels in size or ((960, 540) if movie else (400, 300))
    )
    with _playing(takes) as chosen, writing(file) as partial:
        first, last = min(take.frame_start for take in chosen), max(take.frame_end for take in chosen)
        usual = np.arange(first, last + 1) if movie else np.linspace(first, last, SHEET_FRAMES).round()
        wanted = [int(frame) for frame in (usual if frames is None else frames)]
        if not wanted:
            raise StridepathError("A preview needs at least one frame")
        yield from previewing.render(chosen, partial, wanted, view, (width, height))
    return file
