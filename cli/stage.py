"""Sets the scene up as the options say."""

import math
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import bpy

from .. import api
from ..api.internal.paths import full_path
from ..core.errors import StridepathError
from ..core.request.cue_text import parse_number
from ..core.transitions.build import GraphSettings
from ..core.work import Work
from ..scene.library.clip_files import import_file
from ..scene.scratch import silence_output
from . import saved
from .names import Pointer, find_object, pointer
from .options import Options, pick

USUAL_FPS = 30
MAX_FPS = 1000
_MARK = re.compile(r"(.+?):([^:]+?)(?::(-?[\d.]+):(-?[\d.]+))?")


def open_scene(command: str, options: Options) -> Options:
    """Opens the scene and imports the character. Returns what the scene says for options that are not given."""
    for path in map(full_path, options.get("clips", ())):
        if not path.exists():  # an unwatched command must not replace a good output with a poorer one
            raise StridepathError(f"{path} does not exist")
    defaults = {}
    if "scene" in options:
        _open(Path(options["scene"]))
        if options.get("saved_settings", True):
            defaults = saved.read(command)
    else:
        bpy.data.batch_remove(list(bpy.data.objects))
    curves = [obj for obj in bpy.context.scene.objects if obj.type == "CURVE"]
    if command == "walk" and len(curves) == 1:
        defaults.setdefault("curve", pointer(curves[0]))
    if "fps" in options or "scene" not in options:
        _set_rate(options.get("fps", USUAL_FPS))
    if "character" in options:
        defaults["imported"] = pointer(_import_character(Path(options["character"])))
    return defaults


def load_library(options: Options) -> Work[Pointer]:
    """Imports and marks the clips. Returns the library's armature."""
    library = yield from _choose_library(options)
    if "threshold" in options:
        library.settings.threshold = GraphSettings(options["threshold"]).threshold
    if "sentence_model" in options:
        library.use_sentence_model(options["sentence_model"])
    for mark in options.get("mark", ()):
        found = _MARK.fullmatch(mark)
        if not found:
            raise StridepathError(f"The mark {mark!r} is not CLIP:LABEL or CLIP:LABEL:START:END")
        clip, label, *frames = found.groups()
        library.label(clip, label, *(parse_number(frame, mark) for frame in frames if frame))
    return pointer(library.armature)


@contextmanager
def snapshot() -> Iterator[Callable[[], None]]:
    """Gives a function that puts the whole file back as it is now, whatever has been done to it since."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "stage.blend"
        try:
            with silence_output():
                bpy.ops.wm.save_as_mainfile(filepath=str(file), copy=True, compress=False)
        except RuntimeError as error:
            raise StridepathError(f"The scene cannot be copied to {folder}: {error}") from None
        yield partial(_open, file)


def _open(file: Path) -> None:
    try:
        with silence_output():
            bpy.ops.wm.open_mainfile(filepath=str(file.absolute()), load_ui=False)
    except RuntimeError:
        raise StridepathError(f"{file} cannot be opened as a .blend file") from None


def _set_rate(fps: float) -> None:
    if not 1 <= fps <= MAX_FPS:
        raise StridepathError(f"A frame rate of {fps} is not between 1 and {MAX_FPS}")
    render = bpy.context.scene.render
    render.fps = math.ceil(fps)
    render.fps_base = math.ceil(fps) / fps


def _import_character(path: Path) -> bpy.types.Object:
    if not path.is_file():
        raise StridepathError(f"{path} does not exist")
    render = bpy.context.scene.render
    rate = render.fps, render.fps_base
    before = set(bpy.data.objects)
    import_file(path)
    render.fps, render.fps_base = rate  # the FBX importer sets the file's own
    armatures = [obj for obj in set(bpy.data.objects) - before if obj.type == "ARMATURE"]
    if not armatures:
        raise StridepathError(f"{path.name} holds no armature")
    return max(armatures, key=lambda obj: (len(obj.data.bones), obj.name))


def _choose_library(options: Options) -> Work[api.Library]:
    library = None
    if "library" in options:
        library = api.Library(find_object(options["library"]))
    if options.get("sample"):
        library = yield from api.load_sample.work()
    if "clips" in options:
        library = yield from api.import_clips.work(
            options["clips"], library, fps=options.get("clip_fps"), **pick(options, "unit", "up")
        )
        for message in library.messages:
            print("note:", message)
    if library:
        return library
    in_scene = api.libraries()
    if not in_scene:
        raise StridepathError("There are no clips. Give --clips, --sample, or a --scene with a library")
    if len(in_scene) > 1:
        raise StridepathError("The scene has several libraries. Name one with --library")
    return in_scene[0]
