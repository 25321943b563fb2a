"""Checks on the paths that callers pass, and writing a file whole or not at all."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import bpy

from ...core.errors import StridepathError
from ...core.files import find_same_file, replace_atomically, try_writing_beside
from ...core.request.values import check_switch
from ...scene.add_ons import check_add_on
from ...scene.used_files import list_used_files


def file_path(value: object) -> str:
    path = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(path, str):
        raise StridepathError(f"A file is named by a path, not by {value!r}")
    if "\0" in path:
        raise StridepathError(f"The path {path!r} has a null character, which no file's name can")
    return path


def full_path(value: object) -> Path:
    """The absolute path of a file. A leading // is the folder of the .blend, and ~ is the user's home."""
    return Path(os.path.expanduser(bpy.path.abspath(file_path(value)))).absolute()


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
