"""The steps that lead into a jump and out of it, where it is made in another gait than the one that is asked for."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import smoothstep
from ..clips.cycles import GaitCycle, blend_cadence, blend_cycles
from ..clips.frames import RATE, Frames
from ..locomotion.speed import HARDEST_BRAKING

BRISK = HARDEST_BRAKING / 1.5  # m/s^2 on average, through an eased change that peaks at what the feet can hold
LEAST_SECONDS = 0.5  # between a walk and a run


@dataclass(frozen=True, eq=False)
class GaitChange:
    """Steps from one cycle to another, on a library's body of this `scale`. Between like cycles it needs none."""

    first: GaitCycle
    second: GaitCycle
    scale: float

    @property
    def _cadence(self) -> float:
        """The strides a frame, on average."""
        return (1 / self.first.period + 1 / self.second.period) / 2

    @cached_property
    def strides(self) -> float:
        """The fewest in which it is made."""
        gained = abs(abs(self.second.velocity) - abs(self.first.velocity))
        is_one_gait = self.first.frames.label[0] == self.second.frames.label[0]
        seconds = max(gained / (BRISK * self.scale), 0 if is_one_gait else LEAST_SECONDS)
        return round(seconds * RATE) * self._cadence

    @property
    def stride(self) -> float:
        """The metres of each, on average."""
        return (abs(self.first.velocity) + abs(self.second.velocity)) / (2 * RATE * self._cadence)

    @property
    def length(self) -> float:
        return self.strides * self.stride

    def make(self, phase: float, strides: float) -> Frames:
        """The frames from this phase to the one that is these strides later. They go straight ahead."""
        weight = smoothstep(np.linspace(0, 1, max(round(strides / self._cadence), 1) + 1))
        passed = np.r_[0, np.cumsum(blend_cadence(self.first, self.second, weight))]
        phases = phase + strides * (passed - passed[1]) / (passed[-1] - passed[1])
        midway = (weight + np.r_[0, weight[:-1]]) / 2  # through the step into each frame, so that they add up
        speeds = np.interp(midway, (0, 1), (abs(self.first.velocity), abs(self.second.velocity)))
        return replace(blend_cycles(self.first, self.second, weight, phases), step=speeds / RATE + 0j)


def join_steps(*parts: Frames) -> Frames:
    """Frames that follow one another. Each part begins on the frame that the one before it ends on."""
    return Frames.concatenate([parts[0], *(part[1:] for part in parts[1:])])
