"""An artist's armature understood as a body. Nothing here changes it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

import bpy
import numpy as np

from ...core.arrays import Array, X, Z, dot, to_xy
from ...core.body import stance as stances
from ...core.body.anatomy import Roles, find_roles, joint_pair
from ...core.body.body import Body, make_body
from ...core.bulk import batches
from ...core.motion import quat
from ...core.motion.skeleton import Skeleton
from ...core.work import Progress, Work
from .. import object_state
from ..keys.actions import Key
from ..library import cache, playback, stance_revision
from . import skin
from .bones import RigBones, RigPlacement, is_plain, read_bones
from .controls import ControlBone, find_holder
from .outfit import list_skinning_armatures
from .rig_settings import describe_rig

MANNEQUIN = "stridepath_mannequin"  # marks our own mesh, which is made from the body and so says nothing of it
NUDGES_PER_SLICE = 5
NUDGE = 0.01  # radians


@dataclass(frozen=True, eq=False)
class Rig:
    bones: RigBones
    body: Body
    place: RigPlacement
    carriers: Array  # (controls, controls): how much of each control's turn each control's parent follows
    shape: str  # the same wherever the object stands on the floor

    @property
    def heading(self) -> float:
        """The way that the rest pose faces. One that is caught in mid-move only tells which of the object's axes."""
        body = self.body
        to_rest = quat.inverse(body.stance[body.pelvis])
        facing = quat.rotate(to_rest, X) * [1, 1, 0]
        is_upright = quat.rotate(to_rest, Z)[2] > stances.UPRIGHT
        if not (body.legs[0].paw or (is_upright and stances.rests_on_two_legs(self.bones.skeleton, body.roles))):
            axes = quat.rotate(self.place.rotation, np.r_[np.eye(3), -np.eye(3)])
            facing = axes[dot(axes, facing).argmax()]
        return float(np.angle(to_xy(facing)))

    @property
    def root(self) -> int | None:
        """The top joint, if it is above the body and so free to carry travel."""
        top = self.body.skeleton.chain_to(self.body.top)[0]
        return None if top == self.body.top else top


def read_rig(
    armature: bpy.types.Object,
    bone_map: Mapping[str, str],
    example: bpy.types.Action | None = None,
    frame: int | None = None,
) -> Work[Rig]:
    """The rig as a take that starts on `frame` finds it. `example` shows how it stands, if its rest pose does not."""
    bones = read_bones(armature, tuple(bone_map.values()), frame)
    skeleton, place, meshes = bones.skeleton, bones.place, find_skinned_meshes(armature)
    switches = read_switches(armature)
    switches |= {key: value for key, value in bones.moment.values.items() if key[0].startswith("pose.")}
    leaning = np.round([*quat.rotate(quat.inverse(place.rotation), Z), np.log(place.scale)], 4) + 0.0
    revised = stance_revision.read_revision(armature, skeleton.names)
    described = (
        skeleton.names,
        skeleton.parents,
        leaning.tobytes(),
        sorted(bone_map.items()),
        switches,
        describe_rig(armature),
        None if revised is None else revised.tobytes(),
    )
    shape = hashlib.sha256(repr((described, [len(mesh.data.vertices) for mesh in meshes])).encode()).hexdigest()
    moment = bones.moment.world.tobytes(), bones.moment.basis.tobytes(), repr(bones.moment.values)
    key = ("rig", shape, *moment, tuple(map(skin.hash_vertices, meshes)))
    if rig := cache.memory.get(key):
        return rig
    roles = find_roles(skeleton, skeleton.rest, bones.roles | dict(bone_map), repr(armature.name))
    motion = None
    if example and not _is_standing_at_rest(skeleton, roles):
        frames = np.linspace(example.frame_range[0], example.frame_range[1], 100)
        motion = yield from playback.play(armature, bones, example, frames)
        roles = find_roles(skeleton, motion.positions[50], bones.roles | dict(bone_map), repr(armature.name))
    stance = stances.find_stance(skeleton, roles, motion)
    pelvis = skeleton.common_ancestor(*joint_pair(roles, "thigh"))
    stands = dot(quat.rotate(stance[pelvis], Z), Z) > 0.999 and motion is None
    if revised is not None:
        turns = stance_revision.conjugate_turns(place.rotation, revised)
        stance, stands = quat.multiply(stances.find_stance(skeleton.with_rest_pose(turns), roles), turns), False
    vertices = skin.read_vertices(armature, bones, [(mesh, find_matrix_in_armature(mesh, armature)) for mesh in meshes])
    body = make_body(skeleton, roles, stance, place.origin[2] if stands else None, vertices)
    yield Progress(f"Studying {armature.name}", 0)
    carriers = cache.memory.get(("carriers", shape))
    if carriers is None:
        carriers = cache.memory.put(("carriers", shape), (yield from _measure_parent_weights(armature, bones)))
    rig = Rig(bones, body, place, carriers, shape)
    return rig if motion else cache.memory.put(key, rig)


def read_switches(armature: bpy.types.Object) -> dict[Key, float]:
    """The bones' own numeric properties, such as those between IK and FK."""
    return {
        (f'{bone.path_from_id()}["{bpy.utils.escape_identifier(name)}"]', 0): float(value)
        for bone in armature.pose.bones
        for name, value in bone.items()
        if isinstance(value, int | float)
    }


def _is_standing_at_rest(skeleton: Skeleton, roles: Roles) -> bool:
    """Whether the rest pose is a body, on two legs or with four feet on one floor."""
    feet = skeleton.rest[joint_pair(roles, "foot") + joint_pair(roles, "hand"), 2]
    level = np.ptp(feet) < 0.5 * (skeleton.rest[roles["thigh.L"], 2] - feet.min())
    if stances.rests_on_two_legs(skeleton, roles):
        return True
    return bool(level and stances.is_on_four_legs(skeleton, roles, skeleton.still()))


def find_deformed_meshes(armature: bpy.types.Object) -> list[bpy.types.Object]:
    meshes = (obj for obj in bpy.context.scene.objects if obj.type == "MESH")
    return [mesh for mesh in meshes if mesh.parent == armature or armature in list_skinning_armatures(mesh)]


def find_skinned_meshes(armature: bpy.types.Object) -> list[bpy.types.Object]:
    return [obj for obj in find_deformed_meshes(armature) if obj.vertex_groups and not obj.data.get(MANNEQUIN)]


def find_matrix_in_armature(mesh: bpy.types.Object, armature: bpy.types.Object) -> Array:
    """The mesh object's matrix in the space of the armature that it follows."""
    if mesh.parent == armature and mesh.parent_type in ("OBJECT", "ARMATURE"):
        return np.array(mesh.matrix_parent_inverse @ mesh.matrix_basis, np.float64)
    frame = bpy.context.scene.frame_start
    return np.linalg.inv(object_state.read_world_matrix(armature, frame)) @ object_state.read_world_matrix(mesh, frame)


def _measure_parent_weights(armature: bpy.types.Object, bones: RigBones) -> Work[Array]:
    """How much each control's parent follows each control: by hierarchy, or on a complex rig by nudging a copy."""
    controls = bones.controls
    names = [control.bone for control in controls]
    weights = np.zeros((len(names), len(names)))
    if is_plain(armature):
        for n, name in enumerate(names):
            if above := [bone.name for bone in armature.data.bones[name].parent_recursive if bone.name in names]:
                weights[n, names.index(above[0])] = 1
        return weights
    # What a constraint does to a bone shows only on that bone itself.
    is_held = [find_holder(armature.pose.bones[name]) is not None for name in names]
    parents = [
        control.bone if held else _find_carrier(armature.pose.bones[control.bone], control)
        for control, held in zip(controls, is_held, strict=True)
    ]
    followed = [n for n, parent in enumerate(parents) if parent]
    if not followed:
        return weights
    for batch in batches(len(names), NUDGES_PER_SLICE):
        weights[followed, batch] = _measure_nudge_responses(armature, bones, names[batch], list(filter(None, parents)))
        yield Progress(f"Studying {armature.name}", batch.start / len(names))
    weights = np.round(weights * 20) / 20 - np.diag(is_held)
    # A nudge also turns the controls under it, so take out what is followed only through them.
    inherits = np.array([armature.data.bones[name].use_inherit_rotation for name in names])
    turned = weights * inherits[:, None] + np.eye(len(names))
    return np.round(np.linalg.solve(turned.T, weights.T).T, 3)


def _measure_nudge_responses(
    armature: bpy.types.Object, bones: RigBones, nudged: list[str], watched: list[str]
) -> Array:
    """(watched, nudged): how much of each nudge each bone follows."""
    controls, columns = {control.bone for control in bones.controls}, []
    with playback.use_resting_copy(armature, bones.moment) as (copy, scene):
        object_state.place_copy(copy, bones.place.matrix)
        for bone in copy.pose.bones:  # the keys are to give the pose that IK and copying then merely confirm
            for constraint in bone.constraints:
                if constraint.type == "IK" or (bone.name in controls and constraint.type.startswith("COPY")):
                    constraint.enabled = False

        def read_rotations(names: list[str]) -> Array:
            shown = object_state.evaluate_at(copy, scene, scene.frame_start)
            return quat.from_matrix(playback.read_pose_matrices(shown, names)[:, :3, :3])

        rest = read_rotations(watched + nudged)
        for name, rotation in zip(nudged, rest[len(watched) :], strict=True):
            bone = copy.pose.bones[name]
            bone.rotation_mode, bone.rotation_euler = "XYZ", (NUDGE, 0, 0)
            turns = quat.to_vector(quat.delta(rest[: len(watched)], read_rotations(watched)))
            columns.append(dot(turns, quat.rotate(rotation, X)))
            bone.rotation_euler = (0, 0, 0)
    return np.stack(columns, axis=1) / NUDGE


def _find_carrier(bone: bpy.types.PoseBone, control: ControlBone) -> str | None:
    parent = bone.parent
    if parent and control.aim is not None and aims_itself(bone):
        parent = parent.parent
    return parent.name if parent else None


def aims_itself(bone: bpy.types.PoseBone) -> bool:
    return bool(bone.parent) and any(constraint.type == "DAMPED_TRACK" for constraint in bone.parent.constraints)
