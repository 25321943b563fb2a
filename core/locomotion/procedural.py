"""Procedural moves that lead on in step from the frames being shown, for a way along a guide and for driving alike.

`clips/ramps.py` makes the starts, stops and changes themselves. This module joins them to what is playing.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..clips.cycles import GaitCycle
from ..clips.frames import RATE, WINDOW, Frames
from ..clips.labels import IDLE
from ..clips.ramps import Ramp, change_gait, choose_starting_cycle
from ..library.library import MotionLibrary
from ..library.styles import find_class_label
from ..motion import quat

OFF_SPEED = 0.5  # m/s, for a body of adult size, that count as a radian between the legs' joints
LOOK_BACK = 2  # frames before the present one that are compared too, to tell which way the legs swing


class PhasedCycle:
    """A gait's cycle, at the phase that the last of the frames being shown has reached in it."""

    def __init__(self, library: MotionLibrary, cycle: GaitCycle, shown: Frames) -> None:
        self.body, self.cycle, self.shown = library.body, cycle, shown
        self.phase = cycle.find_phase(shown, stepping_joints(library))

    def play(self, count: int) -> Frames:
        """The next frames of the cycle."""
        return self._lead_on(self.cycle.play(self.phase, count))

    def change_to(self, cycle: GaitCycle, through: float | None = None, haste: float = 1.0) -> tuple[Frames, float]:
        """The frames of a change into another cycle, and the phase that they end in."""
        frames, phase = change_gait(self.body, self.cycle, cycle, self.phase, through, haste)
        return self._lead_on(frames), phase

    def cycles_until(self, phase: float) -> float:
        """The share of a cycle until this phase. One that has passed by under half a frame is still in time."""
        late = 0.5 / self.cycle.period
        return (phase - self.phase + late) % 1 - late

    def stop_after(self, count: int, stop: Frames, begins: float) -> Frames:
        """`count` frames of the cycle, and then a stop that follows the phase `begins`."""
        return self._lead_on(Frames.concatenate([self.cycle.play(begins - count / self.cycle.period, count), stop]))

    def _lead_on(self, frames: Frames) -> Frames:
        """Makes frames that follow the cycle's own pose at the present phase follow the one that is shown."""
        own, last = self.cycle.play(self.phase - 1 / self.cycle.period, 1), self.shown[-1:]
        return frames.inertialize_from(last if len(self.shown) > 1 else replace(last, step=own.step), own, WINDOW)


def has_clips_for(library: MotionLibrary, first: int, second: int) -> bool:
    """Whether a change between two labels is left to an engine that plays clips. If not, it is procedural.

    A change that was captured is, unless it is a style's. So is a synthesized one between gaits that have turns:
    a stand or a loop has too few joins for an engine to reach such a clip promptly and in step.
    """
    if library.motion_classes[first].style or library.motion_classes[second].style:
        return False
    turning = {label for label, gait in library.gaits.items() if label != IDLE and gait.can_turn}
    return (first, second) in library.captured_changes or {first, second} <= turning


def enter_midway(
    library: MotionLibrary,
    shown: Frames,
    moves: Sequence[Frames],
    least: int,
    penalty: Callable[[Frames], Array | float] = lambda _: 0.0,
) -> Frames:
    """The rest of one of these moves, `least` frames or more, from where it is most like the last shown frame.

    `penalty` adds to the mismatch of each of a move's frames.
    """
    costs = [(_measure_mismatch(library, shown, move) + penalty(move))[:-least] for move in moves]
    best = min(range(len(moves)), key=lambda n: costs[n].min())
    move, frame = moves[best], int(costs[best].argmin())
    return move[frame + 1 :].inertialize_from(shown[-1:], move[frame : frame + 1], WINDOW)


def advance_of(frames: Frames) -> Array:
    """How far along a path each frame has got, leaving out to-and-fro on the spot."""
    places, _ = frames.track()
    forward = (places * np.exp(-1j * np.angle(places[-1]))).real
    return np.maximum.accumulate(np.maximum(forward, 0))


def stepping_joints(library: MotionLibrary) -> list[int]:
    """The joints from which a phase is read: each leg's hip and knee."""
    return [joint for leg in library.body.legs for joint in (leg.hip, leg.knee)]


def cycle_of(library: MotionLibrary, gait: int) -> GaitCycle:
    """The typical cycle of a gait that is known to have one."""
    cycle = library.cycle(gait)
    assert cycle
    return cycle


def ramp_between(library: MotionLibrary, stand: Frames, gait: int) -> Ramp:
    """The starts and stops between the one frame `stand` and a gait. A run's go through its style's walk."""
    stand, cycle = replace(stand.remove_root_motion(), contacts=np.ones_like(stand.contacts)), cycle_of(library, gait)
    manner = library.motion_classes[gait]
    walk = find_class_label(library, manner._replace(gait="walk")) if manner.gait == "run" else None
    slow = choose_starting_cycle(library.body, stand, cycle, None if walk is None else library.cycle(walk))
    return Ramp(library.body, stand, slow, cycle)


def _measure_mismatch(library: MotionLibrary, shown: Frames, move: Frames) -> Array:
    """How unlike the last shown frame each of the move's frames is, in speed and in the legs' swing."""
    joints, frames = stepping_joints(library), np.arange(len(move))
    mismatch = ((np.abs(move.step) - abs(shown.step[-1])) * RATE / (OFF_SPEED * library.body.scale)) ** 2
    for age in (0, min(LOOK_BACK, len(shown) - 1)):
        own = move.rotations[np.maximum(frames - age, 0)][:, joints]
        mismatch += (quat.angle(own, shown.rotations[-1 - age, joints]) ** 2).sum(axis=1)
    return mismatch
