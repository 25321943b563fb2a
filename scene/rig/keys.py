"""Turns motion into the poses of the bones that make a rig perform it."""

from dataclasses import dataclass
from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array, Z, smooth, to_xy, to_xyz
from ...core.body import stance
from ...core.clips.frames import ROOT_SMOOTHING
from ...core.errors import StridepathError, public_class
from ...core.motion import quat
from ...core.motion.skeleton import Motion
from ...core.request.options import Holds, choice, is_number, is_switch, option
from ..keys.rotation_modes import from_quaternions, rotation_property
from . import rigify
from .bones import read_rest
from .controls import ControlBone
from .rig import Rig, aims_itself

TRAVEL_ITEMS = (
    ("auto", "Automatic", "On the root bone of a game rig that has one, otherwise on the hips"),
    ("hips", "Hips", "The hips carry the travel, and the root stays put"),
    ("root", "Root Bone", "The top bone carries the travel, as game engines expect of root motion"),
    ("object", "Object", "The armature object itself moves"),
    ("none", "In Place", "The character walks on the spot"),
)
TRAVELS = tuple(name for name, _, _ in TRAVEL_ITEMS)
MOST_TOLERANCE = 0.5  # metres


@public_class
@dataclass(frozen=True)
class Output:
    """How a take is keyed.

    travel:    "hips", "root" (the top bone), "object", or "none" for a take in place. "auto" uses the root
               bone if there is one, but the hips of a two-legged Rigify rig.
    tolerance: metres that a joint above the legs may stray for the sake of fewer keys; 0 keys every frame.
    markers:   mark each foot's landings and lifts in the action.
    nla:       push the action down onto a new NLA track.
    """

    travel: str = choice(
        "auto", TRAVELS, "Travel", "What carries the character across the floor", sidebar={"items": TRAVEL_ITEMS}
    )
    tolerance: float = option(
        0.0,
        Holds.METRES,
        "Fewer Keys",
        "How far a joint may stray, for smooth curves. Feet stay planted. Zero keys every frame",
        0,
        MOST_TOLERANCE,
        help="metres that a joint may stray, for smooth curves with few keys",
        sidebar={"step": 0.1, "precision": 3},
    )
    markers: bool = option(
        False,
        Holds.SWITCH,
        "Footstep Markers",
        "Mark each landing and lift in the action",
        help="mark footsteps in the action",
    )
    nla: bool = option(
        False, Holds.SWITCH, "Push to NLA", "Put the take on a new NLA track", help="push the action to the NLA"
    )

    def __post_init__(self) -> None:
        if not isinstance(self.travel, str) or self.travel not in TRAVELS:
            raise StridepathError(f"Travel must be one of {', '.join(TRAVELS)}, not {self.travel!r}")
        if not (is_number(self.tolerance) and 0 <= self.tolerance <= MOST_TOLERANCE):
            raise StridepathError(f"A key tolerance of {self.tolerance!r} m is not between 0 and {MOST_TOLERANCE}")
        if not (is_switch(self.markers) and is_switch(self.nla)):
            raise StridepathError("`markers` and `nla` must each be True or False")

    def resolve_travel(self, rig: Rig, name: str) -> str:
        if self.travel == "root" and rig.root is None:
            raise StridepathError(f"{name!r} has no root bone above its hips. Put the travel on the hips or the object")
        if self.travel != "auto":
            return self.travel
        # A Rigify animal's tail may keep to the root's heading, so that has to turn with the body.
        is_rigify_biped = bool(rig.bones.roles) and not rig.body.legs[0].paw
        return "root" if rig.root is not None and not is_rigify_biped else "hips"


@dataclass(frozen=True, eq=False)
class BonePoses:
    """The values of some bones' own transform properties on each frame."""

    bones: list[str]
    joints: list[int]
    rotations: Array  # (frames, bones, 4)
    locations: Array  # (frames, bones, 3)

    @staticmethod
    def concatenate(parts: "list[BonePoses]") -> "BonePoses":
        rotations = quat.unroll(np.concatenate([part.rotations for part in parts]))
        return BonePoses(parts[0].bones, parts[0].joints, rotations, np.concatenate([part.locations for part in parts]))


class RootTransform(NamedTuple):
    """The turn about the world's vertical, and then the shift, that take the rest pose along under a motion."""

    turn: Array  # (frames,) radians
    shift: Array  # (frames, 3)


class ObjectMotion(NamedTuple):
    """How the armature's object is turned from the rig's placement on each frame, and where it is."""

    turns: Array  # (frames, 4)
    origins: Array  # (frames, 3)

    def compensate(self, motion: Motion, origin: Array) -> Motion:
        """What the bones must do at the placement's `origin`, so that on the moved object they do `motion`."""
        if (self.turns == quat.IDENTITY).all():  # the usual case, and much quicker
            return motion.translate(origin - self.origins)
        back = quat.inverse(self.turns)[:, None]
        positions = quat.rotate(back, motion.positions - self.origins[:, None]) + origin
        return Motion(positions, quat.multiply(back, motion.rotations))


def extract_root_motion(rig: Rig, motion: Motion, floor: Array, fps: float) -> RootTransform:
    body, sigma = rig.body, ROOT_SMOOTHING * fps
    headings = np.unwrap(stance.measure_headings(motion.positions, body.roles))
    turn = smooth(headings, sigma, keep_slope=True) - rig.heading
    under = smooth(to_xy(body.hips(motion.positions)), sigma, keep_slope=True)
    home = to_xy(body.hips(rig.bones.skeleton.rest))
    rise = smooth(floor, sigma, keep_slope=True) - rig.place.origin[2]
    return RootTransform(turn, to_xyz(under - home * np.exp(1j * turn), rise))


def place_root(
    rig: Rig, motion: Motion, travel: str, carried: RootTransform | None = None, moved: ObjectMotion | None = None
) -> Motion:
    """A motion measured from the stance, as the joints are to do it: from the rest pose, with the root placed."""
    rest, above = rig.bones.skeleton.rest, rig.body.skeleton.chain_to(rig.body.top)[:-1]
    motion = rig.body.to_rest(motion)
    motion = Motion(motion.positions.copy(), motion.rotations)
    on_root = travel == "root"
    if on_root and carried:
        spin = quat.about(Z, carried.turn)[:, None]
        motion.positions[:, above] = quat.rotate(spin, rest[above]) + carried.shift[:, None]
        motion.rotations[:, above] = spin
    if moved:
        motion = moved.compensate(motion, rig.place.origin)
    if not (on_root and carried):
        motion.positions[:, above] = rest[above]
        motion.rotations[:, above] = quat.IDENTITY
    return motion


def solve_poses(armature: bpy.types.Object, rig: Rig, motion: Motion, driven: Array | None = None) -> BonePoses:
    """The bones' poses for a world motion measured from rest. Only `driven` joints and those above them are posed."""
    skeleton, controls = rig.bones.skeleton, rig.bones.controls
    motion = _move_connected_parents(armature, rig, motion)
    chosen = list(range(len(controls)))
    if driven is not None:
        motion = _rest_outside_joints(rig, motion)
        chosen = _choose_controls(armature, rig, driven)
    names, joints = [control.bone for control in controls], [control.joint for control in controls]
    heads, rests, axes = read_rest(armature, rig.place, names)
    turns = motion.rotations[:, joints]
    pinned = np.array([control.pinned for control in controls])[:, None]
    places = motion.positions[:, joints] + quat.rotate(turns, np.where(pinned, 0, heads - skeleton.rest[joints]))

    weights = rig.carriers[chosen]
    main, free = weights.argmax(axis=1), weights.sum(axis=1) < 0.5
    parents = np.where(free[:, None], quat.IDENTITY, turns[:, main])
    homes = np.where(free[:, None], heads[chosen], places[:, main] + quat.rotate(parents, heads[chosen] - heads[main]))
    turns, places = turns[:, chosen], places[:, chosen]
    for column, n in enumerate(chosen):
        if not np.isin(weights[column], (0, 1)).all():
            pulling = np.flatnonzero(weights[column])
            pulls = quat.to_vector(quat.delta(parents[:, column, None], motion.rotations[:, np.take(joints, pulling)]))
            pull = (weights[column, pulling, None] * pulls).sum(axis=1)
            parents[:, column] = quat.multiply(quat.from_vector(pull), parents[:, column])
        if controls[n].aim is not None:
            turns[:, column] = _aim_limb(rig, motion, controls[n], turns[:, column])
            if aims_itself(armature.pose.bones[names[n]]):
                parents[:, column] = _aim_limb(rig, motion, controls[n], parents[:, column])
        if (paw := controls[n].heel_of) is not None:
            swing = _aim_limb(rig, motion, ControlBone("", paw.hip, aim=paw.ankle), motion.rotations[:, paw.hip])
            parents[:, column] = rigify.predict_heel_parent(skeleton, paw, motion, swing)

    bones, rest = [names[n] for n in chosen], rests[chosen]
    # Without Inherit Rotation, a bone's location still turns with its parent.
    inherits = np.array([armature.data.bones[name].use_inherit_rotation for name in bones])
    inherited = np.where(inherits[:, None], parents, quat.IDENTITY)
    rotations = quat.multiply(quat.inverse(quat.multiply(inherited, rest)), quat.multiply(turns, rest))
    axes = quat.multiply(parents, axes[chosen])
    locations = quat.rotate(quat.inverse(axes), places - homes) / rig.place.scale
    line = skeleton.chain_to(rig.body.top)
    slides = [controls[n].moves or joints[n] in line or (driven is None and controls[n].is_free) for n in chosen]
    return BonePoses(bones, [joints[n] for n in chosen], quat.unroll(rotations), locations * np.array(slides)[:, None])


def _choose_controls(armature: bpy.types.Object, rig: Rig, driven: Array) -> list[int]:
    """The controls of the driven joints and of those above them, and any others that these controls hang from."""
    skeleton, controls = rig.bones.skeleton, rig.bones.controls
    wanted = {above for joint in np.flatnonzero(driven) for above in skeleton.chain_to(joint)}
    moved = [armature.data.bones[control.bone] for control in controls if control.joint in wanted and control.moves]
    carriers = {parent.name for bone in moved for parent in bone.parent_recursive}
    return [n for n, control in enumerate(controls) if control.joint in wanted or control.bone in carriers]


def _rest_outside_joints(rig: Rig, motion: Motion) -> Motion:
    """The motion with joints that are neither in the body nor above it, such as Unreal's markers, following parents."""
    skeleton, top = rig.bones.skeleton, rig.body.top
    bystanders = sorted(set(range(len(skeleton))) - {*skeleton.chain_to(top), *skeleton.subtree(top)})
    if not bystanders:
        return motion
    positions, rotations = motion.positions.copy(), motion.rotations.copy()
    for joint in bystanders:
        parent = skeleton.parents[joint]
        if parent < 0:
            positions[:, joint], rotations[:, joint] = skeleton.rest[joint], quat.IDENTITY
        else:
            positions[:, joint] = positions[:, parent] + quat.rotate(rotations[:, parent], skeleton.offsets[joint])
            rotations[:, joint] = rotations[:, parent]
    return Motion(positions, rotations)


def _move_connected_parents(armature: bpy.types.Object, rig: Rig, motion: Motion) -> Motion:
    """The motion with what is above connected hips moved along, since a connected bone has no location of its own."""
    skeleton = rig.bones.skeleton
    for joint in reversed(skeleton.chain_to(rig.body.top)[1:]):
        if not armature.data.bones[skeleton.names[joint]].use_connect:
            break
        parent, positions = skeleton.parents[joint], motion.positions.copy()
        positions[:, parent] = positions[:, joint] - quat.rotate(motion.rotations[:, parent], skeleton.offsets[joint])
        motion = Motion(positions, motion.rotations)
    return motion


def _aim_limb(rig: Rig, motion: Motion, control: ControlBone, turn: Array) -> Array:
    """The rotation `turn`, and then the swing that lays the limb's resting line on its present one."""
    ends = [control.joint, control.aim]
    line = quat.rotate(turn, np.diff(rig.bones.skeleton.rest[ends], axis=0)[0])
    return quat.multiply(quat.swing(line, np.diff(motion.positions[:, ends], axis=1)[:, 0]), turn)


def apply_first_pose(armature: bpy.types.Object, poses: BonePoses) -> None:
    """Poses the bones as the first frame has them, without keys."""
    for n, name in enumerate(poses.bones):
        bone = armature.pose.bones[name]
        (values,) = from_quaternions(poses.rotations[:1, n], bone.rotation_mode)
        setattr(bone, rotation_property(bone.rotation_mode), values)
        bone.location = poses.locations[0, n]
