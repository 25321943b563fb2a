"""Keys new motion between the kept frames of a copy of an action.

Whatever carries the body, be it the object or a root bone, goes on as the artist keyed it.
"""

import bpy
import numpy as np

from ...core.arrays import TINY, Array, runs
from ...core.motion import quat
from ...core.motion.skeleton import Motion
from ...core.work import Work
from .. import object_state
from ..edits import splice
from ..edits.splice import KeptKeys, Range
from ..rig import held_controls, keys
from ..rig.rig import Rig
from . import actions, keyframes, proof
from .actions import Channel, Key
from .keying import Keying, WrittenKeys, plan_handover
from .layers import RECORD

REMEASURED = ("report", "track", "locked")  # entries of a take's record that a mended take has anew


def kept_keys(action: bpy.types.Action, frames: Array, kept: Array) -> KeptKeys:
    return KeptKeys(action, tuple(Range(int(frames[first]), int(frames[last - 1])) for first, last in runs(kept)))


def write_keys(keying: Keying, name: str, made: list[bpy.types.ID]) -> Work[WrittenKeys]:
    """A mended copy of the kept action, added to `made`, and how to put it in play. Raises unless it would play."""
    armature, rig, kept, played = keying.armature, keying.rig, keying.kept, keying.mends
    assert kept and played is not None
    new = np.flatnonzero(keying.is_new)
    span = slice(new[0] - 1, new[-1] + 2)
    channels = _solve_channels(keying, kept.action, played[span], span)
    made.append(action := actions.copy_for(kept.action, armature))
    action.name, action.use_fake_user = name, False
    yield from splice.write_around(action, channels, kept, armature)
    frames, planned = keying.frames, plan_handover(keying, action, made)
    rows, slack = proof.choose_rows(armature, rig, new), _measure_shear(keying, kept.action)
    proof.check_plays(armature, rig, planned, frames[rows], keying.result.motion[rows], slack, in_place=False)
    return WrittenKeys(planned, rig.body.hips(keying.result.motion.positions), [], _inherit_record(kept.action, frames))


def _solve_channels(keying: Keying, old: bpy.types.Action, played: Motion, span: slice) -> list[Channel]:
    armature, rig, frames = keying.armature, keying.rig, keying.frames[span]
    wanted = rig.body.to_rest(keying.result.motion[span])
    positions, rotations = wanted.positions.copy(), wanted.rotations
    above = rig.body.skeleton.chain_to(rig.body.top)[:-1]
    positions[:, above], rotations[:, above] = played.positions[:, above], played.rotations[:, above]
    if above:  # the locations under a scaled root bone are scaled with it
        root = played.positions[:, above[-1], None]
        size = np.prod([_read_scales(keying, old, joint)[span].mean(axis=1) for joint in above], axis=0)
        positions = root + (positions - root) / np.maximum(size, TINY)[:, None, None]
    motion = _read_object_motion(armature, rig, frames).compensate(Motion(positions, rotations), rig.place.origin)
    poses = keys.solve_poses(armature, rig, motion, keying.driven)
    remade = keying.driven.copy()
    if remade[rig.body.top] and armature.data.bones[rig.body.skeleton.names[rig.body.top]].use_connect:
        remade[above] = True  # such hips cannot move by themselves
    own = {bone for bone, joint in zip(poses.bones, poses.joints, strict=True) if remade[joint]}
    slides = {actions.bone_path(bone, "location") for n, bone in enumerate(poses.bones) if poses.locations[:, n].any()}
    solved = list(keyframes.pose_channels(armature, rig, poses, frames))
    channels = [
        channel
        for channel in solved
        if channel.group in own and (".rotation_" in channel.path or channel.path in slides)
    ]
    channels += _ease_channels(keying, old, own, {channel.key for channel in channels}, span)
    if remade[rig.body.top]:  # the solved controls do the whole pose, so any others that were posed must rest
        keyed = set(actions.index_curves(old, armature))
        held = held_controls.make_held_channels(armature, rig, keying.driven, solved, frames[:1], keyed)
        channels += [channel for channel in held if channel.key in keyed and object_state.is_pose(channel.path)]
    return [channel.add_keys_on(frames[[0, -1]]) for channel in channels]


def _ease_channels(
    keying: Keying, old: bpy.types.Action, bones: set[str], solved: set[Key], span: slice
) -> list[Channel]:
    """The locations and scales that the artist keyed on these bones, going evenly from each kept frame to the next."""
    paths = {actions.bone_path(bone, name): bone for bone in bones for name in ("location", "scale")}
    frames = keying.frames[span][~keying.is_new[span]]
    return [
        Channel(*key, paths[key[0]], frames, actions.sample(curve, frames * 1.0))
        for key, curve in actions.index_heard(old, keying.armature).items()
        if key[0] in paths and key not in solved
    ]


def _read_scales(keying: Keying, old: bpy.types.Action, joint: int) -> Array:
    """(frames, 3): a bone's scales, as the artist keyed them."""
    scale = actions.transform_keys(keying.rig.body.skeleton.names[joint], "scale")
    return actions.sample_channels(actions.index_heard(old, keying.armature), scale, keying.frames * 1.0)


def _measure_shear(keying: Keying, old: bpy.types.Action) -> float:
    """The metres by which squashed and stretched bones may skew the limbs that turn under them."""
    body = keying.rig.body
    joints = {above for joint in body.landmarks for above in body.skeleton.chain_to(joint)[:-1]}
    return body.leg_length * float(sum(np.ptp(_read_scales(keying, old, joint), axis=1).max() for joint in joints))


def _read_object_motion(armature: bpy.types.Object, rig: Rig, frames: Array) -> keys.ObjectMotion:
    if not object_state.may_move(armature):
        return keys.ObjectMotion(quat.identity(len(frames)), np.tile(rig.place.origin, (len(frames), 1)))
    (worlds,) = object_state.sample_world_matrices([armature], frames)
    turns = quat.from_matrix(worlds[:, :3, :3] @ np.linalg.inv(rig.place.matrix[:3, :3]))
    return keys.ObjectMotion(turns, worlds[:, :3, 3])


def _inherit_record(old: bpy.types.Action, frames: Array) -> dict[str, str | bytes]:
    """The entries of its record that a mended take keeps. What was made counts as a hand edit of it."""
    record = old.get(RECORD)
    if record is None or (record["frame_start"], len(record["distance"])) != (frames[0], len(frames)):
        return {}
    return {name: value for name, value in record.to_dict().items() if name not in REMEASURED}
