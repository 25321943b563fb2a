"""Plants feet as the frames come, for showing a drive. The kept take is planted again, with hindsight."""

import numpy as np

from ..arrays import Array, Z, norm, to_xy
from ..body import ik
from ..body.body import Body
from ..motion.skeleton import Motion
from ..path.ground import Ground

RELEASE = 0.08  # seconds: the half-life of a foot's correction once it lifts
FLOOR_FOLLOW = 0.1  # and of the hips' lag behind the ground
LEASH = 0.3  # metres from the engine's foot at which a planted one is dragged along


class LivePlanter:
    def __init__(self, body: Body, ground: Ground, height: float, fps: float) -> None:
        self.body, self.ground, self.floor, self.fps = body, ground, height, fps
        self.offsets = np.zeros((len(body.legs), 3))
        self.held: Array | None = None  # where each leg's heel and ball were on the frame before
        self.dip = 0.0

    def plant(self, motion: Motion, contacts: Array) -> Motion:
        """One frame, given on a level floor at zero."""
        body, legs = self.body, np.arange(len(self.body.legs))
        under = self.ground.heights(body.hips(motion.positions) * [1, 1, 0] + self.floor * Z)[0]
        self.floor += (under - self.floor) * (1 - 0.5 ** (1 / (FLOOR_FOLLOW * self.fps)))
        motion = motion.moved(self.floor * Z)
        soles = body.soles(motion)[0]
        self.offsets *= 0.5 ** (1 / (RELEASE * self.fps))
        if self.held is not None:
            pivot = (soles[:, 1, 2] < soles[:, 0, 2] + 0.003 * body.scale).astype(np.int64)
            pinned = (self.held - soles)[legs, pivot]
            pinned *= np.minimum(LEASH * body.scale / np.maximum(norm(pinned), 1e-9), 1)[:, None]
            self.offsets[contacts, :2] = pinned[contacts, :2]
        flat = (soles + self.offsets[:, None]) * [1, 1, 0] + self.floor * Z
        needed = (self.ground.heights(flat) - soles[..., 2]).max(axis=1)
        self.offsets[:, 2] = np.where(contacts, needed, np.maximum(needed, self.offsets[:, 2]))
        self.held = soles + self.offsets[:, None]

        goals = motion.positions[0, [leg.ankle for leg in body.legs]] + self.offsets
        hips, knees, ankles = (
            motion.positions[0, [getattr(leg, part) for leg in body.legs]] for part in ("hip", "knee", "ankle")
        )
        reach = 0.998 * (norm(knees - hips) + norm(ankles - knees))
        dips = (hips - goals)[:, 2] - np.sqrt(reach**2 - np.minimum(np.abs(to_xy(goals - hips)), 0.85 * reach) ** 2)
        self.dip = max(float((dips * contacts).max()), self.dip * 0.5 ** (1 / (RELEASE * self.fps)))
        motion = motion.moved(-self.dip * Z)
        rotations = motion.rotations.copy()
        for leg, goal in zip(body.legs, goals, strict=True):
            ik.bend_limb(body.skeleton, body.limb(leg), motion, goal[None], np.zeros(1), rotations)
        return body.pose(rotations, body.hips(motion.positions))
