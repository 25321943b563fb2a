"""Carries motion from one body to another. Rotations are measured from the stance, so they carry over as they are."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, X, Y, dot, neighbours, norm, unit
from ..errors import StridepathError
from ..motion import quat
from ..motion.skeleton import Motion
from . import ik, names
from .anatomy import SIDES, joint_pair
from .body import Body, Leg

LEAST_BONE = 1e-3  # metres added to each bone of a chain, so that joints in one place keep their order
CHAIN_END = 1.2  # of a chain's length: the middle of its last joint's bone, whose end is not known
# Of a forearm's length: a twist joint is further than this from the elbow, and nearer than this to the bone's line.
TWIST_FROM_ELBOW = 0.1
TWIST_OFF_LINE = 0.05
SAME_BEND = np.cos(np.radians(5))  # between two bodies' thighs or shins in the stance
ARMS_HANG = np.radians(78)  # down from the stance, where the clips have no arms
LONG_FOOT_TURN = 0.5  # the share of a short foot's turn that an animal's long one makes, at least
SHOULDER_GIVE = 0.03  # of their width: the most that shoulders narrow beyond the source's


class _JointBlend(NamedTuple):
    """Two source joints, and the share of the way from the first's rotation to the second's."""

    first: int
    second: int
    share: float

    @staticmethod
    def only(joint: int) -> "_JointBlend":
        return _JointBlend(joint, joint, 0.0)


class TwistJoint(NamedTuple):
    joint: int
    forearm: int
    hand: int
    share: float  # of the hand's twist


@dataclass(frozen=True, eq=False)
class Retargeter:
    """Maps motion between two bodies: each target joint turns as a blend of two source joints."""

    source: Body
    target: Body
    first: Array
    second: Array
    share: Array
    driven: Array  # per target joint: false for those that merely follow their parent
    twists: tuple[TwistJoint, ...]
    arm_space: float = 0.0  # radians that the arms are held further from the body

    @property
    def ratio(self) -> float:
        return self.target.scale / self.source.scale

    @cached_property
    def _legs_differ(self) -> bool:
        """Whether the two bodies stand with their legs bent differently."""
        ours, theirs = (
            unit(np.diff(body.skeleton.rest[[(leg.hip, leg.knee, leg.ankle) for leg in body.legs], :], axis=1))
            for body in (self.target, self.source)
        )
        return bool(dot(ours, theirs).min() < SAME_BEND)

    def rotations(self, source: Array) -> Array:
        rotations = source[:, self.first].astype(float)
        mixed = np.flatnonzero(self.share)
        rotations[:, mixed] = quat.slerp(rotations[:, mixed], source[:, self.second[mixed]], self.share[mixed])
        self._twist_forearms(rotations)
        self._keep_shoulders_wide(source, rotations)
        if self._legs_differ:
            self._match_feet(source, rotations)
        if self.target.has_arms and not self.source.has_arms:
            self._spread_arms(rotations, -ARMS_HANG)
        if self.arm_space and self.target.has_arms:
            self._spread_arms(rotations, self.arm_space)
        return rotations

    def _twist_forearms(self, rotations: Array) -> None:
        rest = self.target.skeleton.rest
        for joint, forearm, hand, share in self.twists:
            axis = unit(rest[hand] - rest[forearm])
            wrist = quat.relative(rotations[:, forearm], rotations[:, hand])
            twist = quat.about(axis, share * quat.twist(wrist, axis))
            rotations[:, joint] = quat.multiply(rotations[:, forearm], twist)

    def _keep_shoulders_wide(self, source: Array, rotations: Array) -> None:
        """Limits the swing of a collar bone that is built to point backward, which would fold its shoulder in."""
        if np.array_equal(self.source.skeleton.rest, self.target.skeleton.rest) or self.target.legs[0].paw:
            return
        for side in SIDES:
            if not all(f"shoulder.{side}" in body.roles for body in (self.source, self.target)):
                continue
            ours, theirs = _measure_clavicle(self.target, side, rotations), _measure_clavicle(self.source, side, source)
            excess = np.maximum(ours.narrowing - np.maximum(theirs.narrowing, 0), 0)
            outward = ours.bone[:, 1] + (excess - SHOULDER_GIVE * np.tanh(excess / SHOULDER_GIVE)) * ours.half_width
            around = unit(ours.bone * [1, 0, 1]) * np.sqrt(np.maximum(norm(ours.bone) ** 2 - outward**2, 0))[:, None]
            chest, skeleton = rotations[:, self.target.chest], self.target.skeleton
            swing = quat.swing(quat.rotate(chest, ours.bone), quat.rotate(chest, around + Y * outward[:, None]))
            collar, arm = (skeleton.subtree(self.target.roles[f"{part}.{side}"]) for part in ("shoulder", "upper_arm"))
            joints = [joint for joint in collar if joint not in arm]
            rotations[:, joints] = quat.multiply(swing[:, None], rotations[:, joints])

    def _match_feet(self, source: Array, rotations: Array) -> None:
        """Solves legs of another shape than the source's so that each ball goes where the source's does."""
        skeleton = self.target.skeleton
        given = Motion(self.source.skeleton.positions(source), source)
        for leg in self.target.legs:  # a knee is a hinge, which the solver bends from the stance
            shin = sorted(set(skeleton.subtree(leg.knee)) - set(skeleton.subtree(leg.ankle)))
            rotations[:, shin] = rotations[:, leg.hip, None]
        copied = Motion(skeleton.positions(rotations), rotations.copy())
        feet = []
        for ours, theirs in zip(self.target.legs, self.source.legs, strict=True):
            moved = _measure_hip_to_ball(given, theirs) - _measure_hip_to_ball(self.source.skeleton.still(), theirs)
            reach = _measure_hip_to_ball(skeleton.still(), ours) + self.ratio * moved
            ankle = copied.positions[:, ours.hip] + reach - quat.rotate(copied.rotations[:, ours.ankle], ours.ball)
            feet.append(ik.FootTarget(ankle))
        rotations[:] = ik.solve_legs(self.target, copied, feet).rotations

    def _spread_arms(self, rotations: Array, by: float) -> None:
        for side, angle in zip(SIDES, (by, -by), strict=True):
            outward = quat.about(quat.rotate(rotations[:, self.target.chest], X), angle)
            self.target.skeleton.turn_subtree(rotations, self.target.roles[f"upper_arm.{side}"], outward)

    def hips(self, source: Array) -> Array:
        """The target's (frames, 3) hips: travel and bounce in proportion to the legs."""
        return source * self.ratio + [0, 0, self.target.hip_height - self.source.hip_height * self.ratio]

    def __call__(self, motion: Motion) -> Motion:
        return self.target.pose(self.rotations(motion.rotations), self.hips(self.source.hips(motion.positions)))


class _Clavicle(NamedTuple):
    """A collar bone's motion in the chest's space."""

    bone: Array  # (frames, 3) from its root to the shoulder joint
    half_width: float  # to that joint from the body's middle in the stance; negative on the right
    narrowing: Array  # the share of that which is lost on each frame


def _measure_clavicle(body: Body, side: str, rotations: Array) -> _Clavicle:
    rest, root, arm = body.skeleton.rest, body.roles[f"shoulder.{side}"], body.roles[f"upper_arm.{side}"]
    on_chest = quat.relative(rotations[:, body.chest], rotations[:, root])
    bone, half_width = quat.rotate(on_chest, rest[arm] - rest[root]), float((rest[arm] - body.shoulders(rest))[1])
    return _Clavicle(bone, half_width, ((rest[arm] - rest[root])[1] - bone[:, 1]) / (half_width + TINY))


def _measure_hip_to_ball(motion: Motion, leg: Leg) -> Array:
    ball = motion.positions[:, leg.ankle] + quat.rotate(motion.rotations[:, leg.ankle], leg.ball)
    return ball - motion.positions[:, leg.hip]


def make_retargeter(source: Body, target: Body, arm_space: float = 0.0) -> Retargeter:
    if len(source.legs) != len(target.legs):
        raise StridepathError(
            f"Motion on {len(source.legs)} legs cannot be given to a body on {len(target.legs)}. "
            "Use clips of the same kind of creature"
        )
    skeleton = target.skeleton
    by_part = _match_by_role(source, target)
    by_name = _match_by_name(source, target)
    same_hierarchy = len(by_name) == len(skeleton.subtree(target.top))
    mixes = by_part | by_name if same_hierarchy else by_name | by_part
    twists = _find_twist_joints(target, set(mixes))
    driven = np.isin(np.arange(len(skeleton)), [*mixes, *(twist.joint for twist in twists)])
    for joint, parent in enumerate(skeleton.parents):
        mixes.setdefault(joint, mixes.get(parent, _JointBlend.only(source.pelvis)))
    first, second, share = zip(*(mixes[joint] for joint in range(len(skeleton))), strict=True)
    return Retargeter(source, target, np.array(first), np.array(second), np.array(share), driven, twists, arm_space)


def _match_by_role(source: Body, target: Body) -> dict[int, _JointBlend]:
    """A source for each target joint that plays the same part in both bodies."""
    skeleton = target.skeleton
    mixes = {
        joint: _JointBlend.only(source.roles[role]) for role, joint in target.roles.items() if role in source.roles
    }
    for ours, theirs in zip(target.legs, source.legs, strict=True):
        if ours.paw and ours.toe is not None:  # a bone named "toe" may be further down, and must not rock the hoof
            for joint in skeleton.subtree(ours.toe)[1:]:
                mixes.pop(joint, None)
        if ours.toe is not None and theirs.toe is not None:
            mixes[ours.toe] = _JointBlend.only(theirs.toe)
        if target.crouches and not source.crouches:
            mixes[ours.ankle] = _JointBlend(source.pelvis, theirs.ankle, LONG_FOOT_TURN)
        if ours.toe is not None:  # planting bends them, whatever the clips have
            mixes |= dict.fromkeys((ours.toe, *ours.other_toes), mixes.get(ours.toe, mixes[ours.ankle]))
    for ours, theirs in zip(target.legs[2:], source.legs[2:], strict=True):
        # A longer front foot folds less, or it would be doubled up against the leg.
        shortness = float(norm(theirs.ball) / source.scale / (norm(ours.ball) / target.scale + TINY))
        if shortness < 1:
            mixes[ours.ankle] = _JointBlend(theirs.knee, theirs.ankle, max(shortness, LONG_FOOT_TURN))
    for wrist in joint_pair(target.roles, "hand"):  # a hand bone beyond a wrist bone must not keep some earlier pose
        hands = [joint for joint in skeleton.children[wrist] if names.matches(skeleton.names[joint], r"hand\d*$")]
        if wrist in mixes:
            mixes = dict.fromkeys(hands, mixes[wrist]) | mixes
    for joint in (target.top, *skeleton.chain_from(target.top, target.pelvis)):
        mixes[joint] = _JointBlend.only(source.pelvis)
    spine = _match_chains(_make_chain(source, source.top, source.chest), _make_chain(target, target.top, target.chest))
    if target.has_arms and not source.has_arms:
        spine |= dict.fromkeys(joint_pair(target.roles, "upper_arm"), _JointBlend.only(source.chest))
    neck = {}
    if "head" in source.roles and "head" in target.roles:
        neck = _match_chains(*(_make_chain(body, body.chest, body.roles["head"]) for body in (source, target)))
    return neck | spine | mixes


def _match_by_name(source: Body, target: Body) -> dict[int, _JointBlend]:
    """A source for each target joint with the same name under the same parent's name, such as a tail's."""

    def index_by_name(body: Body) -> dict[tuple[str, ...], int]:
        plain = [" ".join(names.split_words(name)) or name for name in body.skeleton.names]
        parents = body.skeleton.parents
        return {(plain[j], "" if j == body.top else plain[parents[j]]): j for j in body.skeleton.subtree(body.top)}

    if source is target:
        return {joint: _JointBlend.only(joint) for joint in target.skeleton.subtree(target.top)}
    theirs = index_by_name(source)
    return {joint: _JointBlend.only(theirs[key]) for key, joint in index_by_name(target).items() if key in theirs}


class _JointChain(NamedTuple):
    joints: list[int]
    places: Array  # of the middles of their bones, from 0 to 1


def _make_chain(body: Body, first: int, last: int) -> _JointChain:
    line = body.skeleton.chain_to(last)
    line = line[line.index(first) :] if first in line else [last]
    lengths = norm(np.diff(body.skeleton.rest[line], axis=0)) + LEAST_BONE * body.scale
    along = np.cumsum(np.r_[0, lengths])
    middles = np.r_[0, (along[1:-1] + along[2:]) / 2, CHAIN_END * along[-1]][: len(line)]
    return _JointChain(line, middles / max(middles[-1], TINY))


def _match_chains(source: _JointChain, target: _JointChain) -> dict[int, _JointBlend]:
    """Shares the bend of one chain out along another, by how far along it each joint is."""
    at = np.interp(target.places[1:], source.places, np.arange(len(source.joints)))
    return {
        joint: _JointBlend(source.joints[low], source.joints[high], share)
        for joint, low, high, share in zip(target.joints[1:], *neighbours(at, len(source.joints)), strict=True)
    }


def _find_twist_joints(target: Body, mapped: set[int]) -> tuple[TwistJoint, ...]:
    """The spare joints along each forearm, which take up part of the hand's twist."""
    found = []
    rest = target.skeleton.rest
    for forearm, hand in zip(joint_pair(target.roles, "forearm"), joint_pair(target.roles, "hand"), strict=True):
        bone = rest[hand] - rest[forearm]
        for joint in set(target.skeleton.subtree(forearm)) - set(target.skeleton.subtree(hand)) - mapped:
            from_elbow = rest[joint] - rest[forearm]
            share = float(dot(from_elbow, bone) / dot(bone, bone))
            if TWIST_FROM_ELBOW < share <= 1 and norm(from_elbow - share * bone) < TWIST_OFF_LINE * norm(bone):
                found.append(TwistJoint(joint, forearm, hand, share))
    return tuple(found)
