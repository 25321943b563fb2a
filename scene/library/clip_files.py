"""Finds and reads the files that hold clips. Blender's importers read FBX and glTF, into a scratch scene."""

from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
import numpy as np

from ...core.clips.frames import RATE
from ...core.clips.generated import reader as generated
from ...core.clips.reading import RawClip, read_bvh
from ...core.errors import StridepathError
from ...core.motion import gltf
from ...core.motion.bvh import MAX_SECONDS
from ...core.work import Work, run
from ..add_ons import check_add_on
from ..interface_state import work_in_scratch_scene
from ..keys import actions
from ..rig.bones import read_bones
from ..scratch import discard_new_data, scene_fps, silence_output
from . import playback

SUFFIXES = (".bvh", ".fbx", ".glb", ".gltf", *generated.SUFFIXES)
KINDS = "BVH, FBX, glTF, NPZ or NPY"


def list_clip_files(folder: Path) -> list[Path]:
    """A folder's clips. If it has only pickles, those, so that reading them says what to export instead."""
    files = sorted(file for file in folder.iterdir() if not file.name.startswith(".") and file.is_file())
    clips = [file for file in files if file.suffix.lower() in SUFFIXES and not generated.is_sidecar_file(file)]
    return clips or [file for file in files if file.suffix.lower() in generated.PICKLES]


def read_clip_file(path: Path, fps: float | None, messages: list[str]) -> Work[list[RawClip]]:
    if path.suffix.lower() in generated.SUFFIXES + generated.PICKLES:
        return (yield from generated.read_generated(path, fps, messages))
    if path.suffix.lower() not in SUFFIXES:
        raise StridepathError(f"{path.name} is not a {KINDS} file")
    if path.suffix.lower() == ".bvh":
        return (yield from read_bvh(path, fps, messages))
    clips = _import_clips(path, path, fps)
    if not clips and path.suffix.lower() != ".fbx" and (skinned := gltf.add_skin(path)):
        with TemporaryDirectory() as folder:
            copy = Path(folder, path.name)
            copy.write_bytes(skinned)
            clips = _import_clips(copy, path, fps)
    if not clips:
        raise StridepathError(f"{path.name} holds no animated armature. Export it with its skeleton and animation")
    return clips


def _import_clips(file: Path, path: Path, fps: float | None) -> list[RawClip]:
    """The clips in `file`, which stands for the artist's `path`."""
    with discard_new_data(), work_in_scratch_scene() as scene:
        scene.render.fps, scene.render.fps_base, scene.frame_current = RATE, 1, 1
        known = set(bpy.data.actions)
        import_file(file)
        return _read_actions(path, scene, [action for action in bpy.data.actions if action not in known], fps)


def import_file(path: Path) -> None:
    """Imports an FBX or glTF file into the current scene."""
    check_add_on(path)
    importer = bpy.ops.import_scene.fbx if path.suffix.lower() == ".fbx" else bpy.ops.import_scene.gltf
    try:
        with silence_output():
            importer(filepath=str(path))
    except RuntimeError as error:
        lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location")]
        reason = lines[-1] if lines else ""
        raise StridepathError(f"{path.name} cannot be imported: {reason.removeprefix('Error: ')}") from None


def _read_actions(path: Path, scene: bpy.types.Scene, new: list[bpy.types.Action], fps: float | None) -> list[RawClip]:
    armatures = [obj for obj in scene.objects if obj.type == "ARMATURE"]
    if not armatures:
        return []
    armature = max(armatures, key=lambda obj: len(obj.data.bones))
    scene.view_layers[0].update()
    bones, fps = read_bones(armature), fps or scene_fps(scene)
    found = []
    animating = [action for action in new if playback.animates(action, armature)]
    moving = [action for action in animating if np.ptp(actions.frame_range(action, armature)) * RATE / fps > 1.5]
    for action in moving:
        first, last = actions.frame_range(action, armature)
        if (last - first) / fps > MAX_SECONDS:
            raise StridepathError(
                f"{path.name} is longer than {MAX_SECONDS // 60} minutes. Split it into shorter clips"
            )
        frames = np.linspace(first, last, round((last - first) * RATE / fps) + 1)
        motion = run(playback.play(armature, bones, action, frames))
        own = action.name.removesuffix(f"_{armature.name}").removeprefix(f"{armature.name}|")
        found.append(RawClip(path.stem if len(moving) == 1 else own, path, bones.skeleton, motion, fps))
    return found
