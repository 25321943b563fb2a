"""Which fingers and eyes a take keys. The clips may have none, and the artist may have posed them."""

from collections.abc import Sequence
from functools import partial

import bpy
import numpy as np

from ...core.arrays import Array, sliding_windows
from ...core.body.hands import UNMOVED, find_hands
from ...core.body.parts import find_eyes
from ...core.motion import quat
from ...core.motion.skeleton import Motion
from ...core.pose.performance import EASE_SECONDS
from ...core.pose.result import Result
from ...core.request.acting import Carry, HandCue, HandPose
from ...core.request.poses import Pose
from ...core.work import Work
from .. import object_state
from ..edits.splice import KeptKeys
from ..keys import actions, layers
from ..keys.actions import Channel, Key
from ..keys.thinning import STILL
from ..scratch import scene_fps
from .rig import Rig

EVERY = 3  # frames, of a take that is searched for movement


def choose_keyed_joints(
    armature: bpy.types.Object,
    rig: Rig,
    driven: Array,
    result: Result,
    kept: KeptKeys | None = None,
    frame_start: int = 0,
) -> Array:
    """Per joint, whether to key it: the `driven`, those that a cue moves, and relaxed fingers unless they are posed."""
    body, keyed = rig.body, driven.copy()
    hands, frames = find_hands(body), frame_start + np.arange(len(result.motion), dtype=np.int64)
    # Kept frames are read with unkeyed bones at rest, and new ones ease out of that, which is no movement to key.
    easing = int(EASE_SECONDS * scene_fps())
    is_free = ~sliding_windows(kept.holds(frames), easing).any(axis=-1) if kept else slice(None)
    ours = layers.list_take_bones(kept.action) if kept else []
    for cue in result.cues:
        if isinstance(cue, HandPose | HandCue | Carry):
            for side in cue.sides(body) if isinstance(cue, Carry) else cue.hand:
                keyed[hands[side].joints] = True
        if isinstance(cue, Pose) and cue.key_pose:
            keyed |= cue.key_pose.posed & _is_bent(rig, cue.key_pose.motion)
    for joints in (find_eyes(body), *(hand.joints for hand in hands.values())):
        if keyed[joints].all():
            continue
        bones = [control.bone for control in rig.bones.controls if control.joint in joints]
        rows = slice(None) if any(bone in ours for bone in bones) else is_free
        rotations = result.motion.rotations[rows][::EVERY]
        if not len(rotations):
            continue
        parents = [body.skeleton.parents[joint] for joint in joints]
        bends = quat.multiply(quat.inverse(rotations[:, parents]), rotations[:, joints])
        moves = quat.angle(bends[0], bends).max() > UNMOVED
        is_bent = quat.angle(quat.IDENTITY, bends[0]).max() > UNMOVED
        keyed[joints] |= moves or (is_bent and not _are_posed(armature, bones))
    return keyed


def read_underlying_pose(
    armature: bpy.types.Object, rig: Rig, kept: KeptKeys, bones: Sequence[str], channels: Sequence[Channel]
) -> Work[list[Channel]]:
    """The artist's pose on the kept frames, for those new `channels` of `bones` that the kept action has left to it."""
    if kept.action not in layers.playing_actions(armature):
        return []
    if layers.RECORD not in kept.action:
        fingers = [j for hand in find_hands(rig.body).values() for j in rig.body.skeleton.subtree(hand.wrist)[1:]]
        joints = find_eyes(rig.body) + fingers
        bones = [control.bone for control in rig.bones.controls if control.joint in joints]
    old = actions.index_curves(kept.action, armature)
    paths = tuple(actions.bone_path(bone, "") for bone in bones)
    absent = [channel for channel in channels if channel.key not in old and channel.path.startswith(paths)]
    frames = np.concatenate([np.arange(first, last + 1, dtype=np.int64) for first, last, _ in kept.ranges])
    played = yield from _sample_channels(armature, {channel.key for channel in absent}, frames)
    return [
        channel._replace(frames=frames, values=played[channel.key], slopes=None)
        for channel in absent
        if np.abs(played[channel.key] - actions.rest_value(channel.key)).max() > STILL
    ]


def _sample_channels(armature: bpy.types.Object, keys: set[Key], frames: Array) -> Work[dict[Key, Array]]:
    """The values of these channels on each frame, whether they are keyed or only set."""
    played = {key: np.full(len(frames), value) for key, value in object_state.read_values(armature, keys).items()}
    animated = keys & layers.list_channels(layers.playing(armature))
    if animated:
        read = partial(object_state.read_values, keys=animated)
        rows = yield from object_state.follow_object(armature, "character", frames, read)
        played |= {key: np.array([row[key] for row in rows]) for key in rows[0]}
    return played


def _is_bent(rig: Rig, pose: Motion) -> Array:
    """Per joint: whether the pose bends it from its rest."""
    (rotations,) = rig.body.to_rest(pose).rotations
    return quat.angle(rotations[list(rig.body.skeleton.parents)], rotations) > UNMOVED


def _are_posed(armature: bpy.types.Object, bones: list[str]) -> bool:
    """Whether the artist has posed any of the bones: in an own action, in curves added to a take, or with no keys."""
    paths, unkeyed = {bone: actions.bone_path(bone, "rotation") for bone in bones}, set(bones)
    for layer in layers.playing(armature):
        ours = layers.list_take_bones(layer.action)
        for key, curve in layer.curves.items():
            for bone in (bone for bone, path in paths.items() if key[0].startswith(path)):
                unkeyed.discard(bone)
                rests = actions.is_constant(curve) and np.isclose(curve.evaluate(0), actions.rest_value(key), atol=0.01)
                if bone not in ours and not rests:
                    return True
    return any(armature.pose.bones[bone].matrix_basis.to_quaternion().angle > UNMOVED for bone in unkeyed)
