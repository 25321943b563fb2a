"""What the finishing passes work on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, rate_of, smooth, smoothstep, to_xy
from ..body.body import Body
from ..motion.skeleton import Motion
from ..path.ground import Ground
from ..request.cues import BaseCue
from .climbing_clips import ClimbingCycles

EASE_SECONDS = 0.35  # from a kept pose into the new motion
TRAVEL_SMOOTHING = 0.2  # seconds
FLOOR_SMOOTHING = 0.2


@dataclass(frozen=True, eq=False)
class Performance:
    """Up to about half a minute of a take, on the character, with a row for each scene frame."""

    body: Body
    motion: Motion  # in the world; on a level floor at zero until a pass has raised it
    contacts: Array  # (frames, legs)
    frame: Array  # of the scene
    distance: Array  # metres along the path
    floor: Array  # roughly the ground's height under the body
    stride: Array  # the share of its length that a stride keeps
    ground: Ground
    fps: float
    cues: Sequence[BaseCue] = ()
    first_pose: Motion | None = None  # that the first frame must be exactly
    last_pose: Motion | None = None
    climbing: ClimbingCycles = ClimbingCycles()

    @cached_property
    def easing(self) -> Array:
        """0 on the first frame, rising to 1 as a kept pose there is left behind."""
        count = len(self.motion)
        return smoothstep(np.arange(count) / min(EASE_SECONDS * self.fps, max(count // 2, 1)))

    @cached_property
    def freedom(self) -> Array:
        """How much a pass after `meet_kept_poses` may change each frame: 0 on a kept pose, rising to 1."""
        freedom = np.ones(len(self.motion))
        if self.first_pose is not None:
            freedom *= self.easing
        if self.last_pose is not None:
            freedom *= self.easing[::-1]
        return freedom

    @cached_property
    def travel(self) -> Array:
        """The direction of travel, complex."""
        velocity = rate_of(to_xy(self.body.hips(self.motion.positions)), self.fps)
        return np.exp(1j * np.angle(smooth(velocity, TRAVEL_SMOOTHING * self.fps)))

    @cached_property
    def smooth_floor(self) -> Array:
        """The height by which the body is raised before its feet are planted."""
        return smooth(self.floor, FLOOR_SMOOTHING * self.fps, keep_slope=True)
