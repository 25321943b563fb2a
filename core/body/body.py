"""A skeleton understood as a body: in its stance, on the floor, with legs and soles."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, X, cross, norm, running_length
from ..motion import quat
from ..motion.skeleton import Motion, Skeleton
from . import anatomy, names
from . import stance as stances
from .anatomy import ARM, LEG, SIDES, Roles, joint_pair, limb_joints
from .colliders import BodyColliders, make_bone_underside, make_colliders, make_mesh_underside
from .skin import Skin, Vertices

HUMAN_LEG = 0.85  # metres; lengths in this package are tuned for it and multiplied by `Body.scale`
HUMAN_HIP_HEIGHT = 1.1 * HUMAN_LEG
WALKING_HEIGHT = 0.96  # the share of their standing height at which the hips go in a walk

# Metres, for a body of adult size: a foot's usual proportions, for where neither a mesh nor a floor shows them.
BALL_HEIGHT = 0.025  # of the ball joint above the sole
BALL_HEIGHTS = (-0.01, 0.08)  # that are believable; a floor that gives another is not the one stood on
BALL_REACHES = (0.06, 0.25)  # ahead of the ankle, likewise for the tip of a foot bone
FOOT_BALL = np.array([0.13, 0, -0.05])  # from the ankle
PAW_BALL = np.array([0.03, 0, -0.05])
HEEL_LENGTH = 0.05  # behind the ankle
TOE_LENGTH = 0.06  # ahead of the ball
PAW_TOE_LENGTH = 0.03
PAD_LENGTH = 0.03  # behind the ball, of an animal's foot

FEWEST_SHOE_VERTICES = 4


@dataclass(frozen=True, eq=False)
class Limb:
    """Two bones in a row, as joints."""

    top: int
    middle: int
    end: int
    bends: Array  # the way that its middle joint goes, in the stance

    def locate(self, motion: Motion) -> tuple[Array, Array, Array]:
        """The (frames, 3) places of its three joints."""
        return motion.positions[:, self.top], motion.positions[:, self.middle], motion.positions[:, self.end]


@dataclass(frozen=True, eq=False)
class Leg:
    name: str
    hip: int
    knee: int
    ankle: int
    toe: int | None
    heel: Array  # on the sole, from the ankle, in the stance
    ball: Array  # the joint that the foot rolls over, from the ankle
    tip: Array  # on the sole, from the ankle
    paw: bool  # stands on its toes, with no heel on the floor
    other_toes: tuple[int, ...] = ()  # beside `toe`, which bend with it
    underside: Skin | None = None  # where heel, ball and tip do not say all that may meet the floor

    @property
    def ball_height(self) -> float:
        return float(self.ball[2] - self.tip[2])


@dataclass(frozen=True, eq=False)
class Body:
    """A skeleton that rests in the stance, with its soles at height zero and its hips over the origin."""

    skeleton: Skeleton
    roles: Roles
    stance: Array  # (joints, 4): from the original rest pose to the stance
    legs: tuple[Leg, ...]
    flesh: BodyColliders | None = None  # of a skinned body on two legs, with arms

    @cached_property
    def leg_length(self) -> float:
        return stances.measure_leg_length(self.skeleton.rest, self.roles)

    @cached_property
    def hip_height(self) -> float:
        return float(self.hips(self.skeleton.rest)[2])

    @property
    def scale(self) -> float:
        """The body's size as a multiple of an adult's."""
        return self.hip_height / HUMAN_HIP_HEIGHT if self.legs[0].paw or self.crouches else self.leg_length / HUMAN_LEG

    @property
    def has_arms(self) -> bool:
        """Whether the body has arms. On four legs, the front ones count as arms."""
        return anatomy.has_arms(self.roles)

    @cached_property
    def crouches(self) -> bool:
        """Whether it stands on two legs that are bent like an animal's."""
        return not self.legs[0].paw and stances.has_crouched_legs(self.skeleton, self.roles)

    @cached_property
    def pelvis(self) -> int:
        return self.skeleton.common_ancestor(*joint_pair(self.roles, "thigh"))

    @cached_property
    def chest(self) -> int:
        return anatomy.find_chest(self.skeleton, self.roles)

    @cached_property
    def top(self) -> int:
        """The joint that carries the whole body. Any above it only carry travel."""
        return self.skeleton.common_ancestor(self.pelvis, self.chest)

    @cached_property
    def spine(self) -> list[int]:
        """The joints from above `top` to the chest."""
        return self.skeleton.chain_from(self.top, self.chest)

    @cached_property
    def neck(self) -> list[int]:
        """The joints from above the chest to the head. Empty with no head."""
        return self.skeleton.chain_from(self.chest, self.roles["head"]) if "head" in self.roles else []

    @property
    def head(self) -> int:
        """The head's joint, or the chest's on a body with no head."""
        return self.roles.get("head", self.chest)

    def limb(self, leg: Leg) -> Limb:
        hip, knee, ankle = self.skeleton.rest[[leg.hip, leg.knee, leg.ankle]]
        bends_back = (leg.paw or self.crouches) and cross(knee - hip, ankle - knee)[1] < 0
        return Limb(leg.hip, leg.knee, leg.ankle, -X if bends_back else X)

    def arm(self, side: str) -> Limb:
        """The arm on side "L" or "R", of a body that `has_arms`."""
        shoulder, elbow, wrist = limb_joints(self.roles, ARM, side)
        return Limb(shoulder, elbow, wrist, -X)

    @cached_property
    def mirror_joints(self) -> Array:
        return anatomy.find_mirror_joints(self.skeleton, self.roles)

    @cached_property
    def landmarks(self) -> list[int]:
        """The joints by which poses are compared."""
        extra = [self.roles[role] for role in ("toe.L", "toe.R", "head") if role in self.roles]
        return [joint for part in LEG + ARM for joint in joint_pair(self.roles, part)] + extra

    def hips(self, positions: Array) -> Array:
        """The midpoint of the hip joints, which is the point that follows a path."""
        return stances.midpoint(positions, self.roles, "thigh")

    def shoulders(self, positions: Array) -> Array:
        """The top of the trunk: between the shoulders, or what stands in for them on a body with no arms."""
        return stances.shoulders(positions, self.roles)

    def pose(self, rotations: Array, hips: Array) -> Motion:
        """Motion from (frames, joints, 4) world rotations and the (frames, 3) place of the hips."""
        positions = self.skeleton.positions(rotations)
        return Motion(positions + (hips - self.hips(positions))[:, None], rotations)

    def to_local(self, rotations: Array) -> Array:
        """World rotations, with those of the joints under `top` put in their parents' spaces."""
        joints, local = self.skeleton.subtree(self.top)[1:], rotations.copy()
        parents = [self.skeleton.parents[joint] for joint in joints]
        local[:, joints] = quat.relative(rotations[:, parents], rotations[:, joints])
        return local

    def from_local(self, local: Array) -> Array:
        """The inverse of `to_local`."""
        rotations = local.copy()
        for joint in self.skeleton.subtree(self.top)[1:]:
            rotations[:, joint] = quat.multiply(rotations[:, self.skeleton.parents[joint]], local[:, joint])
        return rotations

    def arm_joints(self, side: str) -> list[int]:
        """The joints of an arm, from its collar bone to its fingertips."""
        return self.skeleton.subtree(self.skeleton.chain_from(self.chest, self.roles[f"hand.{side}"])[0])

    def locate_on_chest(self, rotations: Array) -> Array:
        """The joints' places in the chest's space, for (..., joints, 4) world rotations."""
        places = self.skeleton.positions(quat.relative(rotations[..., self.chest, None, :], rotations))
        return places - places[..., self.chest, None, :]

    def from_rest(self, motion: Motion) -> Motion:
        """The same motion, its rotations measured from the stance and not from the original rest pose."""
        return Motion(motion.positions, quat.multiply(motion.rotations, quat.inverse(self.stance)))

    def to_rest(self, motion: Motion) -> Motion:
        return Motion(motion.positions, quat.multiply(motion.rotations, self.stance))

    def soles(self, motion: Motion) -> Array:
        """The heel, and the sole under the ball, of each leg: (frames, legs, 2, 3)."""
        ankles = [leg.ankle for leg in self.legs]
        points = np.array([[leg.heel, leg.ball] for leg in self.legs])
        soles = motion.positions[:, ankles, None] + quat.rotate(motion.rotations[:, ankles, None], points)
        for n, leg in enumerate(self.legs):
            if leg.toe is not None:
                soles[:, n, 1] = motion.positions[:, leg.toe]
            soles[:, n, 1, 2] -= leg.ball_height
            if leg.paw:
                soles[:, n, 0] = soles[:, n, 1]
        return soles


class _FootJoints(NamedTuple):
    ankle: int
    toe: int | None
    paw: bool
    raised: bool  # its heel is an animal's, high above the floor


def make_body(
    skeleton: Skeleton, roles: Roles, stance: Array, floor: float | None = None, vertices: Vertices | None = None
) -> Body:
    """The body of a skeleton in a stance. `floor` is the height that its rest pose stands on, `vertices` its skin."""
    standing = skeleton.with_rest_pose(stance)
    scale = stances.measure_leg_length(standing.rest, roles) / HUMAN_LEG
    four_legged = stances.is_on_four_legs(standing, roles, standing.still())
    limbs = [(parts, side) for parts in ([LEG, ARM] if four_legged else [LEG]) for side in SIDES]
    feet = [_find_foot_joints(standing, roles, parts[2], side, four_legged) for parts, side in limbs]
    depths = _measure_floor_depths(skeleton, standing, feet, np.nan if floor is None else floor)
    shoes = [_pick_shoe_vertices(skeleton, foot, vertices) for foot in feet]
    legs = []
    for (parts, side), foot, depth, shoe in zip(limbs, feet, depths, shoes, strict=True):
        hip, knee, ankle = limb_joints(roles, parts, side)
        outline = None if shoe is None else quat.rotate(stance[ankle], shoe.points - skeleton.rest[ankle])
        heel, ball, tip = _find_sole_points(standing, foot, scale, depth, outline)
        others = _find_other_toes(standing, foot)
        underside = None if shoe is None else make_mesh_underside(skeleton, stance, ankle, shoe)
        legs.append(Leg(f"{parts[2]}.{side}", hip, knee, ankle, foot.toe, heel, ball, tip, foot.paw, others, underside))
    soles = [standing.rest[leg.ankle, 2] + leg.tip[2] for leg in legs]
    shares_floor = four_legged and any(shoe is None for shoe in shoes)  # between front and hind paws
    sole = min(soles) if shares_floor else np.mean(soles)
    for n, (leg, foot) in enumerate(zip(legs, feet, strict=True)):
        if shares_floor:
            bottom = sole - standing.rest[leg.ankle, 2]
            leg = legs[n] = replace(leg, heel=np.r_[leg.heel[:2], bottom], tip=np.r_[leg.tip[:2], bottom])
        if leg.underside is None and (foot.paw or foot.raised):
            length = running_length(standing.rest[[leg.hip, leg.knee, leg.ankle]])[-1]
            legs[n] = replace(leg, underside=make_bone_underside(standing, leg.ankle, leg.tip[2], length))
    flesh = None if vertices is None or four_legged else make_colliders(skeleton, roles, stance, vertices)
    hips = stances.midpoint(standing.rest, roles, "thigh")
    return Body(standing.translate(-np.array([hips[0], hips[1], sole])), roles, stance, tuple(legs), flesh)


def _find_foot_joints(standing: Skeleton, roles: Roles, part: str, side: str, paw: bool) -> _FootJoints:
    ankle = roles[f"{part}.{side}"]
    toe = roles.get(f"toe.{side}")
    if paw:
        toe = max(standing.children[ankle], key=lambda joint: norm(standing.offsets[joint]), default=None)
    heel = standing.rest[ankle, 2] - (standing.tips[ankle, 2] if toe is None else standing.rest[toe, 2])
    is_high = heel > stances.HIGH_HEEL * stances.measure_leg_length(standing.rest, roles)
    return _FootJoints(ankle, toe, paw, bool(is_high and (paw or stances.has_crouched_legs(standing, roles))))


def _find_other_toes(standing: Skeleton, foot: _FootJoints) -> tuple[int, ...]:
    if foot.toe is None:
        return ()
    beside = standing.children[standing.parents[foot.toe]]
    return tuple(joint for joint in anatomy.find_toes(standing, foot.ankle) if joint != foot.toe and joint in beside)


def _measure_floor_depths(skeleton: Skeleton, standing: Skeleton, feet: list[_FootJoints], floor: float) -> Array:
    """How far the floor is under each ankle. An unknown floor is NaN, and so are its depths."""
    depths = skeleton.rest[[foot.ankle for foot in feet], 2] - floor
    if feet[0].paw:
        return depths
    # An actor's two legs differ in length, and that must not make one sole thicker.
    lowest = standing.rest[[foot.toe or foot.ankle for foot in feet], 2]
    return depths - (lowest - lowest.mean())


def _pick_shoe_vertices(skeleton: Skeleton, foot: _FootJoints, vertices: Vertices | None) -> Vertices | None:
    if vertices is None:
        return None
    shoe = vertices.pick_weighted_to(skeleton.subtree(foot.ankle))
    return shoe if len(shoe.points) >= FEWEST_SHOE_VERTICES else None


def _find_sole_points(
    standing: Skeleton, foot: _FootJoints, scale: float, depth: float, shoe: Array | None
) -> tuple[Array, Array, Array]:
    """Heel, ball and tip, from the foot's mesh if there is one and from usual proportions if not."""
    ball = _find_ball(standing, foot, scale)
    if shoe is None:
        bottom = _guess_sole_height(standing, foot, ball, scale, depth)
        back = -HEEL_LENGTH * scale
        front = ball[0] + (PAW_TOE_LENGTH if foot.paw else TOE_LENGTH) * scale
    else:
        bottom = shoe[:, 2].min()
        lower_half = shoe[shoe[:, 2] < bottom + abs(bottom) / 2]
        back = lower_half[:, 0].min()
        front = max(lower_half[:, 0].max(), ball[0])
    if foot.raised:
        back = ball[0] - PAD_LENGTH * scale
    if foot.toe is None:  # a stiff foot rolls over its very tip
        if shoe is None or foot.paw:
            front = ball[0]
        ball = np.array([front, 0, bottom])
    heel = np.array([ball[0] if foot.paw else back, 0, bottom])
    return heel, ball, np.array([front, ball[1], bottom])


def _find_ball(standing: Skeleton, foot: _FootJoints, scale: float) -> Array:
    if foot.toe is not None:
        return standing.rest[foot.toe] - standing.rest[foot.ankle]
    tip = standing.tips[foot.ankle] - standing.rest[foot.ankle]
    if foot.paw:
        return PAW_BALL * scale
    if foot.raised:
        return tip
    least, most = BALL_REACHES
    return tip if least * scale < tip[0] < most * scale and tip[2] < 0 else FOOT_BALL * scale


def _guess_sole_height(standing: Skeleton, foot: _FootJoints, ball: Array, scale: float, depth: float) -> float:
    """The height of the sole of a foot with no mesh, in metres from the ankle."""
    least, most = np.array(BALL_HEIGHTS) * scale
    if foot.toe is not None and (foot.paw or foot.raised):  # a hoof's bones go on down from the ball
        most += max(standing.rest[foot.toe, 2] - standing.tips[standing.subtree(foot.toe), 2].min(), 0)
    if foot.toe is None:  # its ball is a guess, and the foot's own bone may lie on the floor
        least += min(ball[2], 0)
    is_believable = least <= depth + ball[2] <= most
    bottom = -depth if is_believable else ball[2] - BALL_HEIGHT * scale
    if not foot.paw:
        return bottom
    pads = [joint for joint in standing.subtree(foot.ankle) if not names.matches(standing.names[joint], names.END)]
    return min([bottom, *(standing.rest[pads, 2] - standing.rest[foot.ankle, 2])])
