"""Which files a run reads, and a digest of them."""

import hashlib
import json
import struct
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

import bpy

from ..api.importing import find_clip_files
from ..core.errors import StridepathError
from ..core.sentences.folder import FILES
from .options import Options

NAMED = ("scene", "character", "bone_map", "file", "script")  # the options, besides clips, that name a file to read
CODE = ("api", "cli", "core", "operators", "scene")  # the folders whose code shapes an output
_GLB_HEADER = struct.Struct("<12xI4x")  # up to the JSON, whose length it gives


def list_named(options: Options) -> list[Path]:
    """The files that the options name, with the buffers and images of the glTF files among them."""
    files = [Path(options[name]) for name in NAMED if name in options]
    files += find_clip_files(options.get("clips", []), [])
    if "sentence_model" in options:
        files += [Path(options["sentence_model"], name) for name in FILES]
    models = [file for file in files if file.suffix.lower() in (".gltf", ".glb")]
    return files + [part for model in models for part in _list_gltf_parts(model)]


def list_linked() -> list[Path]:
    """The files that the open file draws on: linked libraries, with those that they link, images and caches."""
    files = [Path(bpy.path.abspath(library.filepath)) for library in bpy.data.libraries if not library.packed_file]
    images = [image for image in bpy.data.images if image.source == "FILE" and not image.packed_file]
    files += [Path(bpy.path.abspath(each.filepath, library=each.library)) for each in (*images, *bpy.data.cache_files)]
    return sorted(files, key=lambda file: file.name)


def digest_file(file: Path) -> str:
    """A digest of the file's content, which is empty if there is no such file."""
    try:
        if not file.is_file():
            return ""
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except OSError as error:
        raise StridepathError(f"{file} cannot be read: {error.strerror}") from None


def stamp(files: Sequence[Path]) -> str:
    """A digest that changes with any of the files or with the add-on's code, but not with where they are kept."""
    root = Path(__file__).parent.parent
    code = sorted(digest_file(source) for folder in CODE for source in (root / folder).rglob("*.py"))
    contents = [(file.name, digest_file(file)) for file in files]
    return hashlib.sha256(repr((code, contents)).encode()).hexdigest()


def _list_gltf_parts(model: Path) -> list[Path]:
    try:
        with model.open("rb") as file:
            length = -1
            if model.suffix.lower() == ".glb":
                (length,) = _GLB_HEADER.unpack(file.read(_GLB_HEADER.size))
            document = json.loads(file.read(length))
        members = document.get("buffers", []) + document.get("images", [])
        uris = [member["uri"] for member in members if "uri" in member]
        return [model.parent / unquote(uri) for uri in uris if not uri.startswith("data:")]
    except (OSError, ValueError, TypeError, AttributeError, RecursionError, struct.error):
        return []  # the importer will say what is wrong with it
