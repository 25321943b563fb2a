"""A thing of the set that a take moves over the floor, such as a chair or a door, and the hands that move it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, Z
from ..motion import quat
from ..path.scenery import Scenery


@dataclass(frozen=True, eq=False)
class Handhold:
    """Where a palm takes hold of a thing. It is in the world, with the thing where the take finds it.

    Each of its vectors is one for the whole hold, or has a row for each frame of a hand that shifts its grip.
    """

    side: str  # of the hand
    point: Array
    along: Array  # the way that the fingers point
    normal: Array  # out of the palm
    frames: tuple[int, int] = (0, 0)  # the first and last scene frame on which it holds

    def sample(self, frames: Array) -> tuple[Array, Array, Array]:
        """Its point, `along` and `normal` on each of these scene frames."""
        rows = (np.clip(frames, *self.frames) - self.frames[0]).astype(np.int64)
        shape = self.frames[1] + 1 - self.frames[0], 3
        point, along, normal = (np.broadcast_to(each, shape)[rows] for each in (self.point, self.along, self.normal))
        return point, along, normal


@dataclass(frozen=True, eq=False)
class PropMove:
    """A thing's slide, and its turn about the vertical through `pivot`, from where the take finds it.

    The arrays have a row for each scene frame from `first`. Before those it has not moved, and after them it stays.
    """

    name: str  # of the object that is keyed
    parts: tuple[str, ...]  # of all that go with it, itself too
    first: int
    pivot: Array
    shifts: Array  # (frames, 3)
    yaws: Array
    holds: tuple[Handhold, ...] = ()

    @property
    def last(self) -> int:
        return self.first + len(self.yaws) - 1

    def sample(self, frames: Array) -> tuple[Array, Array]:
        """The shift and the rotation on each of these scene frames."""
        rows = np.clip(frames - self.first, 0, len(self.yaws) - 1).astype(np.int64)
        has_begun = frames >= self.first
        return self.shifts[rows] * has_begun[:, None], quat.about(Z, self.yaws[rows] * has_begun)

    def carry(self, point: Array, frames: Array) -> Array:
        """Where a point of the thing is on each of these scene frames."""
        shifts, turns = self.sample(frames)
        return self.pivot + shifts + quat.rotate(turns, point - self.pivot)

    def matrices(self, frames: Array) -> Array:
        """(frames, 4, 4), from where the take finds the thing to where it is on these scene frames."""
        matrices = np.tile(np.eye(4), (len(frames), 1, 1))
        matrices[:, :3, :3] = quat.to_matrix(self.sample(frames)[1])
        matrices[:, :3, 3] = self.carry(np.zeros(3), frames)
        return matrices


def combine_moves(moves: Sequence[PropMove], frames: Array) -> Array:
    """The matrices of one thing on these scene frames. Each of its moves takes over from the one before."""
    matrices = np.tile(np.eye(4), (len(frames), 1, 1))
    for move in sorted(moves, key=lambda move: move.first):
        matrices[frames >= move.first] = move.matrices(frames[frames >= move.first])
    return matrices


def animate_scenery(scenery: Scenery, moves: Sequence[PropMove]) -> Scenery:
    """The scenery with each moved thing where it is on each frame, on top of any animation of its own."""

    def animation(names: Sequence[str], frames: Array) -> Array:
        own, still = scenery.sample_movements(frames), np.eye(4)
        moved = (combine_moves([move for move in moves if name in move.parts], frames) for name in names)
        return np.array([matrices @ own.get(name, still) for name, matrices in zip(names, moved, strict=True)])

    return replace(scenery, moving=scenery.moving.union(*(move.parts for move in moves)), animation=animation)
