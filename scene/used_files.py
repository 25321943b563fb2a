"""The files on disk that the open .blend depends on, and which no output may replace."""

import os
from collections import Counter
from pathlib import Path

import bpy

from .store import stored


def list_used_files() -> list[Path]:
    """The .blend itself, the libraries, images, movies and caches that it links, and the files of its clips."""
    paths = Counter(os.path.normpath(path) for path in bpy.utils.blend_paths(absolute=True))
    unused = [image for image in bpy.data.images if not (image.users or image.packed_file)]
    paths -= Counter(os.path.normpath(bpy.path.abspath(image.filepath, library=image.library)) for image in unused)
    clips = [
        bpy.path.abspath(clip.path, library=library.id_data.library)
        for library in stored.libraries_in_scene().values()
        for clip in library.clips
        if clip.path
    ]
    return [Path(path) for path in (bpy.data.filepath, *paths, *clips) if path]
