"""Reads a character's skinned meshes as vertices weighted to its joints."""

import zlib

import bpy
import numpy as np

from ...core.arrays import Array, norm
from ...core.body.skin import Vertices
from ...core.motion import matrices
from ..meshes import read_array, read_points, read_weights
from .bones import RigBones

MOST_VERTICES = 10_000  # of a denser character, an even sample is read
SAME_PLACE = 1e-4  # of the skeleton's size


def hash_vertices(mesh: bpy.types.Object) -> int:
    """A number that changes when the mesh is reshaped."""
    return zlib.crc32(read_points(mesh.data).tobytes())


def read_vertices(
    armature: bpy.types.Object, bones: RigBones, meshes: list[tuple[bpy.types.Object, Array]]
) -> Vertices | None:
    """The weighted vertices in the world at rest, or None. Each mesh comes with its matrix in the armature's space."""
    joints = _map_bones_to_joints(armature, bones)
    every = 1 + sum(len(mesh.data.vertices) for mesh, _ in meshes) // MOST_VERTICES
    points, weights = [np.zeros((0, 3))], [np.zeros((0, len(bones.skeleton)), "f4")]
    for mesh, matrix in meshes:
        own, by_group = _sample_weights(mesh, every)
        groups = mesh.vertex_groups.keys()
        halves = [(own, groups)]
        if any(each.type == "MIRROR" and each.use_axis[0] for each in mesh.modifiers):
            halves.append((own * [-1, 1, 1], [bpy.utils.flip_name(name) for name in groups]))
        for half, names in halves:
            points.append(matrices.apply(bones.place.matrix @ matrix, half))
            weights.append(np.zeros((len(half), len(bones.skeleton)), "f4"))
            for column, name in zip(by_group.T, names, strict=True):
                if name in joints:
                    weights[-1][:, joints[name]] += column
    found = Vertices(np.concatenate(points), np.concatenate(weights))
    found = found.pick(found.weights.any(axis=1))
    return Vertices(found.points, found.weights / found.weights.sum(axis=1)[:, None]) if len(found.points) else None


def _sample_weights(mesh: bpy.types.Object, every: int) -> tuple[Array, Array]:
    """Points of the mesh, and their weights in each vertex group."""
    points, weights = read_points(mesh.data)[::every], read_weights(mesh, every)
    if every > 1:
        return points, weights
    # On a coarse mesh, one long edge may be all that there is between two bones' vertices.
    edges = read_array(mesh.data.edges, "vertices", "i4", 2)
    leaders = weights.argmax(axis=1)[edges]
    bridges = edges[leaders[:, 0] != leaders[:, 1]]
    return np.r_[points, points[bridges].mean(axis=1)], np.r_[weights, weights[bridges].mean(axis=1)]


def _map_bones_to_joints(armature: bpy.types.Object, bones: RigBones) -> dict[str, int]:
    """The joint that each deforming bone goes with: its own, one that it begins on, or else its parent's."""
    rest = bones.skeleton.rest
    known = {name.replace("ORG-", "DEF-"): joint for joint, name in enumerate(bones.read_from)}
    known |= {control.bone: control.joint for control in bones.controls}
    near = SAME_PLACE * np.ptp(rest, axis=0).max()
    joints: dict[str, int | None] = {}
    for bone in armature.data.bones:  # parents come first
        under = np.flatnonzero(norm(rest - bones.place.to_world(np.array(bone.head_local))) < near)
        inherited = joints[bone.parent.name] if bone.parent else None
        joints[bone.name] = known.get(bone.name, int(under[-1]) if len(under) else inherited)
    return {name: joint for name, joint in joints.items() if joint is not None and armature.data.bones[name].use_deform}
