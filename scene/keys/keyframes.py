"""Turns the values of each frame into keys."""

from collections.abc import Iterator

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.keys.bezier import Spline
from ..rig.keys import BonePoses
from ..rig.rig import Rig
from .actions import Channel, bone_path
from .rotation_modes import from_quaternions, rotation_property
from .thinning import STILL, Curves


def pose_channels(
    armature: bpy.types.Object, rig: Rig, poses: BonePoses, frames: Array, whole: bool = True
) -> Iterator[Channel]:
    """The channels of these poses. With `whole`, resting locations and scales get a key, so no pose lingers."""
    for n, bone in enumerate(poses.bones):
        mode = armature.pose.bones[bone].rotation_mode
        values = from_quaternions(poses.rotations[:, n], mode)
        yield from channels(bone_path(bone, rotation_property(mode)), bone, frames, values)
        if whole or np.abs(poses.locations[:, n]).max() * rig.place.scale > 1e-4:
            yield from channels(bone_path(bone, "location"), bone, frames, poses.locations[:, n])
        if whole:
            yield from channels(bone_path(bone, "scale"), bone, frames[:1], np.ones((1, 3)))


def channels_of_curves(bone: str, mode: str, curves: Curves, frames: Array) -> Iterator[Channel]:
    yield from bezier_channels(bone_path(bone, rotation_property(mode)), bone, frames, curves.rotation)
    yield from bezier_channels(bone_path(bone, "location"), bone, frames, curves.location)
    yield from channels(bone_path(bone, "scale"), bone, frames[:1], np.ones((1, 3)))


def channels(path: str, group: str, frames: Array, values: Array, still: float = STILL) -> Iterator[Channel]:
    """One for each column of the (frames, n) `values`. Linear keys are what keeps a foot still between frames."""
    for index, column in enumerate(values.T):
        chosen = slice(None if np.ptp(column) > still else 1)
        yield Channel(path, index, group, frames[chosen], column[chosen])


def bezier_channels(path: str, group: str, frames: Array, spline: Spline) -> Iterator[Channel]:
    """A channel for each column of a spline, whose times are indices into `frames`."""
    for index, (values, slopes) in enumerate(zip(spline.values.T, spline.slopes.T, strict=True)):
        chosen = slice(None if np.ptp(values) or slopes.any() else 1)
        yield Channel(path, index, group, frames[spline.times[chosen]], values[chosen], slopes[chosen])
