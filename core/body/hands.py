"""A hand's palm and fingers, and the poses that they take."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, X, Y, Z, cross, dot, norm, unit
from ..motion import quat
from .anatomy import FINGERS
from .body import Body, Limb

KNUCKLES = 0.36  # of the forearm's length: how far they are from the wrist, on a hand with no fingers
# Of the way from the wrist to the knuckles.
PALM_ALONG = 0.8
PALM_DEPTH = 0.22
FINGER_LENGTH = 0.95
IN_LINE = 0.5  # the cosine with the bone before it, under which a tip was invented by an importer
KEPT_SPLAY = 0.35  # of the spread that the fingers were modelled with
UNMOVED = np.radians(1)

# Degrees by which each finger's three joints bend, from the index to the little finger.
_FLEXION = {
    "relaxed": [(14, 24, 12), (19, 31, 14), (24, 35, 15), (28, 37, 16)],
    "open": [(2, 10, 6), (4, 12, 6), (7, 14, 7), (9, 15, 8)],
    "flat": [(0, 3, 2), (0, 3, 2), (0, 3, 2), (0, 3, 2)],
    "grip": [(32, 48, 26), (38, 52, 28), (42, 54, 28), (46, 52, 28)],
    "point": [(6, 5, 3), (78, 92, 48), (82, 94, 48), (85, 92, 48)],
    "fist": [(82, 96, 50), (85, 98, 50), (87, 98, 50), (88, 96, 50)],
}
# Where the thumb's three bones point: along the hand, to the thumb's side, and out of the palm.
_THUMB = {
    "relaxed": [(0.72, 0.5, 0.48), (0.87, 0.22, 0.44), (0.93, 0.0, 0.37)],
    "open": [(0.55, 0.55, 0.63), (0.6, 0.4, 0.7), (0.7, 0.3, 0.65)],
    "flat": [(0.7, 0.7, 0.1), (0.8, 0.6, 0.0), (0.85, 0.5, 0.0)],
    "grip": [(0.55, 0.4, 0.73), (0.62, 0.1, 0.78), (0.85, -0.05, 0.52)],
    "point": [(0.66, 0.4, 0.63), (0.78, -0.15, 0.6), (0.7, -0.65, 0.3)],
    "fist": [(0.66, 0.4, 0.63), (0.74, -0.15, 0.65), (0.55, -0.8, 0.25)],
}


@dataclass(frozen=True, eq=False)
class Hand:
    """One hand of a body, with its directions and offsets as they are in the stance."""

    body: Body
    side: str
    wrist: int
    along: Array  # from the wrist to the knuckles
    normal: Array  # out of the palm
    size: float  # metres from the wrist to the knuckles
    fingers: dict[str, list[int]]

    @property
    def arm(self) -> Limb:
        return self.body.arm(self.side)

    @property
    def outward(self) -> float:
        """1 for the left hand, which is on the body's +Y side, and -1 for the right."""
        return 1.0 if self.side == "L" else -1.0

    @property
    def arm_length(self) -> float:
        """Metres from the shoulder to the wrist, with the elbow straight."""
        arm = self.body.arm(self.side)
        return float(norm(np.diff(self.body.skeleton.rest[[arm.top, arm.middle, arm.end]], axis=0)).sum())

    @property
    def thumbward(self) -> Array:
        return self.outward * cross(self.normal, self.along)

    @property
    def joints(self) -> list[int]:
        return [joint for finger in self.fingers.values() for joint in finger]

    @property
    def palm(self) -> Array:
        """The offset from the wrist to the middle of the palm."""
        return self.size * (PALM_ALONG * self.along + PALM_DEPTH * self.normal)

    @property
    def fingertip(self) -> Array:
        """The offset from the wrist to the tip of a pointing index finger."""
        rest = self.body.skeleton.rest
        if "index" not in self.fingers:
            return self.size * (1 + FINGER_LENGTH) * self.along
        return rest[self.fingers["index"][0]] - rest[self.wrist] + self.size * FINGER_LENGTH * self.along

    def facing(self, along: Array, normal: Array) -> Array:
        """The wrist's rotations that point the hand `along`, with its palm as near to `normal` as that allows."""
        return quat.delta(quat.look_rotation(self.normal, self.along), quat.look_rotation(normal, along))

    def is_flat(self, rotations: Array) -> Array:
        """Per frame: whether the fingers are as they were modelled, and were modelled straight."""
        fingers = [joints for name, joints in self.fingers.items() if name != "thumb"]
        bends = [dot(self._find_bone_directions(joints)[-1], self.normal) for joints in fingers]
        if not bends or np.mean(bends) > np.sin(np.radians(sum(_FLEXION["relaxed"][0]))):
            return np.zeros(len(rotations), bool)
        alike = np.abs(dot(rotations[:, self.joints], rotations[:, self.wrist, None]))
        return alike.min(axis=1) > np.cos(UNMOVED / 2)

    def blend_fingers(self, pose: str, weight: Array, rotations: Array) -> None:
        """Blends the fingers in (frames, joints, 4) `rotations` towards a named pose, by each frame's weight."""
        skeleton = self.body.skeleton
        for name, joints in self.fingers.items():
            wanted = quat.multiply(rotations[:, self.wrist, None], self._pose_finger(name, pose))
            mixed = quat.slerp(rotations[:, joints], wanted, weight[:, None])
            for n, joint in enumerate(joints):
                rotations[:, skeleton.subtree(joint)] = mixed[:, n, None]

    def _pose_finger(self, name: str, pose: str) -> Array:
        """(joints, 4) rotations of one finger in a named pose, on a hand that is in the stance."""
        bones = self._find_bone_directions(self.fingers[name])
        if name == "thumb":
            wanted = np.array(_THUMB[pose]) @ np.array([self.along, self.thumbward, self.normal])
            return quat.swing(bones, wanted[-len(bones) :])
        flexion = np.radians(np.cumsum(_FLEXION[pose][list(FINGERS).index(name) - 1]))[: len(bones)]
        flat = self.along + KEPT_SPLAY * dot(bones[0], self.thumbward) * self.thumbward
        return quat.multiply(quat.about(cross(self.along, self.normal), flexion), quat.swing(bones, flat))

    def _find_bone_directions(self, joints: list[int]) -> Array:
        """The way that each of a finger's bones points."""
        skeleton = self.body.skeleton
        bones = unit(np.diff(skeleton.rest[joints], axis=0))
        last, ends = joints[-1], skeleton.children[joints[-1]]
        tip = unit((skeleton.rest[ends[0]] if ends else skeleton.tips[last]) - skeleton.rest[last])
        return np.r_[bones, [tip if dot(tip, bones[-1]) > IN_LINE else bones[-1]]]


def find_hands(body: Body) -> dict[str, Hand]:
    """The body's hands by side. A body on four legs has none, nor has one with no arms."""
    if body.legs[0].paw:
        return {}
    return {side: _make_hand(body, side) for side in "LR" if f"hand.{side}" in body.roles}


def _make_hand(body: Body, side: str) -> Hand:
    roles, rest = body.roles, body.skeleton.rest
    wrist, outward = roles[f"hand.{side}"], Y if side == "L" else -Y
    found = {name: [roles[role] for n in "123" if (role := f"{name}{n}.{side}") in roles] for name in FINGERS}
    fingers = {name: joints for name, joints in found.items() if len(joints) > 1}
    knuckles = np.array([rest[joints[0]] for name, joints in fingers.items() if name != "thumb"])
    if not len(knuckles):
        size = KNUCKLES * float(norm(rest[wrist] - rest[roles[f"forearm.{side}"]]))
        return Hand(body, side, wrist, outward, -Z, size, fingers)
    reach = knuckles.mean(axis=0) - rest[wrist]
    thumbward = knuckles[0] - knuckles[-1] if len(knuckles) > 1 else X
    normal = unit(cross(reach, thumbward)) * outward[1]
    return Hand(body, side, wrist, unit(reach), normal, float(norm(reach)), fingers)
