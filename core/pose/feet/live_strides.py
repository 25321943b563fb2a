"""Shortens a drive's strides on slopes and stairs as the frames come, and aims each step at the next tread."""

import numpy as np

from ...arrays import Array, to_xy, to_xyz
from ...body.clearance import CLAMBER
from ...body.retarget import Retargeter
from ...clips.frames import RATE, Frames
from ...library.library import MotionLibrary
from ...locomotion.stride import limit_growth
from ...path.ground import SAMPLE, Ground, GroundProfile
from ...path.stairs import APPROACH, find_stride_shares

# Lengths are in metres, for a body of adult size.
LOOK_BACK = 0.8  # from the hips, as far as which the ground is probed
LOOK_AHEAD = 0.8  # likewise, beyond the steps over which a stride shortens for a flight
GLANCE = 6  # one in this many of those places is probed first, to see whether the ground is level
LEVEL = 0.01
HALF_LIFE = 0.06  # seconds, of a change in the stride
AIM_LIMITS = (0.6, 1.5)  # times the stride that the ground calls for
AIM_WITHIN = 0.6  # treads from where a step would land by itself
LAST_AIM = 0.3  # the share of a step before a footfall from which the aim gets no sharper


class LiveStrides:
    """The root's track over the ground, at the library's size and rate, and the share of each frame's stride kept."""

    def __init__(
        self, library: MotionLibrary, retargeter: Retargeter, ground: Ground, place: complex, height: float
    ) -> None:
        self.library, self.retargeter, self.ground, self.floor = library, retargeter, ground, height
        self.places, self.shares = [place], [1.0]
        self.travel = 1 + 0j  # its direction
        self.step_length = library.gaits[library.find_gait(None)].step_length
        self.down = np.ones(2, bool)  # of four legs, the hind pair counts the treads
        self.landed = 0  # the leg that did so last
        self.aim = 1.0  # as it was when that foot was last down
        self.profile: GroundProfile | None = None  # None where the ground is level

    def step(self, frame: Frames, heading: float) -> None:
        """Moves the root on by one frame. `heading` is that of the frame before."""
        move = complex(frame.step[0] * np.exp(1j * heading))
        share = self.shares[-1]
        if move:
            self.travel = move / abs(move)
        if move and self.ground.probe is not None:
            self._follow_gait(frame)
            share += (self._choose_share(frame) - share) * (1 - 0.5 ** (1 / (HALF_LIFE * RATE)))
        self.shares.append(limit_growth(share, self.shares[-1]))
        self.places.append(self.places[-1] + move * self.shares[-1])

    def _follow_gait(self, frame: Frames) -> None:
        label, down = int(frame.label[0]), frame.contacts[0, :2]
        if label in self.library.gaits and self.library.travels(label):
            self.step_length = self.library.gaits[label].step_length
        if (down & ~self.down).any():
            self.landed = int((down & ~self.down).argmax())
        self.down = down

    def _choose_share(self, frame: Frames) -> float:
        body, ratio = self.retargeter.target, self.retargeter.ratio
        step = self.step_length * ratio
        run = np.arange(-LOOK_BACK, LOOK_AHEAD + APPROACH * step / body.scale, SAMPLE) * body.scale
        points = to_xyz(self.places[-1] * ratio + self.travel * run, self.floor)
        glance = self.ground.heights(points[::GLANCE])
        if np.ptp(glance) < LEVEL * body.scale:
            self.floor, self.profile = float(glance[0]), None
            return 1.0
        floor = self.ground.heights(points)
        rises = np.diff(floor, prepend=floor[0])
        walls = np.cumsum(rises * (np.abs(rises) > CLAMBER * body.scale))  # which are stopped at, and not climbed
        floor = floor - walls + walls[np.searchsorted(run, 0)]
        self.floor = float(np.interp(0, run, floor))
        shares, flights = find_stride_shares(run, floor, body, step)
        share = float(np.interp(0, run, shares))
        unshortened = np.cumsum(np.gradient(run) / shares)
        unshortened -= np.interp(0, run, unshortened)
        self.profile = GroundProfile(unshortened / ratio, floor / ratio)
        if not flights:
            self.aim = 1.0
        elif self.down[self.landed]:
            self.aim = self._aim_at_tread(frame, run, unshortened, flights[0])
        return share * self.aim

    def _aim_at_tread(self, frame: Frames, run: Array, unshortened: Array, treads: Array) -> float:
        """The factor on the stride that brings the next footfall onto the nearest tread."""
        body, ratio = self.library.body, self.retargeter.ratio
        ankle = body.pose(frame.rotations, frame.hips).positions[0, body.legs[self.landed].ankle]
        ahead = (to_xy(ankle) * np.exp(-1j * np.angle(frame.step[0]))).real
        left = max(self.step_length + ahead, LAST_AIM * self.step_length) * ratio
        lands = float(np.interp(left, unshortened, run))
        miss = treads[np.abs(treads - lands).argmin()] - lands
        if abs(miss) > AIM_WITHIN * np.diff(treads).mean():
            return 1.0
        return float(np.clip(1 + miss / lands, *AIM_LIMITS))
