"""Finds the bone that holds each prop. Its parent in Blender may be a control, an empty or a constraint's target."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ...core.motion import matrices, quat
from ...core.motion.bvh import MAX_NAME_BYTES
from ...core.motion.skeleton import Skeleton
from ..rig.outfit import list_skinning_armatures
from .recording import Recording

HELD_STILL = 1e-4  # metres and radians: a prop that strays less than this from a bone is fixed to it
BONE_LENGTH = 0.1  # of a leg's length, for the bone of a prop that moves by itself


class PropAttachment(NamedTuple):
    bone: str
    resting: Array  # (4, 4): from the prop's own space to that of the skeleton at rest, in metres


def attach_props(recording: Recording) -> tuple[Recording, dict[int, PropAttachment]]:
    """A grip for each of the outfit's meshes that is no skin. One that no bone holds still gets a bone of its own."""
    grips = {}
    for n, mesh in enumerate(recording.outfit.meshes):
        if recording.take.armature in list_skinning_armatures(mesh):
            continue
        names, placed = recording.rest.skeleton.names, recording.samples.meshes[:, n]
        held = matrices.inverse(recording.samples.bones) @ placed[:, None]
        strays = np.ptp(held, axis=0).max(axis=(1, 2))
        joint = int(strays.argmin())
        if mesh.parent_bone in names and strays[names.index(mesh.parent_bone)] < strays[joint] + HELD_STILL:
            joint = names.index(mesh.parent_bone)
        if strays[joint] < HELD_STILL:
            grips[n] = PropAttachment(names[joint], held[0, joint])
        else:
            largest = np.abs(np.linalg.det(held[:, joint])).argmax()  # it may be scaled to nothing at times
            resting = held[largest, joint]
            recording = _add_bone(recording, mesh.name, joint, resting, placed @ matrices.inverse(resting))
            grips[n] = PropAttachment(recording.rest.skeleton.names[-1], resting)
    return recording, grips


def _add_bone(recording: Recording, prop: str, parent: int, resting: Array, moves: Array) -> Recording:
    rest, old = recording.rest, recording.rest.skeleton
    name = f"prop{len(old)}_{prop}".encode()[:MAX_NAME_BYTES].decode(errors="ignore")
    axes = quat.to_matrix(matrices.decompose(resting).rotations)
    head = resting[:3, 3]
    skeleton = Skeleton(
        (*old.names, name),
        (*old.parents, parent),
        np.vstack([old.rest, head]),
        np.vstack([old.tips, head + BONE_LENGTH * rest.leg_length * axes[:, 1]]),
    )
    rest = replace(rest, skeleton=skeleton, z_axes=np.vstack([rest.z_axes, axes[:, 2]]))
    bones = np.concatenate([recording.samples.bones, moves[:, None]], axis=1)
    return replace(recording, rest=rest, samples=recording.samples._replace(bones=bones))
