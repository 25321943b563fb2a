"""Writes takes to the files that other programs read. docs/exports.md says what each holds."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import bpy

from ...core.motion import bvh, matrices, quat
from ...core.motion.node_names import NodeNames
from ...core.motion.skeleton import Motion
from ...core.work import Work
from ..interface_state import work_in_scratch_scene
from ..keys.takes import Take
from ..scratch import discard_new_data, scene_fps, silence_output
from . import baked_rig, fbx, gltf, props
from .baked_rig import Names
from .recording import Recording, record
from .root_motion import extract_root_motion

SUFFIXES = (".blend", ".bvh", ".fbx", ".glb", ".gltf")


def write(takes: Sequence[Take], path: Path, name: str, root_motion: bool) -> Work[None]:
    """Writes the takes in the format of the path's ending. `name` is the animation's. A .bvh holds one take."""
    suffix = path.suffix.lower()
    if suffix == ".blend":
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=True)
        return
    recordings = yield from record(takes)
    if suffix == ".bvh":
        path.write_text(_format_bvh(*recordings), encoding="utf-8")
        return
    things = yield from props.record_things(recordings)
    if root_motion:
        recordings = [extract_root_motion(recording) for recording in recordings]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / f"take{suffix}"
        with work_in_scratch_scene(), discard_new_data(), silence_output():
            _write_scene(recordings, things, file, name, root_motion)
        shutil.copyfile(file, path)


def _format_bvh(recording: Recording) -> str:
    skeleton, moves = recording.rest.skeleton, recording.samples.bones
    motion = Motion(matrices.apply(moves, skeleton.rest), quat.from_matrix(moves[..., :3, :3]))
    return bvh.write(skeleton, motion, scene_fps())


def _write_scene(
    recordings: Sequence[Recording], things: Sequence[props.MovedPart], file: Path, name: str, root_motion: bool
) -> None:
    """Fills the context's scene, which is a scratch one, and has one of Blender's exporters write it."""
    scene = bpy.context.scene
    kind = fbx if file.suffix == ".fbx" else gltf
    first_frame = min(recording.take.frame_start for recording in recordings)
    names = {scene: name}  # the exporters name the animation after the scene
    nodes = NodeNames()
    has_unreal_root = kind is fbx and root_motion and len(recordings) == 1
    for recording in recordings:
        title = fbx.SKIPPED_BY_UNREAL if has_unreal_root else recording.take.armature.name
        names |= baked_rig.build(recording, first_frame, kind.UNITS_PER_METRE, nodes, title)
    names |= props.build(things, first_frame, kind.UNITS_PER_METRE, nodes)
    if kind is fbx:
        textures = file.with_name("textures")
        textures.mkdir()
        names |= fbx.prepare_materials(textures)
    scene.frame_start = 0
    scene.frame_end = max(recording.take.frame_end for recording in recordings) - first_frame
    scene.frame_set(baked_rig.REST_FRAME)
    with _lend_names(names):
        kind.write(file)


@contextmanager
def _lend_names(names: Names) -> Iterator[None]:
    """Lends the copies their originals' names, by which engines match an animation to a model.

    Two datablocks cannot have one name, so the originals go by others until the exporter returns.
    """
    homes = {
        bpy.types.Armature: bpy.data.armatures,
        bpy.types.Image: bpy.data.images,
        bpy.types.Material: bpy.data.materials,
        bpy.types.Mesh: bpy.data.meshes,
        bpy.types.Object: bpy.data.objects,
        bpy.types.Scene: bpy.data.scenes,
    }
    with ExitStack() as undo:
        for copy, name in names.items():
            holder = homes[type(copy)].get((name, None))
            if holder in names:  # a crowd has many copies of one mesh
                continue
            for block, new_name in ((holder, "Stridepath lent"), (copy, name)):
                if block:
                    undo.callback(setattr, block, "name", block.name)
                    block.name = new_name
        yield
