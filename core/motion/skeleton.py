"""A hierarchy of joints, and motion on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array, interpolate
from . import quat


@dataclass(frozen=True, eq=False)
class Motion:
    """Joint poses over time, in world space. A joint's rotation is its turn away from the skeleton's rest pose."""

    positions: Array  # (frames, joints, 3)
    rotations: Array  # (frames, joints, 4)

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, frames: slice | Array) -> "Motion":
        return Motion(self.positions[frames], self.rotations[frames])

    def at(self, frames: Array) -> "Motion":
        """The motion at fractional frames."""
        return Motion(interpolate(self.positions, frames), quat.sample(self.rotations, frames))

    def with_rows(self, rows: slice | Array, part: "Motion") -> "Motion":
        """A copy of the motion that has `part` on these rows."""
        positions, rotations = self.positions.copy(), self.rotations.copy()
        positions[rows], rotations[rows] = part.positions, part.rotations
        return Motion(positions, rotations)

    def translate(self, shift: Array) -> "Motion":
        """Translates the motion by one (3,) shift, or by one for each frame."""
        return Motion(self.positions + shift[..., None, :], self.rotations)

    def transform(self, rotation: Array, scale: float = 1.0) -> "Motion":
        """Rotates and scales the motion about the world's origin."""
        return Motion(quat.rotate(rotation, self.positions) * scale, quat.multiply(rotation, self.rotations))

    @staticmethod
    def concatenate(parts: "list[Motion]") -> "Motion":
        return Motion(np.concatenate([p.positions for p in parts]), np.concatenate([p.rotations for p in parts]))


@dataclass(frozen=True, eq=False)
class Skeleton:
    names: tuple[str, ...]
    parents: tuple[int, ...]  # -1 for none
    rest: Array  # (joints, 3) positions
    tips: Array  # (joints, 3) where each joint's bone ends, at rest

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def offsets(self) -> Array:
        """Each joint's rest position relative to its parent's."""
        parents = np.array(self.parents)
        return self.rest - np.where(parents[:, None] < 0, 0, self.rest[parents])

    @cached_property
    def children(self) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in self.names]
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                found[parent].append(joint)
        return found

    def chain_to(self, joint: int) -> list[int]:
        """The joints from the top of the hierarchy down to `joint`, which is the last."""
        line = []
        while joint >= 0:
            line.append(joint)
            joint = self.parents[joint]
        return line[::-1]

    def chain_from(self, base: int, joint: int) -> list[int]:
        """The joints that lead down to `joint`, after its line parts from that of `base`."""
        shared = self.chain_to(base)
        return [each for each in self.chain_to(joint) if each not in shared]

    def subtree(self, joint: int) -> list[int]:
        """`joint` and everything under it, parents first."""
        found = [joint]
        for member in found:
            found.extend(self.children[member])
        return found

    def turn_subtree(self, rotations: Array, joint: int, turn: Array) -> None:
        """Applies a (..., 4) turn to a joint and all under it, in (..., joints, 4) world `rotations`."""
        branch = self.subtree(joint)
        rotations[..., branch, :] = quat.multiply(turn[..., None, :], rotations[..., branch, :])

    def aim(self, rotations: Array, joint: int, vector: Array, direction: Array) -> None:
        """Swings a joint's subtree in `rotations`, so that what was `vector` at rest points in `direction`."""
        self.turn_subtree(rotations, joint, quat.swing(quat.rotate(rotations[..., joint, :], vector), direction))

    def common_ancestor(self, a: int, b: int) -> int:
        """The lowest joint that holds both, or -1."""
        shared = [x for x, y in zip(self.chain_to(a), self.chain_to(b), strict=False) if x == y]
        return shared[-1] if shared else -1

    def positions(self, rotations: Array) -> Array:
        """Joint positions for (..., joints, 4) world rotations, with the top joints at rest."""
        positions = quat.rotate(rotations[..., self.parents, :], self.offsets)
        for joint, parent in enumerate(self.parents):
            if parent < 0:
                positions[..., joint, :] = self.rest[joint]
            else:
                positions[..., joint, :] += positions[..., parent, :]
        return positions

    def forward(self, offsets: Array, local_rotations: Array) -> Motion:
        """Forward kinematics, from each joint's (frames, joints, ...) offset and rotation in its parent's space."""
        positions = offsets.copy()
        rotations = local_rotations.copy()
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                positions[:, joint] = positions[:, parent] + quat.rotate(rotations[:, parent], offsets[:, joint])
                rotations[:, joint] = quat.multiply(rotations[:, parent], local_rotations[:, joint])
        return Motion(positions, rotations)

    def local_offsets(self, motion: Motion) -> Array:
        """Where each joint is in its parent's space: (frames, joints, 3). Meaningless for top joints."""
        parents = list(self.parents)
        return quat.rotate(quat.inverse(motion.rotations[:, parents]), motion.positions - motion.positions[:, parents])

    def with_rest_pose(self, rotations: Array) -> "Skeleton":
        """The skeleton whose rest pose is this one under (joints, 4) world rotations."""
        rest = self.positions(rotations)
        return replace(self, rest=rest, tips=rest + quat.rotate(rotations, self.tips - self.rest))

    def translate(self, shift: Array, scale: float = 1.0) -> "Skeleton":
        return replace(self, rest=self.rest * scale + shift, tips=self.tips * scale + shift)

    def still(self) -> Motion:
        """The rest pose, as one frame."""
        return Motion(self.rest[None], quat.identity(1, len(self)))


def sum_offsets(parents: Sequence[int], offsets: Array) -> Array:
    """The joints' positions, from each one's (joints, 3) offset from its parent, or from the origin."""
    positions = offsets.copy()
    for joint, parent in enumerate(parents):
        if parent >= 0:
            positions[joint] += positions[parent]
    return positions
