"""A few of a character's vertices, and convex colliders around them, to know where its surface is in any pose."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, Z, dot, norm, to_xyz
from ..motion import quat
from ..motion.skeleton import Motion, Skeleton

MOSTLY = 0.5  # of a vertex's weight
# Closer together near the level, since trunk and legs are long and upright in the stance.
_RINGS = np.radians([-60, -30, -12, 0, 12, 30, 60])[:, None]
_AROUND = np.exp(2j * np.pi * np.arange(16) / 16)
DIRECTIONS = np.r_[to_xyz(np.cos(_RINGS) * _AROUND, np.sin(_RINGS)).reshape(-1, 3), [Z, -Z]]
_ACROSS = np.ascontiguousarray(DIRECTIONS.T)
AXES = np.r_[np.eye(3), -np.eye(3)]


class Vertices(NamedTuple):
    points: Array  # (n, 3) in the skeleton's rest pose
    weights: Array  # (n, joints), each row adding up to 1

    def sum_weights(self, joints: list[int]) -> Array:
        """How much of each vertex these joints move."""
        return self.weights[:, joints].sum(axis=1)

    def pick(self, which: Array) -> "Vertices":
        return Vertices(self.points[which], self.weights[which])

    def pick_weighted_to(self, joints: list[int]) -> "Vertices":
        """The vertices that mostly follow these joints."""
        return self.pick(self.sum_weights(joints) > MOSTLY)


@dataclass(frozen=True, eq=False)
class Skin:
    """Points that follow a few joints, blended as Blender blends them."""

    joints: list[int]
    weights: Array  # (points, joints)
    offsets: Array  # (points, joints, 3) from each joint, in the stance

    def __len__(self) -> int:
        return len(self.weights)

    def deform(self, motion: Motion) -> Array:
        """The (frames, points, 3) world positions of the points in a motion."""
        return self.deform_by_joints(motion.positions[:, self.joints], motion.rotations[:, self.joints])

    def deform_by_joints(self, positions: Array, rotations: Array) -> Array:
        """The (frames, points, 3) world positions of the points, from the transforms of the skin's own joints."""
        transforms = np.concatenate([quat.to_matrix(rotations), positions[..., None]], axis=-1)
        rows = transforms.swapaxes(1, 2).reshape(len(positions), 3, 4 * len(self.joints))
        points = np.concatenate([self.offsets, np.ones((*self.weights.shape, 1))], axis=-1) * self.weights[..., None]
        return np.einsum("fak,nk->fna", rows, points.reshape(len(self), -1))

    def subsample(self, standing: Skeleton, count: int) -> "tuple[Skin, float]":
        """The skin with `count` evenly spread points, and how far any dropped point is from the nearest kept one."""
        points = self.deform(standing.still())[0]
        kept, apart = [0], norm(points - points[0])
        for _ in range(count - 1):
            kept.append(int(apart.argmax()))
            apart = np.minimum(apart, norm(points - points[kept[-1]]))
        return Skin(self.joints, self.weights[kept], self.offsets[kept]), float(apart.max())

    def keep_outermost(self, standing: Skeleton, blends: int = 0, spacing: float = 0) -> "Skin":
        """The skin with only the points that can touch a floor first: each joint's, in `blends` steps of weight.

        An edge may reach in between those, so with `spacing` one is kept in each cube of that size too.
        """
        points = self.deform(standing.still())[0]
        groups = self.weights.argmax(axis=1) * (blends + 1) + np.round(self.weights.max(axis=1) * blends)
        kept = set(dot(points[:, None], DIRECTIONS).argmax(axis=0).tolist())
        for group in np.unique(groups):
            members = np.flatnonzero(groups == group)
            kept.update(members[dot(points[members, None], AXES).argmax(axis=0)].tolist())
        if spacing:
            kept.update(np.unique(np.floor(points / spacing), axis=0, return_index=True)[1].tolist())
        return Skin(self.joints, self.weights[sorted(kept)], self.offsets[sorted(kept)])


def bind(vertices: Vertices, joints: list[int], skeleton: Skeleton, stance: Array) -> Skin:
    """A skin of the vertices, moved by these joints alone. `skeleton` is in its own rest pose."""
    weights = vertices.weights[:, joints] / np.maximum(vertices.sum_weights(joints), TINY)[:, None]
    return Skin(joints, weights, quat.rotate(stance[joints], vertices.points[:, None] - skeleton.rest[joints]))


def bind_rigidly(joints: list[int], owners: list[int], offsets: Array) -> Skin:
    """A skin whose points each follow one of the joints, at (points, 3) offsets from it in the stance."""
    weights = np.equal.outer(owners, joints).astype(float)
    return Skin(joints, weights, np.repeat(offsets[:, None], len(joints), axis=1))


@dataclass(frozen=True, eq=False)
class ConvexCollider:
    """The convex shape around the flesh on one joint, measured from that joint in the stance."""

    joint: int
    extents: Array  # along each of DIRECTIONS
    box: Array  # and of AXES

    @staticmethod
    def around(joint: int, offsets: Array) -> "ConvexCollider":
        extents, box = (dot(offsets[:, None], directions).max(axis=0) for directions in (DIRECTIONS, AXES))
        return ConvexCollider(joint, extents, box)

    def measure_box_gaps(self, local: Array) -> Array:
        """How far each of the (..., 3) points is outside its box, along the axis on which that is furthest."""
        return np.maximum(local - self.box[:3], -local - self.box[3:]).max(axis=-1)


def measure_penetration(solids: tuple[ConvexCollider, ...], motion: Motion, points: Array, near: float) -> Array:
    """Per frame: how far inside any collider the deepest of the (frames, n, 3) points is. Never less than `-near`."""
    centres = points.mean(axis=1)
    radii = norm(points - centres[:, None]).max(axis=1)
    deepest = np.full(len(points), -near)
    for solid in solids:
        turns, origins = quat.to_matrix(motion.rotations[:, solid.joint]), motion.positions[:, solid.joint]
        rows = np.flatnonzero(solid.measure_box_gaps(np.einsum("fab,fa->fb", turns, centres - origins)) < radii + near)
        local = np.einsum("fab,fna->fnb", turns[rows], points[rows] - origins[rows, None])
        # A point is no deeper in the solid than in its box.
        is_near = solid.measure_box_gaps(local) < -deepest[rows, None]
        inside = np.full(is_near.shape, -near)
        inside[is_near] = (solid.extents - np.einsum("na,ad->nd", local[is_near], _ACROSS)).min(axis=1)
        deepest[rows] = np.maximum(deepest[rows], inside.max(axis=1))
    return deepest
