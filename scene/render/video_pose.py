"""Reads a shot's keypoints from the bones that Blender evaluates."""

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.bulk import batches
from ...core.errors import StridepathError
from ...core.motion import matrices, quat
from ...core.video.keypoints import NAMES, Keypoints, find_anchors, project
from ...core.work import Progress, Work, run
from .. import object_state
from ..doubles import check_present, make_double, play_double
from ..export.file_skeleton import SAME_PLACE, make_standing_copy, make_upright
from ..library import playback
from ..rig.outfit import Outfit, is_always_hidden, list_skinning_armatures
from ..rig.rig import Rig, find_matrix_in_armature, read_rig
from ..scratch import discard_new_data, evaluate_scene
from ..store import stored
from .video_shot import FRAMES_PER_SLICE, VideoActor, VideoShot, read_views

STUDIED_VERTICES = 5000  # of a mesh; reading their weights is slow


class _BoneKeypoints(NamedTuple):
    """The keypoints that a body has, each in the space of its bone."""

    keypoints: list[int]
    bones: list[str]
    offsets: Array
    normals: Array


def read_keypoints(shot: VideoShot) -> Work[Array]:
    """(frames, actors, NAMES, 2) pixels, and NaN for what is not seen. Nothing is in the file between slices."""
    views = yield from read_views(shot)
    known: dict[tuple[object, ...], _BoneKeypoints] = {}
    people = []
    for n, actor in enumerate(shot.actors):
        check_present(actor.take)
        armature = actor.take.armature
        kind = (armature.data, *stored.bone_map(armature).items(), *(mesh.data for mesh in actor.outfit.meshes))
        if kind not in known:  # a crowd has many walkers of a kind
            known[kind] = _attach_keypoints(actor)
        parts = []
        for batch in batches(len(shot.times), FRAMES_PER_SLICE):
            parts.append(_sample_keypoints(actor, known[kind], shot.times[batch]))
            yield Progress("Reading takes", (n + batch.start / len(shot.times)) / len(shot.actors))
        people.append(project(Keypoints(*map(np.concatenate, zip(*parts, strict=True))), views, shot.size))
    return np.stack(people, axis=1)


def _attach_keypoints(actor: VideoActor) -> _BoneKeypoints:
    take = actor.take
    with discard_new_data():
        upright = make_upright(object_state.read_world_matrix(take.armature, take.frame_start))
        armature = make_standing_copy(make_double(take, actor.outfit).armature, upright)
        rig = run(read_rig(armature, stored.bone_map(take.armature), take.action))
        if rig.body.legs[0].paw:
            raise StridepathError(
                f"{take.armature.name!r} is on four legs, and OpenPose's skeleton is a person's. Ask for depth alone"
            )
        anchors = find_anchors(rig.body, _read_head_vertices(actor, rig))
        joints, offsets, normals = map(np.array, zip(*anchors.values(), strict=True))
        names = [rig.bones.read_from[joint] for joint in joints]
        resting = rig.place.matrix @ np.array([armature.data.bones[name].matrix_local for name in names])
    into_bone = np.linalg.inv(quat.to_matrix(rig.body.stance[joints]) @ resting[:, :3, :3])
    offsets, normals = _rotate_vectors(into_bone, offsets), _rotate_vectors(into_bone, normals)
    return _BoneKeypoints([NAMES.index(name) for name in anchors], names, offsets, normals)


def _rotate_vectors(transforms: Array, vectors: Array) -> Array:
    return np.einsum("...ij,...j->...i", transforms[..., :3, :3], vectors)


def _read_head_vertices(actor: VideoActor, rig: Rig) -> Array:
    """The vertices that mostly follow the head: (n, 3) from its joint, in the stance."""
    armature, joint = actor.take.armature, rig.body.roles.get("head")
    if joint is None:
        return np.zeros((0, 3))
    head = armature.data.bones[rig.bones.read_from[joint]]
    twins = [bone for bone in armature.data.bones if _is_twin(bone, head)]
    in_head = {bone.name for twin in twins for bone in (twin, *twin.children_recursive)}
    found = [np.zeros((0, 3))]
    for mesh in actor.outfit.meshes:
        if armature in list_skinning_armatures(mesh):
            vertices = _read_vertices_weighted_to(mesh, in_head)
            found.append(matrices.apply(find_matrix_in_armature(mesh, armature), vertices))
    from_joint = _rotate_vectors(rig.place.matrix, np.concatenate(found) - head.head_local)
    return quat.rotate(rig.body.stance[joint], from_joint)


def _is_twin(bone: bpy.types.Bone, other: bpy.types.Bone) -> bool:
    """Whether two bones begin at one place. On a control rig, the deforming one need not hang from the other."""
    return bool((bone.head_local - other.head_local).length < SAME_PLACE * other.length)


def _read_vertices_weighted_to(mesh: bpy.types.Object, bones: set[str]) -> Array:
    groups = {group.index for group in mesh.vertex_groups if group.name in bones}
    vertices = mesh.data.vertices if groups else []
    found = []
    for index in range(0, len(vertices), 1 + len(vertices) // STUDIED_VERTICES):
        weights = vertices[index].groups
        if sum(each.weight for each in weights if each.group in groups) > sum(each.weight for each in weights) / 2:
            found.append(vertices[index].co)
    return np.reshape(found, (-1, 3))


def _sample_keypoints(actor: VideoActor, attached: _BoneKeypoints, times: Sequence[float]) -> Keypoints:
    points = np.full((len(times), len(NAMES), 3), np.nan)
    normals = np.zeros_like(points)
    with play_double(actor.take, actor.outfit) as (double, scene):
        for n, time in enumerate(times):
            graph = evaluate_scene(scene, time)
            if _is_rendered(double, graph):
                shown = double.armature.evaluated_get(graph)
                posed = np.array(shown.matrix_world) @ playback.read_pose_matrices(shown, attached.bones)
                points[n, attached.keypoints] = matrices.apply(posed, attached.offsets)
                normals[n, attached.keypoints] = _rotate_vectors(posed, attached.normals)
    return Keypoints(points, normals)


def _is_rendered(double: Outfit, graph: bpy.types.Depsgraph) -> bool:
    """Whether a double's skin, or else its armature, is rendered. One that is always hidden was still asked for."""
    skins = [mesh for mesh in double.meshes if list_skinning_armatures(mesh)] or [double.armature]
    return any(not obj.evaluated_get(graph).hide_render or is_always_hidden(obj, "hide_render") for obj in skins)
