"""Reads the key pose of a Pose cue, and keeps a character's present pose in an action for one."""

from dataclasses import replace

import bpy
import numpy as np

from ...core.arrays import norm
from ...core.body import ik
from ...core.body.body import Body
from ...core.body.parts import PIECES, assign_pieces, list_finger_joints
from ...core.body.retarget import make_retargeter
from ...core.errors import StridepathError
from ...core.generate.inbetween import estimate_floor
from ...core.motion import quat
from ...core.motion.skeleton import Motion
from ...core.request.poses import KeyPose, Pose
from ...core.work import run
from ..keys import actions, layers
from ..keys.rotation_modes import rotation_property
from ..library import building, playback
from ..rig.rig import Rig, read_switches
from ..scratch import exists, scene_fps
from ..store import stored

AROUND = 0.7  # seconds on either side of a frame of a clip or a take, that show where its floor is
STRETCHED = 1e-4  # metres, for a body of adult size
UNPOSED = np.radians(1)
LOWER_BODY = [PIECES.index(piece) for piece in ("hips", "leg.L", "leg.R")]


def find_action(cue: Pose) -> bpy.types.Action:
    """A Pose cue's action. A name is a clip's, or else an action's."""
    action = cue.action
    if isinstance(action, str):
        clips = (clip for entry in stored.libraries_in_scene().values() for clip in entry.clips)
        action = next((clip.action for clip in clips if clip.name == action), None) or bpy.data.actions.get(action)
        if action is None:
            raise StridepathError(f"The {cue} needs {cue.action!r}, but no action or clip has that name")
    if action is None:
        raise StridepathError(f"The {cue} has no action. Choose one, or press Use Present Pose")
    if not isinstance(action, bpy.types.Action):
        raise StridepathError(f"The {cue} has {action!r} for `action`, which must be an action or the name of one")
    if not exists(action):
        raise StridepathError(f"The action of the {cue} has been deleted. Choose another")
    return action


def read(cue: Pose, character: bpy.types.Object, frame: int) -> Pose:
    """The cue with its key pose, on the character as a take that starts on this frame finds it."""
    action = find_action(cue)
    libraries = [armature for armature in stored.libraries_in_scene() if stored.is_clip_of(armature, action)]
    owner = _find_owner(cue, action, character, libraries)
    rig = run(building.load_rig(owner, frame))
    _check_frame(cue, action, owner)
    if libraries or layers.RECORD in action:
        key_pose = _read_from_motion(cue, action, owner, rig)
    else:
        key_pose = _read_from_keys(cue, action, owner, rig)
    if owner != character:
        key_pose = _retarget_key_pose(key_pose, rig, character, frame)
    return replace(cue, key_pose=key_pose)


def _find_owner(
    cue: Pose, action: bpy.types.Action, character: bpy.types.Object, libraries: list[bpy.types.Object]
) -> bpy.types.Object:
    """The armature that an action was keyed for. Another's bones may have the same names, but another rest pose."""
    armatures = [obj for obj in bpy.context.scene.objects if obj.type == "ARMATURE"]
    players = [armature for armature in armatures if action in layers.playing_actions(armature)]
    known = sorted(libraries or players, key=lambda armature: armature != character)
    for armature in (*known, character, *stored.libraries_in_scene()):
        if playback.animates(action, armature):
            return armature
    raise StridepathError(
        f"The action {action.name!r} of the {cue} poses no bone of {character.name!r}. "
        "Key the pose on that character, or choose a clip"
    )


def _read_from_motion(cue: Pose, action: bpy.types.Action, owner: bpy.types.Object, rig: Rig) -> KeyPose:
    """The key pose on a frame of a clip or a take."""
    body, reach = rig.body, round(AROUND * scene_fps())
    frames = cue.action_frame + np.arange(-reach, reach + 1.0)
    first, last = actions.frame_range(action, owner)
    frames = frames[(frames >= min(first, cue.action_frame)) & (frames <= max(last, cue.action_frame))]
    motion, row = run(playback.play(owner, rig.bones, action, frames)), int(np.abs(frames - cue.action_frame).argmin())
    floor = estimate_floor(body, body.from_rest(motion), np.ones(len(frames), bool), scene_fps())[row]
    return _make_key_pose(action, owner, rig, motion[row : row + 1], float(floor))


def _read_from_keys(cue: Pose, action: bpy.types.Action, owner: bpy.types.Object, rig: Rig) -> KeyPose:
    """The key pose of a posed action. Its floor goes with the object or root bone, so a body may leave it."""
    body, pose = rig.body, run(playback.play(owner, rig.bones, action, np.array([float(cue.action_frame)])))
    floor = body.soles(body.from_rest(rig.bones.skeleton.still()))[..., 2].min()
    carriers = body.skeleton.chain_to(body.top)[:-1]
    if carriers:
        floor += pose.positions[0, carriers[0], 2] - rig.bones.skeleton.rest[carriers[0], 2]
    return _make_key_pose(action, owner, rig, pose, float(floor))


def _check_frame(cue: Pose, action: bpy.types.Action, owner: bpy.types.Object) -> None:
    """Refuses a frame outside the action, unless that holds one pose, which it then has on every frame."""
    first, last = actions.frame_range(action, owner)
    is_outside = not np.floor(first) <= cue.action_frame <= np.ceil(last)
    if is_outside and not all(map(actions.is_constant, actions.curves(action, owner))):
        raise StridepathError(
            f"The {cue} is on frame {cue.action_frame:g} of {action.name!r}, which runs from {first:g} to {last:g}"
        )


def _make_key_pose(action: bpy.types.Action, owner: bpy.types.Object, rig: Rig, pose: Motion, floor: float) -> KeyPose:
    """The key pose, in which a limb, spine, head or hand's fingers count as posed if any bone is keyed or bent."""
    body, skeleton = rig.body, rig.body.skeleton
    paths = [curve.data_path for curve in actions.curves(action, owner) if not curve.mute]
    keyed = {path[: path.rindex("]") + 1] for path in paths if path.startswith("pose.bones[")}
    touched = quat.angle(pose.rotations[0, list(skeleton.parents)], pose.rotations[0]) > UNPOSED
    touched[skeleton.chain_to(body.top)] = False  # turning the whole body is no pose
    for control in rig.bones.controls:
        touched[control.joint] |= actions.bone_path(control.bone, "").rstrip(".") in keyed
    pieces = assign_pieces(body)
    lower = np.isin(pieces, LOWER_BODY)
    pieces[list_finger_joints(body)] += len(PIECES)
    own = np.isin(np.arange(len(skeleton)), skeleton.subtree(body.top))
    posed = own & np.isin(pieces, pieces[touched & own])
    if (posed & lower).any():
        posed |= own & (lower | (pieces == PIECES.index("spine")))
    if not posed.any():
        raise StridepathError(f"The action {action.name!r} poses no part of the body of {owner.name!r}. Choose another")
    return KeyPose(_remove_stretch(body, body.from_rest(pose)), posed, floor)


def _remove_stretch(body: Body, pose: Motion) -> Motion:
    """The pose without the stretch of an IK rig, with its limbs bent to keep the hands and feet in their places."""
    rigid = body.pose(pose.rotations, body.hips(pose.positions))
    is_off = norm(pose.positions - rigid.positions)[0] > STRETCHED * body.scale
    feet = [foot if is_off[leg.ankle] else None for leg, foot in zip(body.legs, ik.find_feet(body, pose), strict=True)]
    rotations = ik.solve_legs(body, rigid, feet).rotations
    for arm in map(body.arm, "LR" if body.has_arms and not body.legs[0].paw else ""):
        if is_off[arm.end]:
            ik.bend_limb(body.skeleton, arm, rigid, pose.positions[:, arm.end], 0.0, rotations)
    return body.pose(rotations, body.hips(pose.positions))


def _retarget_key_pose(key_pose: KeyPose, source: Rig, character: bpy.types.Object, frame: int) -> KeyPose:
    body = run(building.load_rig(character, frame)).body
    retargeter = make_retargeter(source.body, body, stored.arm_space(character))
    posed = key_pose.posed[retargeter.first] & np.isin(np.arange(len(body.skeleton)), body.skeleton.subtree(body.top))
    posed[list_finger_joints(body)] &= retargeter.driven[list_finger_joints(body)]
    return KeyPose(retargeter(key_pose.motion.translate(np.array([0, 0, -key_pose.floor]))), posed, 0.0)


def capture_present_pose(armature: bpy.types.Object) -> bpy.types.Action:
    """A new action with every bone as it is now, keyed or not, on frame 1. The armature is left alone."""
    values: dict[actions.Key, float] = {}
    for bone in armature.pose.bones:
        for name in ("location", rotation_property(bone.rotation_mode), "scale"):
            values.update(zip(actions.transform_keys(bone.name, name), getattr(bone, name), strict=True))
    channels = [
        actions.Channel(path, index, actions.parse_bone_name(path), np.ones(1), np.array([value]))
        for (path, index), value in (values | read_switches(armature)).items()
    ]
    action = actions.new_action(f"{armature.name} pose", armature)
    run(actions.write(action, channels))
    action.use_fake_user = True  # or it would be lost once its cue has another
    return action
