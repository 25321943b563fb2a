"""What a character's mesh says of its bulk: the colliders that its arms must clear, and the undersides of its feet."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, norm
from ..motion import quat
from ..motion.skeleton import Skeleton
from . import names, skin
from .anatomy import ARM, LEG, SIDES, Roles, find_chest, has_arms, joint_pair
from .skin import ConvexCollider, Skin, Vertices

SHARED = 0.25  # of a vertex's weight: with so much it is in a joint's solid, so that neighbours overlap
SOLE_BLENDS = 4  # steps of weight between foot and toe, since each bends differently
FEWEST_VERTICES = 4
LONGEST_HAND = 1.2  # times the forearm; what is further from the wrist is something that it holds
FOREARM_POINTS = 2  # on its bone, with which a hand's skin begins
HAND_SPACING = 0.1  # times the forearm, between the points that are kept of it
TIP_UNDER_SOLE = 0.1  # of the ankle's height: a bone's tip that is lower still was invented by an importer
LONGEST_TOE = 0.35  # of a leg's length
_NOT_BODY = "hair|tail|wing|cape|cloak|scarf|ribbon|weapon|sword|shield"


@dataclass(frozen=True, eq=False)
class BodyColliders:
    solids: tuple[ConvexCollider, ...]  # of the trunk, the head and the legs
    hands: dict[str, Skin]  # by side


def make_colliders(skeleton: Skeleton, roles: Roles, stance: Array, vertices: Vertices) -> BodyColliders | None:
    """The colliders of a skinned body, or None if it has no arms. `skeleton` is in its own rest pose."""
    if not has_arms(roles):
        return None
    solids = []
    for joint, members in _group_joints(skeleton, roles).items():
        points = vertices.points[vertices.sum_weights(members) >= SHARED]
        if len(points) >= FEWEST_VERTICES:
            solids.append(ConvexCollider.around(joint, quat.rotate(stance[joint], points - skeleton.rest[joint])))
    return BodyColliders(
        tuple(solids), {side: _make_hand_skin(skeleton, roles, stance, vertices, side) for side in SIDES}
    )


def _group_joints(skeleton: Skeleton, roles: Roles) -> dict[int, list[int]]:
    """Each joint that has a collider, with the helper joints that ride on it."""
    chest, pelvis = find_chest(skeleton, roles), skeleton.common_ancestor(*joint_pair(roles, "thigh"))
    above = skeleton.chain_to(skeleton.common_ancestor(pelvis, chest))[:-1]
    trunk = {joint for end in (pelvis, chest, roles.get("head", chest)) for joint in skeleton.chain_to(end)}
    owners = trunk.difference(above).union(*(joint_pair(roles, part) for part in (*LEG, "shoulder")))
    ends = owners.union(joint_pair(roles, "upper_arm"))
    parts = {}
    for owner in sorted(owners):
        members = [owner]
        for member in members:
            onward = (child for child in skeleton.children[member] if child not in ends)
            members.extend(child for child in onward if not names.matches(skeleton.names[child], _NOT_BODY))
        parts[owner] = members
    return parts


def _make_hand_skin(skeleton: Skeleton, roles: Roles, stance: Array, vertices: Vertices, side: str) -> Skin:
    """A hand's outermost vertices, and points on the bone of the forearm from half way down."""
    _, elbow, wrist = (roles[f"{part}.{side}"] for part in ARM)
    forearm = skeleton.rest[wrist] - skeleton.rest[elbow]
    joints = [elbow, *skeleton.subtree(wrist)]
    along = np.outer(np.linspace(0.5, 1, FOREARM_POINTS), quat.rotate(stance[elbow], forearm))
    bone = skin.bind_rigidly(joints, [elbow] * FOREARM_POINTS, along)
    own = vertices.pick_weighted_to(joints[1:])
    own = own.pick(norm(own.points - skeleton.rest[wrist]) < LONGEST_HAND * norm(forearm))
    if not len(own.points):
        return bone
    surface = skin.bind(own, joints, skeleton, stance)
    surface = surface.keep_outermost(skeleton.with_rest_pose(stance), spacing=HAND_SPACING * float(norm(forearm)))
    return Skin(joints, np.r_[bone.weights, surface.weights], np.r_[bone.offsets, surface.offsets])


def make_mesh_underside(skeleton: Skeleton, stance: Array, ankle: int, shoe: Vertices) -> Skin:
    """The points of a foot that must stay out of the floor. `skeleton` is in its own rest pose."""
    return skin.bind(shoe, skeleton.subtree(ankle), skeleton, stance).keep_outermost(
        skeleton.with_rest_pose(stance), SOLE_BLENDS
    )


def make_bone_underside(standing: Skeleton, ankle: int, bottom: float, leg_length: float) -> Skin:
    """The bone ends of a meshless foot that stay above the floor. `bottom` is the sole's height from the ankle."""
    joints = standing.subtree(ankle)
    floor = standing.rest[ankle, 2] + bottom
    # Some files end a toe with a marker far out in front, for which a foot must not be held in the air.
    markers = [joint for joint in joints if names.matches(standing.names[joint], names.END)]
    strays = [joint for joint in markers if norm(standing.offsets[joint]) > LONGEST_TOE * leg_length]
    heads = [joint for joint in joints if joint not in strays]
    leaves = [joint for joint in heads if not standing.children[joint]]
    believed = [joint for joint in leaves if standing.tips[joint, 2] > floor + TIP_UNDER_SOLE * bottom]
    tips = standing.tips[believed]
    tips[:, 2] = np.maximum(tips[:, 2], floor)
    return skin.bind_rigidly(joints, heads + believed, np.r_[np.zeros((len(heads), 3)), tips - standing.rest[believed]])
