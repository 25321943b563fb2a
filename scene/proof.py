"""Tries a rig's controls on a copy, since constraints of unknown kinds can overrule keys."""

import bpy
import numpy as np

from ..core.arrays import Y, norm
from ..core.body.anatomy import describe
from ..core.errors import StridepathError
from ..core.motion import quat
from . import cache, keys, playback
from .bones import is_plain
from .rig import Rig
from .scratch import scratch_scene

TOLERANCE = 0.03  # of a leg's length
ENDS = ("foot.L", "foot.R", "hand.L", "hand.R")


def check_obeys(armature: bpy.types.Object, rig: Rig) -> None:
    """Raises unless keying a crouch some way off puts the feet and hands where they should be."""
    if is_plain(armature) or cache.memory.get(("obeys", rig.shape)):
        return
    body = rig.body
    rotations = quat.identity(1, len(body.skeleton))
    for leg in body.legs:
        rotations[0, [leg.hip, leg.knee]] = quat.about(Y, np.array([-0.5, 0.4]))
    wanted = body.pose(quat.turned(rotations, 0.7), rig.place.origin + np.array([[1, 1, 0.8]]) * body.hip_height)
    joints, copy = [body.roles[role] for role in ENDS], playback.resting_copy(armature)
    with scratch_scene(copy) as scene:
        keys.show(copy, keys.solve_poses(armature, rig, keys.placed(rig, wanted, "hips")))
        shown = playback.world_matrices(copy, scene, [rig.bones.read_from[joint] for joint in joints])[:, :3, 3]
    errors = norm(shown - wanted.positions[0, joints]) / body.leg_length
    if errors.max() > TOLERANCE:
        raise StridepathError(
            f"Constraints or drivers of {armature.name!r} keep {describe(ENDS[errors.argmax()])} from following its "
            "keys. "
            "Switch the limb to FK and name its controls in the bone map, or mute them"
        )
    cache.memory.put(("obeys", rig.shape), True)
