"""A skeleton understood as a body: in its stance, on the floor, with legs and soles."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array, X, norm
from ..motion import quat
from ..motion.skeleton import Motion, Skeleton
from . import stance as stances
from .anatomy import ARM, LEG, SIDES, Roles, mirror_joints, pair

HUMAN_LEG = 0.85  # metres; lengths in this package are tuned for it and multiplied by `Body.scale`
BALL_HEIGHT = 0.025  # of the ball joint above the sole, where neither a mesh nor a floor shows it


@dataclass(frozen=True, eq=False)
class Limb:
    """Two bones in a row, as joints."""

    top: int
    middle: int
    end: int
    bends: Array  # the way that its middle joint goes, in the stance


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

    @property
    def ball_height(self) -> float:
        return float(self.ball[2] - self.tip[2])


@dataclass(frozen=True, eq=False)
class Body:
    """`skeleton` rests in the stance, with its soles at height zero and its hips over the origin."""

    skeleton: Skeleton
    roles: Roles
    stance: Array  # (joints, 4): from the original rest pose to the stance
    legs: tuple[Leg, ...]

    @cached_property
    def leg_length(self) -> float:
        return stances.leg_length(self.skeleton.rest, self.roles)

    @cached_property
    def hip_height(self) -> float:
        return float(self.hips(self.skeleton.rest)[2])

    @property
    def scale(self) -> float:
        """Its size beside an adult's."""
        return self.hip_height / (1.1 * HUMAN_LEG) if self.legs[0].paw else self.leg_length / HUMAN_LEG

    @cached_property
    def pelvis(self) -> int:
        return self.skeleton.fork(*pair(self.roles, "thigh"))

    @cached_property
    def chest(self) -> int:
        return self.skeleton.fork(*pair(self.roles, "upper_arm"))

    @cached_property
    def top(self) -> int:
        """The joint that carries the whole body. Any above it only carry travel."""
        return self.skeleton.fork(self.pelvis, self.chest)

    @cached_property
    def spine(self) -> list[int]:
        """From above `top` to the chest."""
        return self.skeleton.lineage(self.chest)[len(self.skeleton.lineage(self.top)) :]

    @cached_property
    def neck(self) -> list[int]:
        """From above the chest to the head, if there is one."""
        if "head" not in self.roles:
            return []
        trunk = self.skeleton.lineage(self.chest)
        return [joint for joint in self.skeleton.lineage(self.roles["head"]) if joint not in trunk]

    def limb(self, leg: Leg) -> Limb:
        hip, knee, ankle = self.skeleton.rest[[leg.hip, leg.knee, leg.ankle]]
        bends_back = leg.paw and knee[0] < (hip[0] + ankle[0]) / 2
        return Limb(leg.hip, leg.knee, leg.ankle, -X if bends_back else X)

    def arm(self, side: str) -> Limb:
        """`side` is "L" or "R"."""
        shoulder, elbow, wrist = (self.roles[f"{part}.{side}"] for part in ARM)
        return Limb(shoulder, elbow, wrist, -X)

    @cached_property
    def twins(self) -> Array:
        return mirror_joints(self.skeleton, self.roles)

    @cached_property
    def landmarks(self) -> list[int]:
        """The joints by which poses are compared."""
        extra = [self.roles[role] for role in ("toe.L", "toe.R", "head") if role in self.roles]
        return [joint for part in LEG + ARM for joint in pair(self.roles, part)] + extra

    def hips(self, positions: Array) -> Array:
        """The midpoint of the hip joints, which is the point that follows a path."""
        return stances.middle(positions, self.roles, "thigh")

    def pose(self, rotations: Array, hips: Array) -> Motion:
        """Motion from (frames, joints, 4) world rotations and the (frames, 3) place of the hips."""
        positions = self.skeleton.positions(rotations)
        return Motion(positions + (hips - self.hips(positions))[:, None], rotations)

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


def make_body(
    skeleton: Skeleton, roles: Roles, stance: Array, floor: float | None = None, skin: Array | None = None
) -> Body:
    """`skin` is (n, 3) rest positions of the vertices of the feet; `floor` is the height that the rest pose
    stands on.
    """
    standing = skeleton.posed(stance)
    hips = stances.middle(standing.rest, roles, "thigh")
    scale = stances.leg_length(standing.rest, roles) / HUMAN_LEG
    four = stances.on_four_legs(standing, roles, standing.still())
    limbs = [
        (f"{parts[2]}.{side}", [roles[f"{p}.{side}"] for p in parts])
        for parts in [LEG, ARM][: 1 + four]
        for side in SIDES
    ]
    ankles = [joints[2] for _, joints in limbs]
    nearest = np.zeros(0) if skin is None else norm(skin[:, None] - skeleton.rest[ankles]).argmin(axis=1)
    toes = [_paw_joint(standing, joints[2]) if four else roles.get(f"toe{name[-2:]}") for name, joints in limbs]
    lowest = standing.rest[[toe or ankle for toe, ankle in zip(toes, ankles, strict=True)], 2]
    # An actor's two legs differ in length, and that must not make one sole thicker.
    unevenness = (lowest - lowest.mean()) * (not four)
    legs = []
    for n, (name, (hip, knee, ankle)) in enumerate(limbs):
        toe, shoe = toes[n], None
        if skin is not None and (nearest == n).sum() > 3:
            shoe = quat.rotate(stance[ankle], skin[nearest == n] - skeleton.rest[ankle])
        depth = None if floor is None else skeleton.rest[ankle, 2] - floor - unevenness[n]
        legs.append(Leg(name, hip, knee, ankle, toe, *_sole(standing, ankle, toe, four, scale, depth, shoe), four))
    sole = np.mean([standing.rest[leg.ankle, 2] + leg.tip[2] for leg in legs])
    if four:  # front and hind paws share one floor
        legs = [_onto(leg, sole - standing.rest[leg.ankle, 2]) for leg in legs]
    return Body(standing.moved(-np.array([hips[0], hips[1], sole])), roles, stance, tuple(legs))


def _onto(leg: Leg, depth: float) -> Leg:
    return replace(leg, heel=np.r_[leg.heel[:2], depth], tip=np.r_[leg.tip[:2], depth])


def _paw_joint(standing: Skeleton, ankle: int) -> int | None:
    return max(standing.children[ankle], key=lambda joint: norm(standing.offsets[joint]), default=None)


def _sole(
    standing: Skeleton, ankle: int, toe: int | None, paw: bool, scale: float, depth: float | None, shoe: Array | None
) -> tuple[Array, Array, Array]:
    """Heel, ball and tip, from the foot's mesh if there is one and from usual proportions if not."""
    if toe is not None:
        ball = standing.rest[toe] - standing.rest[ankle]
    else:
        ball = standing.tips[ankle] - standing.rest[ankle]
        if paw or not (0.06 * scale < ball[0] < 0.25 * scale and ball[2] < 0):
            ball = np.array([0.03 if paw else 0.13, 0, -0.05]) * scale
    if shoe is not None:
        bottom = shoe[:, 2].min()
        low = shoe[shoe[:, 2] < bottom + 0.5 * abs(bottom)]
        back, front = low[:, 0].min(), max(low[:, 0].max(), ball[0])
    else:
        on_floor = depth is not None and -0.01 * scale <= depth + ball[2] <= 0.08 * scale
        bottom = -depth if depth is not None and on_floor else ball[2] - BALL_HEIGHT * scale
        back, front = -0.05 * scale, ball[0] + (0.03 if paw else 0.06) * scale
    if toe is None:
        front = ball[0] if shoe is None or paw else front  # a stiff foot rolls over its very tip
        ball = np.array([front, 0, bottom])
    return np.array([ball[0] if paw else back, 0, bottom]), ball, np.array([front, ball[1], bottom])
