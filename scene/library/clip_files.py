"""Finds the files that hold clips, and reads each by its kind."""

from collections.abc import Sequence
from pathlib import Path

from ...core.clips.generated import reader as generated
from ...core.clips.reading import RawClip
from ...core.errors import StridepathError
from ...core.work import Work
from . import importers

SUFFIXES = (*importers.SUFFIXES, *generated.SUFFIXES)
KINDS = "BVH, FBX, glTF, NPZ or NPY"


def read_clip_file(path: Path, fps: float | None, messages: list[str]) -> Work[list[RawClip]]:
    if path.suffix.lower() in generated.SUFFIXES + generated.PICKLES:
        return generated.read_generated(path, fps, messages)
    if path.suffix.lower() not in SUFFIXES:
        raise StridepathError(f"{path.name} is not a {KINDS} file")
    return importers.read_any(path, fps, messages)


def list_clip_files(folder: Path) -> list[Path]:
    """A folder's clips. If it has only pickles, those, so that reading them says what to export instead."""
    clips = [file for file in _list_by_suffix(folder, SUFFIXES) if not generated.is_sidecar_file(file)]
    return clips or _list_by_suffix(folder, generated.PICKLES)


def _list_by_suffix(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    visible = (file for file in folder.iterdir() if not file.name.startswith("."))
    return sorted(file for file in visible if file.suffix.lower() in suffixes and file.is_file())
