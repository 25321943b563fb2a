"""Checks on the paths of files that callers pass."""

import os
from pathlib import Path

import bpy

from ...core.errors import StridepathError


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
