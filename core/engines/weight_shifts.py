"""A wait that never loops: weight goes from leg to leg, the chest and head turn, and each breath has its own length.

Few libraries have a stand that is long enough to learn this from, so it is laid over whatever stands.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, X, Y, Z, smoothstep
from ..body import ik
from ..body.body import Body
from ..clips.frames import RATE, Frames
from ..motion import quat

# At their fullest. Lengths are in metres, for a body of adult size.
SIDEWAYS = 0.06
FORWARD = 0.018
PELVIS_ROLL = np.radians(4.5)  # the hip over the loaded leg rises
CHEST_ROLL = np.radians(-2)
CHEST_TURN = np.radians(6)
HEAD_TURN = np.radians(14)
HEAD_NOD = np.radians(4)
BREATH = np.radians(0.6)
ON_FOUR_LEGS = 0.4  # the share of a shift that is made
REACHES = (0.45, 1.0)  # shares of the fullest, with no variety and with the most
HOLDS = (1.4, 0.7)  # likewise times as long as usual
COMING = 1.0  # seconds over which it all fades in
GOING = 0.5  # and out


class _IdleChannel(NamedTuple):
    """One kind of idle motion, which goes from one level between -1 and 1 to another. Times are the least and most."""

    moves: tuple[float, float]  # seconds
    holds: tuple[float, float]
    least: float  # of a level's size
    crossing: float  # the chance that the next level is on the other side


CHANNELS = (
    _IdleChannel((1.1, 2.0), (2.0, 7.0), 0.55, 0.85),  # sideways
    _IdleChannel((1.5, 3.5), (0.0, 1.5), 0.1, 0.7),  # forward
    _IdleChannel((1.4, 3.0), (1.0, 5.0), 0.0, 0.7),  # the chest's turn
    _IdleChannel((0.7, 1.5), (1.0, 5.0), 0.0, 0.6),  # the head's
    _IdleChannel((0.9, 2.0), (1.0, 5.0), 0.0, 0.6),  # its nod
    _IdleChannel((1.4, 2.3), (0.0, 0.3), 0.7, 1.0),  # breath
)


class WeightShifter:
    """Adds weight shifts, glances and breaths to a stand. Each frame that it is given is the next of one wait."""

    def __init__(self, body: Body, stand: Frames, variety: float, rng: np.random.Generator) -> None:
        self.rng = rng
        self.reach = float(np.interp(variety, (0, 1), REACHES))
        self.patience = float(np.interp(variety, (0, 1), HOLDS))
        self.coming = [np.zeros(1) for _ in CHANNELS]  # each one's levels, from the present frame on
        self.presence = 0.0
        each = np.eye(len(CHANNELS))
        level, more, less = (_pose_offsets(body, stand, levels) for levels in (0 * each, each, -each))
        # A parabola through the three, since a knee bends whichever way the hips go.
        self.terms = np.concatenate([(more - less) / 2, (more + less) / 2 - level])

    def throughout(self, frames: Frames) -> Frames:
        """Adds idle motion to a whole wait, which begins and ends as it was."""
        seconds = np.arange(len(frames)) / RATE
        return self._apply(frames, smoothstep(seconds / COMING) * smoothstep(seconds[::-1] / COMING))

    def next(self, frame: Frames, at_rest: bool) -> Frames:
        """Adds idle motion to one frame, fading it in while the body is at rest and out when it moves."""
        change = 1 / COMING if at_rest else -1 / GOING
        self.presence = min(max(self.presence + change / RATE, 0.0), 1.0)
        return self._apply(frame, smoothstep(np.full(1, self.presence))) if self.presence else frame

    def _apply(self, frames: Frames, shares: Array) -> Frames:
        levels = np.stack([self._draw_levels(n, len(frames)) for n in range(len(CHANNELS))], axis=1)
        levels *= self.reach * shares[:, None]
        changes = np.einsum("nt,tjx->njx", np.concatenate([levels, levels**2], axis=1), self.terms)
        rotations = quat.multiply(quat.from_vector(changes[:, 1:]), frames.rotations)
        return replace(frames, hips=frames.hips + changes[:, 0], rotations=rotations.astype("f4"))

    def _draw_levels(self, number: int, count: int) -> Array:
        channel, rng, parts = CHANNELS[number], self.rng, [self.coming[number]]
        drawn = len(parts[0])
        while drawn <= count:
            last = parts[-1][-1]
            side = np.sign(last) or rng.choice([-1, 1])
            level = rng.uniform(channel.least, 1) * (-side if rng.random() < channel.crossing else side)
            moving, holding = rng.uniform(*channel.moves) * RATE, rng.uniform(*channel.holds) * self.patience * RATE
            parts.append(last + (level - last) * smoothstep(np.arange(1, moving + holding + 1) / moving))
            drawn += len(parts[-1])
        levels = np.concatenate(parts)
        self.coming[number] = levels[count:]
        return levels[:count]


def _pose_offsets(body: Body, stand: Frames, levels: Array) -> Array:
    """The hips' move and each joint's turn, as (rows, 1 + joints, 3), for each row of levels. The feet stay."""
    skeleton = body.skeleton
    sideways, forward, chest_turn, head_turn, nod, breath = levels.T[:, :, None]
    turns = np.zeros((len(levels), len(skeleton), 3))
    if body.neck:
        turns[:, skeleton.subtree(body.neck[-1])] += (HEAD_TURN * head_turn * Z + HEAD_NOD * nod * Y)[:, None]
    shift = (SIDEWAYS * sideways * Y + FORWARD * forward * X) * body.scale
    if body.legs[0].paw:
        shift *= ON_FOUR_LEGS
    else:
        pelvis = sorted({joint for leg in body.legs for joint in skeleton.chain_to(leg.hip)[:-1]})
        turns[:, pelvis] += (PELVIS_ROLL * sideways * X)[:, None]
        chest = CHEST_ROLL * sideways * X + CHEST_TURN * chest_turn * Z + BREATH * breath * Y
        turns[:, skeleton.subtree(body.chest)] += chest[:, None]
        turns[:, body.spine[:-1]] += chest[:, None] / 2

    standing = body.pose(stand.rotations, stand.hips)
    rotations, feet = quat.multiply(quat.from_vector(turns), stand.rotations), ik.find_feet(body, standing)
    stretch, _ = ik.measure_legs(body, standing)  # the pelvis rises too, so that a leg is just as straight as it stood
    shift -= ik.measure_drops(body, body.pose(rotations, stand.hips + shift), feet, stretch).max(axis=1)[:, None] * Z
    rotations = ik.solve_legs(body, body.pose(rotations, stand.hips + shift), feet).rotations
    return np.concatenate([shift[:, None], quat.to_vector(quat.delta(stand.rotations, rotations))], axis=1)
