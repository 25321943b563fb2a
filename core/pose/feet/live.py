"""Plants feet as the frames come, for showing a drive. The kept take is planted again, with hindsight."""

import numpy as np

from ...arrays import Array, Z, norm, to_xy, to_xyz
from ...body import ik
from ...body.body import Body
from ...motion.skeleton import Motion
from ...path.ground import Ground
from .foot import warp_stride

RELEASE = 0.08  # seconds: the half-life of a foot's correction once it lifts
FLOOR_FOLLOW = 0.1  # and of the hips' lag behind the ground
LEASH = 0.3  # metres from the engine's foot at which a planted one is dragged along
BODY_SPAN = np.linspace(-0.15, 0.2, 6)  # metres ahead of the hips over which the ground's height is averaged
FOOT_AHEAD = np.array([0.1, 0.2])  # metres ahead of a swinging foot that it starts to rise for
LONGEST_REACH = 0.998  # of a leg's length
WIDEST_REACH = 0.85  # of that, over the floor, that the hips come down for
FOOT_SPEED = 2.0  # m/s, up to an edge or down from one


class LivePlanter:
    """A causal foot lock: it pins each foot where it lands, and lets the correction decay once it lifts."""

    def __init__(self, body: Body, ground: Ground, height: float, fps: float) -> None:
        self.body, self.ground, self.floor, self.fps = body, ground, height, fps
        self.offsets = np.zeros((len(body.legs), 3))
        self.held: Array | None = None  # where each leg's heel and ball were on the frame before
        self.dip = 0.0

    def plant(self, motion: Motion, contacts: Array, travel: complex = 1, stride: float = 1.0) -> Motion:
        """Plants one frame, given on a level floor at zero. It goes along `travel`, with this share of its stride."""
        body, legs = self.body, np.arange(len(self.body.legs))
        hips = body.hips(motion.positions)[0]
        self.ground = self.ground.attach_track(to_xy(hips[None]), np.array([self.floor]), body.scale)
        along = to_xyz(to_xy(hips) + travel * BODY_SPAN * body.scale, self.floor)
        under = self.ground.heights(along).mean()
        self.floor += (under - self.floor) * (1 - 0.5 ** (1 / (FLOOR_FOLLOW * self.fps)))
        motion = motion.translate(self.floor * Z)
        ankles = motion.positions[0, [leg.ankle for leg in body.legs]]
        shortened = np.concatenate([warp_stride(leg, motion, travel, stride, self.floor) for leg in body.legs])
        soles = body.soles(motion)[0] + (shortened - ankles)[:, None]
        self.offsets *= 0.5 ** (1 / (RELEASE * self.fps))
        if self.held is not None:
            pivot = (soles[:, 1, 2] < soles[:, 0, 2] + 0.003 * body.scale).astype(np.int64)
            pinned = (self.held - soles)[legs, pivot]
            pinned *= np.minimum(LEASH * body.scale / np.maximum(norm(pinned), 1e-9), 1)[:, None]
            self.offsets[contacts, :2] = pinned[contacts, :2]
        self.offsets[:, 2] = self._measure_lifts(soles + self.offsets[:, None] * [1, 1, 0], contacts, travel)
        self.held = soles + self.offsets[:, None]

        feet = [ik.FootTarget(goal[None]) for goal in shortened + self.offsets]
        drops = ik.measure_drops(body, motion, feet, LONGEST_REACH * ik.measure_legs(body, motion)[1], WIDEST_REACH)
        self.dip = max(float((drops * contacts).max()), self.dip * 0.5 ** (1 / (RELEASE * self.fps)))
        return ik.solve_legs(body, ik.lower_pelvis(motion, drops * contacts, least=self.dip), feet)

    def _measure_lifts(self, soles: Array, contacts: Array, travel: complex) -> Array:
        """How far to raise each foot. Over uneven ground it starts up before an edge, and comes down at a pace."""
        scale = self.body.scale
        flat = soles * [1, 1, 0] + self.floor * Z
        needed = (self.ground.heights(flat) - soles[..., 2]).max(axis=1)
        lifts = np.where(contacts, needed, np.maximum(needed, self.offsets[:, 2]))
        if self.ground.probe is None or self.held is None:
            return lifts
        ahead = self.ground.heights(flat[:, 1:] + to_xyz(travel * FOOT_AHEAD * scale)).max(axis=1)
        before, most = self.held[..., 2].min(axis=1), FOOT_SPEED * scale / self.fps
        lowest = soles[..., 2].min(axis=1)
        rising = np.where(contacts, -np.inf, np.minimum(ahead, before + most))
        return np.maximum(lifts, np.maximum(rising, before - most) - lowest)
