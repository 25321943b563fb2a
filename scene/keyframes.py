"""Turns the values of each frame into keys."""

from collections.abc import Iterator

import bpy
import numpy as np

from ..core.arrays import Array, norm
from ..core.finish.reduce import needed_keys
from .actions import Channel, bone_path
from .keys import Poses, rotation_values
from .rig import Rig

LEG_TOLERANCE = 2e-5  # metres: so little that a planted foot stays still
STILL = 1e-5  # a channel that varies less than this gets one key


def pose_channels(
    armature: bpy.types.Object, rig: Rig, poses: Poses, frames: Array, tolerance: float = 0, whole: bool = True
) -> Iterator[Channel]:
    """With `whole`, resting locations and scales get a key too, so that no earlier pose lingers in them."""
    skeleton = rig.bones.skeleton
    bearing = {joint for leg in rig.body.legs for end in skeleton.branch(leg.ankle) for joint in skeleton.lineage(end)}
    depth = max(len(skeleton.lineage(joint)) for joint in poses.joints if joint not in bearing) - len(
        skeleton.lineage(rig.body.top)
    )
    for n, (bone, joint) in enumerate(zip(poses.bones, poses.joints, strict=True)):
        share = (
            0 if not tolerance else LEG_TOLERANCE * rig.body.scale if joint in bearing else tolerance / max(depth, 1)
        )
        reach = (
            max(
                np.ptp(np.cumsum(norm(skeleton.offsets[skeleton.lineage(end)]))[len(skeleton.lineage(joint)) - 1 :])
                for end in skeleton.branch(joint)
            )
            if share
            else 0
        )
        name, values = rotation_values(poses.rotations[:, n], armature.pose.bones[bone].rotation_mode)
        # An error in a quaternion turns the bone by twice as much.
        yield from channels(bone_path(bone, name), bone, frames, values, share / (2 * (reach + 0.1 * rig.body.scale)))
        if whole or np.abs(poses.locations[:, n]).max() * rig.place.scale > 1e-4:
            yield from channels(
                bone_path(bone, "location"), bone, frames, poses.locations[:, n], share / rig.place.scale
            )
        if whole:
            yield from channels(bone_path(bone, "scale"), bone, frames[:1], np.ones((1, 3)), 0)


def channels(
    path: str, group: str, frames: Array, values: Array, tolerance: float = 0, still: float = STILL
) -> Iterator[Channel]:
    """One for each column of the (frames, n) `values`."""
    varies = np.ptp(values, axis=0) > still
    keys = needed_keys(values, tolerance) if tolerance and varies.any() else slice(None)
    for index, column in enumerate(values.T):
        chosen = keys if varies[index] else slice(1)
        yield Channel(path, index, group, frames[chosen], column[chosen])
