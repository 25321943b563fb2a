"""The starts, stops and changes of gait that are made while driving. Any of them can be broken off for another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..clips.frames import RATE, WINDOW, Frames
from ..clips.labels import IDLE
from ..clips.ramps import change
from ..clips.stepping import stepping
from ..engines.goals import FACING_SLACK
from ..library.library import Library
from ..library.stands import stand_pose
from ..motion import quat
from .in_step import InStep, cycle_of, ramp_between, stepping_joints

STOP_HASTE = 1.4  # times quicker than is comfortable, so that letting go of the keys is answered soon
ENTRY_PHASES = np.arange(4) / 4  # from which a move is made, for a choice of places to enter it at
OFF_SPEED = 0.5  # m/s, for a body of adult size, that count as a radian between the legs' joints
LOOK_BACK = 2  # frames before the present one that are compared too, to tell which way the legs swing


class DrivenMoves:
    """The move in hand, a frame at a time."""

    def __init__(self, library: Library, stand: int) -> None:
        self.library = library
        self.stand = stand_pose(library, stand)
        self.frames = self.stand[:0]  # still to play
        self.gait = IDLE  # that they lead to
        self.fastest = IDLE  # of the gaits that they pass through

    def __len__(self) -> int:
        return len(self.frames)

    def next(self) -> Frames:
        frame, self.frames = self.frames[:1], self.frames[1:]
        return frame

    def begin(self, recent: Frames, gait: int, angle: float) -> None:
        """From the last of these frames into a gait or a stand, unless a cycle is lacking.

        A start from a stand turns on the spot by `angle` first.
        """
        label = int(recent.label[-1])
        moving = {label, gait} - {IDLE}
        if not all(map(self.library.cycle, moving)):
            return
        is_at_rest = label == IDLE and recent.contacts[-1].all() and (not self or not recent.step[-1])
        if is_at_rest and gait != IDLE:
            self.frames = self._start(recent[-1:], gait, angle)
        elif self:
            moving.add(self.fastest)
            self.frames = _entered(self.library, recent, self._ways_to(gait, abs(recent.step[-1]) * RATE))
        else:
            in_step = InStep.after(self.library, cycle_of(self.library, label), recent)
            self.frames = self._stop(in_step, label) if gait == IDLE else self._change(in_step, gait)
        self.gait, self.fastest = gait, max(moving, key=self._speed)

    def _start(self, stand: Frames, gait: int, angle: float) -> Frames:
        ramp = ramp_between(self.library, stand, gait)
        frames = self._going_on(gait, *ramp.start(0))
        if abs(angle) <= FACING_SLACK:
            return frames
        return Frames.joined([stepping(self.library.body, ramp.stand, 0j, angle), frames])

    def _stop(self, in_step: InStep, gait: int) -> Frames:
        stop, begins = min(self._stops(gait), key=lambda stop: in_step.cycles_until(stop[1]))
        return in_step.stopping(max(round(in_step.cycles_until(begins) * in_step.cycle.period), 0), stop, begins)

    def _change(self, in_step: InStep, gait: int) -> Frames:
        return self._going_on(gait, *in_step.changing(self.library, gait))

    def _stops(self, gait: int) -> list[tuple[Frames, float]]:
        ramp = replace(ramp_between(self.library, self.stand, gait), haste=STOP_HASTE)
        return [ramp.stop(leg) for leg in (0, 1)]

    def _ways_to(self, gait: int, speed: float) -> list[Frames]:
        """Whole moves that pass through this speed."""
        library = self.library
        if gait == IDLE:
            return [stop for stop, _ in self._stops(self.fastest)]
        if speed > self._speed(gait) and self._speed(self.fastest) > self._speed(gait):
            first, second = cycle_of(library, self.fastest), cycle_of(library, gait)
            return [self._going_on(gait, *change(library.body, first, second, phase)) for phase in ENTRY_PHASES]
        ramp = ramp_between(library, self.stand, gait)
        return [self._going_on(gait, *ramp.start(2 * phase)) for phase in ENTRY_PHASES]

    def _going_on(self, gait: int, frames: Frames, phase: float) -> Frames:
        """With a little of the gait after them, for the engine to lead on from."""
        return Frames.joined([frames, cycle_of(self.library, gait).played(phase, WINDOW)])

    def _speed(self, gait: int) -> float:
        return abs(cycle_of(self.library, gait).velocity)


def _entered(library: Library, recent: Frames, moves: Sequence[Frames]) -> Frames:
    """The rest of one of these moves, from where it is most like the last of `recent`."""
    mismatches = [_mismatch(library, recent, move)[:-WINDOW] for move in moves]
    best = min(range(len(moves)), key=lambda n: mismatches[n].min())
    move, frame = moves[best], int(mismatches[best].argmin())
    return move[frame + 1 :].eased_from(recent[-1:], move[frame : frame + 1], WINDOW)


def _mismatch(library: Library, recent: Frames, move: Frames) -> Array:
    """Of each of the move's frames, in speed and in the legs' swing."""
    joints, frames = stepping_joints(library), np.arange(len(move))
    mismatch = ((np.abs(move.step) - abs(recent.step[-1])) * RATE / (OFF_SPEED * library.body.scale)) ** 2
    for age in (0, min(LOOK_BACK, len(recent) - 1)):
        own = move.rotations[np.maximum(frames - age, 0)][:, joints]
        mismatch += (quat.angle(own, recent.rotations[-1 - age, joints]) ** 2).sum(axis=1)
    return mismatch
