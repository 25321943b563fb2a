"""Revises how an imported actor stands, when more of its files show that better.

The armature's rest pose is the stance as the first import showed it, and the clips are keyed from there. Both stay as
they are: each bone only notes the turn from that stance to the better one.
"""

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.motion import quat

TURN = "stridepath_stance"


def revise(armature: bpy.types.Object, turns: dict[str, Array]) -> None:
    """Stores each bone's turn to the better stance, in the armature's space. With none, the rest pose is the stance."""
    for bone in armature.data.bones:
        bone.pop(TURN, None)
        if bone.name in turns:
            bone[TURN] = turns[bone.name].tolist()


def follow_applied(armature: bpy.types.Object, applied: Array) -> None:
    """Turns the stored revision along, after the object's rotation has been applied to its bones."""
    revised = (bone for bone in armature.data.bones if TURN in bone)
    revise(armature, {bone.name: conjugate_turns(applied, np.array(bone[TURN])) for bone in revised})


def conjugate_turns(space: Array, turns: Array) -> Array:
    """The same turns, of something that has itself been turned by `space`."""
    return quat.multiply(quat.multiply(space, turns), quat.inverse(space))


def read_revision(armature: bpy.types.Object, names: tuple[str, ...]) -> Array | None:
    """The (bones, 4) turns to the better stance, in the armature's own space. None if there are none."""
    bones = [armature.data.bones[name] for name in names]
    if not any(TURN in bone for bone in bones):
        return None
    lines = ([bone, *bone.parent_recursive] for bone in bones)  # one that was added since goes with its parent
    return np.array([next((each[TURN][:] for each in line if TURN in each), quat.IDENTITY) for line in lines])
