"""Made moves that lead on in step from the frames being shown, for a way along a guide and for driving alike."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..body.body import Body
from ..clips.cycles import Cycle
from ..clips.frames import RATE, WINDOW, Frames
from ..clips.ramps import Ramp, change, first_steps
from ..library.library import Library
from ..library.styles import manner_for
from ..motion import quat

OFF_SPEED = 0.5  # m/s, for a body of adult size, that count as a radian between the legs' joints
LOOK_BACK = 2  # frames before the present one that are compared too, to tell which way the legs swing


@dataclass(frozen=True, eq=False)
class InStep:
    cycle: Cycle  # that the shown frames are in
    phase: float  # of the last of them
    shown: Frames

    @staticmethod
    def after(library: Library, cycle: Cycle, shown: Frames) -> "InStep":
        return InStep(cycle, cycle.phase_of(shown, stepping_joints(library)), shown)

    def going_on(self, count: int) -> Frames:
        return self._led_on(self.cycle.played(self.phase, count))

    def changing(
        self, body: Body, cycle: Cycle, through: float | None = None, haste: float = 1.0
    ) -> tuple[Frames, float]:
        """Returns the last phase too."""
        frames, phase = change(body, self.cycle, cycle, self.phase, through, haste)
        return self._led_on(frames), phase

    def cycles_until(self, phase: float) -> float:
        """Less than one. A phase that has passed by under half a frame is still in time."""
        late = 0.5 / self.cycle.period
        return (phase - self.phase + late) % 1 - late

    def stopping(self, count: int, stop: Frames, begins: float) -> Frames:
        """`count` frames of the cycle, and then a stop that follows the phase `begins`."""
        return self._led_on(Frames.joined([self.cycle.played(begins - count / self.cycle.period, count), stop]))

    def _led_on(self, frames: Frames) -> Frames:
        """These follow the cycle's own pose at the present phase; make them follow the one that is shown."""
        own, last = self.cycle.played(self.phase - 1 / self.cycle.period, 1), self.shown[-1:]
        return frames.eased_from(last if len(self.shown) > 1 else replace(last, step=own.step), own, WINDOW)


def stepping_joints(library: Library) -> list[int]:
    """Those that tell a phase."""
    return [joint for leg in library.body.legs for joint in (leg.hip, leg.knee)]


def mismatch_of(library: Library, recent: Frames, move: Frames) -> Array:
    """How unlike the last of `recent` each of the move's frames is, in speed and in the legs' swing."""
    joints, frames = stepping_joints(library), np.arange(len(move))
    mismatch = ((np.abs(move.step) - abs(recent.step[-1])) * RATE / (OFF_SPEED * library.body.scale)) ** 2
    for age in (0, min(LOOK_BACK, len(recent) - 1)):
        own = move.rotations[np.maximum(frames - age, 0)][:, joints]
        mismatch += (quat.angle(own, recent.rotations[-1 - age, joints]) ** 2).sum(axis=1)
    return mismatch


def cycle_of(library: Library, gait: int) -> Cycle:
    """Of a gait that is known to have one."""
    cycle = library.cycle(gait)
    assert cycle
    return cycle


def ramp_between(library: Library, stand: Frames, gait: int) -> Ramp:
    stand, cycle = replace(stand.motionless(), contacts=np.ones_like(stand.contacts)), cycle_of(library, gait)
    manner = library.manners[gait]
    walk = manner_for(library, manner._replace(gait="walk")) if manner.gait == "run" else None
    slow = first_steps(library.body, stand, cycle, None if walk is None else library.cycle(walk))
    return Ramp(library.body, stand, slow, cycle)
