"""Reads a shot's keypoints from the bones that Blender evaluates."""

from functools import partial
from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.errors import StridepathError
from ...core.motion import matrices, quat
from ...core.video.keypoints import NAMES, Keypoints, find_anchors, project
from ...core.work import Work, as_stage
from ..doubles import check_present, follow_double, make_double
from ..export.file_skeleton import read_standing_rig
from ..keys.takes import Take
from ..library import playback
from ..meshes import read_points, read_weights
from ..rig.controls import begins_at
from ..rig.outfit import Outfit, is_always_hidden, list_skinning_armatures
from ..rig.rig import Rig, find_matrix_in_armature
from ..scratch import discard_new_data
from ..store import stored
from .video_shot import FRAMES_PER_SLICE, VideoShot, read_views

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
    for n, (take, outfit) in enumerate(shot.actors):
        check_present(take)
        kind = (take.armature.data, *stored.bone_map(take.armature).items(), *(mesh.data for mesh in outfit.meshes))
        if kind not in known:  # a crowd has many walkers of a kind
            known[kind] = _attach_keypoints(take, outfit)
        following = follow_double(take, outfit, shot.times, FRAMES_PER_SLICE, partial(_pose_keypoints, known[kind]))
        frames = yield from as_stage(following, "Reading takes", n / len(shot.actors), (n + 1) / len(shot.actors))
        people.append(project(Keypoints(*np.stack(frames, axis=1)), views, shot.size))
    return np.stack(people, axis=1)


def _attach_keypoints(take: Take, outfit: Outfit) -> _BoneKeypoints:
    with discard_new_data():
        armature = make_double(take, outfit).armature
        rig = read_standing_rig(take, armature)
        if rig.body.legs[0].paw:
            raise StridepathError(
                f"{take.armature.name!r} is on four legs, and OpenPose's skeleton is a person's. Ask for depth alone"
            )
        anchors = find_anchors(rig.body, _read_head_vertices(outfit, rig))
        joints, offsets, normals = map(np.array, zip(*anchors.values(), strict=True))
        names = [rig.bones.read_from[joint] for joint in joints]
        resting = rig.place.matrix @ np.array([armature.data.bones[name].matrix_local for name in names])
    into_bone = np.linalg.inv(quat.to_matrix(rig.body.stance[joints]) @ resting[:, :3, :3])
    offsets, normals = _rotate_vectors(into_bone, offsets), _rotate_vectors(into_bone, normals)
    return _BoneKeypoints([NAMES.index(name) for name in anchors], names, offsets, normals)


def _rotate_vectors(transforms: Array, vectors: Array) -> Array:
    return np.einsum("...ij,...j->...i", transforms[..., :3, :3], vectors)


def _read_head_vertices(outfit: Outfit, rig: Rig) -> Array:
    """The vertices that mostly follow the head: (n, 3) from its joint, in the stance."""
    armature, joint = outfit.armature, rig.body.roles.get("head")
    if joint is None:
        return np.zeros((0, 3))
    head = armature.data.bones[rig.bones.read_from[joint]]
    # On a control rig, the deforming bone need not hang from the head's.
    twins = [bone for bone in armature.data.bones if begins_at(head, bone.head_local)]
    in_head = {bone.name for twin in twins for bone in (twin, *twin.children_recursive)}
    found = [np.zeros((0, 3))]
    for mesh in outfit.meshes:
        groups = [group.index for group in mesh.vertex_groups if group.name in in_head]
        if groups and armature in list_skinning_armatures(mesh):
            every = 1 + len(mesh.data.vertices) // STUDIED_VERTICES
            weights = read_weights(mesh, every)
            points = read_points(mesh.data)[::every][weights[:, groups].sum(axis=1) > weights.sum(axis=1) / 2]
            found.append(matrices.apply(find_matrix_in_armature(mesh, armature), points))
    from_joint = _rotate_vectors(rig.place.matrix, np.concatenate(found) - head.head_local)
    return quat.rotate(rig.body.stance[joint], from_joint)


def _pose_keypoints(attached: _BoneKeypoints, double: Outfit, graph: bpy.types.Depsgraph) -> Keypoints:
    """A double's keypoints on one frame."""
    points, normals = np.full((len(NAMES), 3), np.nan), np.zeros((len(NAMES), 3))
    if _is_rendered(double, graph):
        shown = double.armature.evaluated_get(graph)
        posed = np.array(shown.matrix_world) @ playback.read_pose_matrices(shown, attached.bones)
        points[attached.keypoints] = matrices.apply(posed, attached.offsets)
        normals[attached.keypoints] = _rotate_vectors(posed, attached.normals)
    return Keypoints(points, normals)


def _is_rendered(double: Outfit, graph: bpy.types.Depsgraph) -> bool:
    """Whether a double's skin, or else its armature, is rendered. One that is always hidden was still asked for."""
    skins = [mesh for mesh in double.meshes if list_skinning_armatures(mesh)] or [double.armature]
    return any(not obj.evaluated_get(graph).hide_render or is_always_hidden(obj, "hide_render") for obj in skins)
