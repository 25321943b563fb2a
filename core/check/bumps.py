"""Finds characters of one plan whose trunks or heads are inside each other."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Z, interpolate, norm, to_xy, unit
from ..body.body import Body
from ..motion.skeleton import Motion
from .evidence import Fault

# Metres, for a body of adult size.
THICKNESS = 0.1  # from the line through a trunk and a head, within which any body is solid
SKULL = 0.1  # from the head's joint to its middle
LONGEST = 1.2  # from the hips to the head
UPRIGHT = (0.9, 1.6)  # the heights of the hips and the head

BEADS = 7


class Torso(NamedTuple):
    """A character's trunk and head through a take, as a string of beads."""

    name: str
    frame_start: int
    beads: Array  # (frames, BEADS, 3), from the hips on
    size: float

    @staticmethod
    def of(name: str, frame_start: int, body: Body, motion: Motion) -> "Torso":
        chest, head = (motion.positions[:, joint] for joint in (body.chest, body.roles.get("head", body.chest)))
        line = np.array([body.hips(motion.positions), chest, head + SKULL * body.scale * unit(head - chest)])
        beads = interpolate(line, np.linspace(0, 2, BEADS)).swapaxes(0, 1)
        return Torso(name, frame_start, beads.astype(np.float32), body.scale)

    @staticmethod
    def upright(name: str, frame_start: int, feet: Array, size: float) -> "Torso":
        """That of someone of whom only the (frames, 3) places on the floor are known."""
        return Torso(name, frame_start, feet[:, None] + size * np.linspace(*UPRIGHT, BEADS)[:, None] * Z, size)

    def between(self, first: int, end: int) -> Array:
        return self.beads[first - self.frame_start : end - self.frame_start]


def find_bumps(own: Torso, others: Iterable[Torso]) -> Iterator[Fault]:
    """A blemish for each of the others that a character passes through, on the frame when they are deepest."""
    for other in others:
        first = max(own.frame_start, other.frame_start)
        end = min(own.frame_start + len(own.beads), other.frame_start + len(other.beads))
        if end <= first:
            continue
        ours, theirs, sizes = own.between(first, end), other.between(first, end), own.size + other.size
        rows = np.flatnonzero(np.abs(to_xy(ours[:, 0] - theirs[:, 0])) < LONGEST * sizes)
        if not len(rows):
            continue
        apart = norm(ours[rows, :, None] - theirs[rows, None]).min(axis=(1, 2))
        if apart.min() < THICKNESS * sizes:
            cause = f"{own.name!r} and {other.name!r} pass through each other"
            yield Fault(first + int(rows[apart.argmin()]), "bump", cause, gross=False)
