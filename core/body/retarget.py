"""Carries motion from one body to another. Rotations are measured from the stance, so they carry over as they are."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, X, dot, norm, unit
from ..errors import StridepathError
from ..motion import quat
from ..motion.skeleton import Motion
from . import names
from .anatomy import SIDES
from .body import Body


@dataclass(frozen=True, eq=False)
class Retarget:
    """Each target joint turns as a mix of two source joints."""

    source: Body
    target: Body
    first: Array
    second: Array
    share: Array
    driven: Array  # per target joint: false for those that merely follow their parent
    twists: tuple[tuple[int, int, int, float], ...]  # joint, its forearm, its hand, share of the hand's twist
    arm_space: float = 0.0  # radians that the arms are held further from the body

    @property
    def ratio(self) -> float:
        return self.target.scale / self.source.scale

    def rotations(self, source: Array) -> Array:
        rotations = source[:, self.first].astype(float)
        mixed = np.flatnonzero(self.share)
        rotations[:, mixed] = quat.slerp(rotations[:, mixed], source[:, self.second[mixed]], self.share[mixed])
        rest = self.target.skeleton.rest
        for joint, forearm, hand, share in self.twists:
            axis = unit(rest[hand] - rest[forearm])
            wrist = quat.multiply(quat.inverse(rotations[:, forearm]), rotations[:, hand])
            rotations[:, joint] = quat.multiply(
                rotations[:, forearm], quat.about(axis, share * quat.twist(wrist, axis))
            )
        for side, sign in zip(SIDES, (1, -1), strict=True) if self.arm_space else ():
            arm = self.target.skeleton.branch(self.target.roles[f"upper_arm.{side}"])
            outward = quat.about(quat.rotate(rotations[:, self.target.chest], X), sign * self.arm_space)
            rotations[:, arm] = quat.multiply(outward[:, None], rotations[:, arm])
        return rotations

    def hips(self, source: Array) -> Array:
        """The target's (frames, 3) hips: travel and bounce in proportion to the legs."""
        return source * self.ratio + [0, 0, self.target.hip_height - self.source.hip_height * self.ratio]

    def __call__(self, motion: Motion) -> Motion:
        return self.target.pose(self.rotations(motion.rotations), self.hips(self.source.hips(motion.positions)))


def retarget(source: Body, target: Body, arm_space: float = 0.0) -> Retarget:
    if len(source.legs) != len(target.legs):
        raise StridepathError(
            f"Motion on {len(source.legs)} legs cannot be given to a body on {len(target.legs)}. "
            "Use clips of the same kind of creature"
        )
    skeleton = target.skeleton
    mix = {joint: (source.roles[role],) * 2 + (0.0,) for role, joint in target.roles.items() if role in source.roles}
    for ours, theirs in zip(target.legs, source.legs, strict=True):
        if ours.toe is not None and theirs.toe is not None:
            mix[ours.toe] = (theirs.toe, theirs.toe, 0)
    for joint in skeleton.lineage(target.pelvis)[len(skeleton.lineage(target.top)) - 1 :]:
        mix[joint] = (source.pelvis, source.pelvis, 0)
    mix = _spread(source, target, (source.top, source.chest), (target.top, target.chest)) | mix
    if "head" in source.roles and "head" in target.roles:
        mix = _spread(source, target, (source.chest, source.roles["head"]), (target.chest, target.roles["head"])) | mix
    namesakes = _namesakes(source, target)
    mix = mix | namesakes if _same_hierarchy(source, target) else namesakes | mix
    twists = _twists(target, set(mix))
    driven = np.isin(np.arange(len(skeleton)), [*mix, *(twist[0] for twist in twists)])
    for joint, parent in enumerate(skeleton.parents):
        mix.setdefault(joint, mix.get(parent, (source.pelvis, source.pelvis, 0)))
    first, second, share = zip(*(mix[joint] for joint in range(len(skeleton))), strict=True)
    return Retarget(source, target, np.array(first), np.array(second), np.array(share), driven, twists, arm_space)


def _same_hierarchy(source: Body, target: Body) -> bool:
    return len(_namesakes(source, target)) == len(target.skeleton.branch(target.top))


def _namesakes(source: Body, target: Body) -> dict[int, tuple[int, int, float]]:
    """Joints with the same name under the same name, such as a tail's."""

    def keys(body: Body) -> dict[tuple[str, ...], int]:
        plain = [" ".join(names.words(name)) or name for name in body.skeleton.names]
        parents = body.skeleton.parents
        return {(plain[j], "" if j == body.top else plain[parents[j]]): j for j in body.skeleton.branch(body.top)}

    if source is target:
        return {joint: (joint, joint, 0.0) for joint in target.skeleton.branch(target.top)}
    theirs = keys(source)
    return {joint: (theirs[key], theirs[key], 0.0) for key, joint in keys(target).items() if key in theirs}


def _spread(
    source: Body, target: Body, theirs: tuple[int, int], ours: tuple[int, int]
) -> dict[int, tuple[int, int, float]]:
    """Shares the bend of one chain out along another, by how far along it each joint is."""

    def chain(body: Body, ends: tuple[int, int]) -> tuple[list[int], Array]:
        line = body.skeleton.lineage(ends[1])
        line = line[line.index(ends[0]) :] if ends[0] in line else [ends[1]]
        along = np.cumsum(np.r_[0, norm(np.diff(body.skeleton.rest[line], axis=0)) + 1e-3 * body.scale])
        middles = np.r_[0, (along[1:-1] + along[2:]) / 2, 1.2 * along[-1]][: len(line)]
        return line, middles / max(middles[-1], 1e-9)

    (from_joints, from_places), (joints, places) = chain(source, theirs), chain(target, ours)
    at = np.interp(places, from_places, np.arange(len(from_joints)))
    last = len(from_joints) - 1
    return {
        j: (from_joints[int(a)], from_joints[min(int(a) + 1, last)], a % 1)
        for j, a in zip(joints[1:], at[1:], strict=True)
    }


def _twists(target: Body, mapped: set[int]) -> tuple[tuple[int, int, int, float], ...]:
    """Spare joints along a forearm take up part of the hand's twist."""
    found, rest = [], target.skeleton.rest
    for side in SIDES:
        forearm, hand = target.roles[f"forearm.{side}"], target.roles[f"hand.{side}"]
        bone = rest[hand] - rest[forearm]
        for joint in set(target.skeleton.branch(forearm)) - set(target.skeleton.branch(hand)) - mapped:
            share = float(dot(rest[joint] - rest[forearm], bone) / dot(bone, bone))
            if 0.1 < share <= 1 and norm(rest[joint] - rest[forearm] - share * bone) < 0.05 * norm(bone):
                found.append((joint, forearm, hand, share))
    return tuple(found)
