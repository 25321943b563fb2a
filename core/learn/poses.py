"""Poses as a network sees them: a few dozen numbers, in which distance is about how far the joints are apart."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, dot, norm, principal_axes, to_xy, unit
from ..body.body import Body
from ..clips.frames import Frames
from ..motion import quat
from .products import product

CODE_SIZE = 64
SHORTEST_LEVER = 0.03  # metres, for a body of adult size
MOST_CARRIED = 4  # joints under a bone that count towards its lever
LEG_WEIGHT = 2.0  # since an error there shows as sliding
HIPS_WEIGHT = 3.0


@dataclass(frozen=True, eq=False)
class PoseCode:
    """A *pose* is a row of the hips' place and each joint's quaternion. Its *code* is its principal components."""

    mean: Array
    levers: Array  # metres that a unit of each column moves the body
    axes: Array  # (columns, components), the widest first
    spreads: Array  # of each component

    @staticmethod
    def fit(body: Body, frames: Frames) -> "PoseCode":
        poses = _flatten_poses(frames, quat.mean(frames.rotations))
        levers = np.r_[np.full(3, HIPS_WEIGHT), np.repeat(2 * _joint_levers(body), 4)] / body.scale
        weighted = ((poses - poses.mean(axis=0)) * levers).astype(np.float32)
        axes = principal_axes(weighted, CODE_SIZE)[::-1].T.astype(np.float32)
        return PoseCode(poses.mean(axis=0), levers, axes, product(weighted, axes).std(axis=0))

    @cached_property
    def spread(self) -> float:
        """How far a pose usually is from the mean."""
        return float(norm(self.spreads))

    @cached_property
    def _decoder(self) -> Array:
        return np.ascontiguousarray(self.axes.T / self.levers)

    def poses(self, frames: Frames) -> Array:
        return _flatten_poses(frames, self.mean[3:].reshape(-1, 4))

    def encode(self, poses: Array) -> Array:
        return product(((poses - self.mean) * self.levers).astype(np.float32), self.axes)

    def decode(self, codes: Array) -> Array:
        return self.mean + product(codes, self._decoder)


def even_out(spreads: Array) -> Array:
    """Scales between each column's own spread, which would make too much of the least, and the widest."""
    return np.sqrt(spreads * spreads.max())


def split_pose(poses: Array) -> tuple[Array, Array]:
    return poses[..., :3], unit(poses[..., 3:].reshape(*poses.shape[:-1], -1, 4))


def _flatten_poses(frames: Frames, usual: Array) -> Array:
    """A row for each pose. Of a rotation's two quaternions it has the one nearer to the joint's usual one."""
    rotations = np.where(dot(frames.rotations, usual)[..., None] < 0, -frames.rotations, frames.rotations)
    return np.concatenate([frames.hips, rotations.reshape(len(frames), -1)], axis=1)


def _joint_levers(body: Body) -> Array:
    skeleton = body.skeleton
    levers = np.zeros(len(skeleton))
    for joint, children in enumerate(skeleton.children):
        bones = skeleton.offsets[children] if children else skeleton.tips[[joint]] - skeleton.rest[joint]
        carried = min(len(skeleton.subtree(joint)), MOST_CARRIED)
        levers[joint] = max(norm(bones).max(), SHORTEST_LEVER * body.scale) * np.sqrt(carried)
    levers[skeleton.chain_to(body.top)[:-1]] = SHORTEST_LEVER * body.scale  # they only carry travel
    in_legs = {joint for leg in body.legs for joint in skeleton.subtree(leg.hip)}
    in_back = {joint for leg in body.legs[2:] for joint in skeleton.chain_to(leg.hip)}  # which carries forelegs
    levers[sorted(in_legs | in_back - set(skeleton.chain_to(body.top)[:-1]))] *= LEG_WEIGHT
    return levers


class FootPoints:
    """The heels and balls of poses, many times quicker than posing the whole body."""

    def __init__(self, body: Body) -> None:
        def reach(joint: int) -> Array:
            """The (joints, 3) bones that each joint's rotation turns, on the way to this joint."""
            bones = np.zeros((len(body.skeleton), 3))
            for lower in body.skeleton.chain_to(joint)[1:]:
                bones[body.skeleton.parents[lower]] = body.skeleton.offsets[lower]
            return bones

        hips = (reach(body.legs[0].hip) + reach(body.legs[1].hip)) / 2
        points = []
        for leg in body.legs:
            for on_foot in (leg.ball if leg.paw else leg.heel, leg.ball):
                points.append(reach(leg.ankle) - hips)
                points[-1][leg.ankle] += on_foot
        self.joints = np.flatnonzero(np.any(points, axis=(0, 2)))
        self.bones = np.array(points)[:, self.joints]

    def __call__(self, hips: Array, rotations: Array) -> Array:
        """The (..., legs, 2) heels and balls, as complex places on the floor in the root's space."""
        reaches = quat.rotate(rotations[..., None, self.joints, :], self.bones).sum(axis=-2)
        return to_xy(hips[..., None, :] + reaches).reshape(*hips.shape[:-1], -1, 2)
