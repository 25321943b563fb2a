"""Which fingers and eyes a take keys. The clips may have none, and the artist may have posed them."""

import json

import bpy
import numpy as np

from ..core.arrays import Array
from ..core.body.eyes import eyes_of
from ..core.body.hands import UNMOVED, hands_of
from ..core.finish.result import Result
from ..core.motion import quat
from ..core.motion.skeleton import Motion
from ..core.request.acting import Carry, HandPose, Reach
from ..core.request.poses import Pose
from . import actions, layers
from .rig import Rig

EVERY = 3  # frames, of a take that is searched for movement


def keyed_joints(armature: bpy.types.Object, rig: Rig, driven: Array, result: Result) -> Array:
    """`driven`, and the other joints that a cue moves, and relaxed fingers unless the artist has posed them."""
    body, keyed = rig.body, driven.copy()
    rotations, hands = result.motion.rotations[::EVERY], hands_of(body)
    for cue in result.cues:
        if isinstance(cue, HandPose | Reach | Carry):
            keyed[hands[cue.hand].joints] = True
        if isinstance(cue, Pose) and cue.key_pose:
            keyed |= cue.key_pose.posed & _is_bent(rig, cue.key_pose.motion)
    for joints in (eyes_of(body), *(hand.joints for hand in hands.values())):
        if keyed[joints].all():
            continue
        parents = [body.skeleton.parents[joint] for joint in joints]
        bends = quat.multiply(quat.inverse(rotations[:, parents]), rotations[:, joints])
        moves = quat.angle(bends[0], bends).max() > UNMOVED
        is_bent = quat.angle(quat.IDENTITY, bends[0]).max() > UNMOVED
        bones = [control.bone for control in rig.bones.controls if control.joint in joints]
        keyed[joints] |= moves or (is_bent and not _are_posed(armature, bones))
    return keyed


def _is_bent(rig: Rig, pose: Motion) -> Array:
    """For each joint, from its rest."""
    (rotations,) = rig.body.to_rest(pose).rotations
    return quat.angle(rotations[list(rig.body.skeleton.parents)], rotations) > UNMOVED


def _are_posed(armature: bpy.types.Object, bones: list[str]) -> bool:
    """By the artist: in an action of their own, in curves added to a take, or with no keys at all."""
    paths, unkeyed = {bone: actions.bone_path(bone, "rotation") for bone in bones}, set(bones)
    for layer in layers.playing(armature):
        ours = json.loads(layer.action[layers.RECORD].get("bones", "[]")) if layer.is_take else []
        for key, curve in layer.curves.items():
            for bone in (bone for bone, path in paths.items() if key[0].startswith(path)):
                unkeyed.discard(bone)
                rests = actions.is_constant(curve) and np.isclose(curve.evaluate(0), actions.rest_value(key), atol=0.01)
                if bone not in ours and not rests:
                    return True
    return any(armature.pose.bones[bone].matrix_basis.to_quaternion().angle > UNMOVED for bone in unkeyed)
