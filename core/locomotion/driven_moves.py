"""The procedural starts, stops and changes of gait of a drive. Any of them can be broken off for another."""

from dataclasses import replace

import numpy as np

from ..clips.frames import RATE, WINDOW, Frames
from ..clips.labels import IDLE
from ..clips.ramps import ACCELERATION, Ramp, change_gait
from ..clips.spot_steps import step_on_the_spot
from ..library.library import MotionLibrary
from ..library.stands import make_stand_pose
from .procedural import PhasedCycle, cycle_of, enter_midway, ramp_between

ANSWER_SECONDS = 0.9  # that a change of speed is to take, so that a key is answered as in a game
HASTES = (1.4, 3.5)  # the least and the most times quicker than is comfortable that it is made
STOP_LEEWAY = (0.8, 1.3)  # times that haste, by which a stop is fitted to the step that it begins in
SLOWED = 0.7  # of its gait's speed, under which a character is part of the way through a stop already
TURN_FIRST = np.radians(100)  # from a stand, any less is turned in the first steps
LEFT_TO_STEPS = np.radians(20)  # of a greater turn, likewise
TURN_TEMPO = 2  # of a turn on the spot
ENTRY_PHASES = np.arange(4) / 4  # from which a move is made, for a choice of places to enter it at


class DrivenMoves:
    """The procedural move that a driven character is making, given out a frame at a time."""

    def __init__(self, library: MotionLibrary, stand: int) -> None:
        self.library = library
        self.stand = make_stand_pose(library, stand)
        self.frames = self.stand[:0]  # still to play
        self.gait = IDLE  # that they lead to
        self.fastest = IDLE  # of the gaits that they pass through
        self.tempo = 1.0  # at which they will be played

    def __len__(self) -> int:
        return len(self.frames)

    def next(self) -> Frames:
        frame, self.frames = self.frames[:1], self.frames[1:]
        return frame

    def begin(self, recent: Frames, gait: int, angle: float, tempo: float) -> None:
        """Begins a move from the last of these frames into a gait or a stand, unless a cycle is lacking.

        A start from a stand turns on the spot first, if `angle` is too far to turn as it sets off.
        """
        self.tempo = tempo
        label = int(recent.label[-1])
        moving = {label, gait} - {IDLE}
        if not all(map(self.library.cycle, moving)):
            return
        is_at_rest = label == IDLE and recent.contacts[-1].all() and (not self or not recent.step[-1])
        if is_at_rest and gait != IDLE:
            self.frames = self._start(recent[-1:], gait, angle)
        elif self or (gait == IDLE and abs(recent.step[-1]) * RATE < SLOWED * self._speed(label)):
            self.fastest = self.fastest if self else label
            moving.add(self.fastest)
            self.frames = enter_midway(self.library, recent, self._ways_to(gait, abs(recent.step[-1]) * RATE), WINDOW)
        elif label == IDLE:  # the engine is stepping on the spot, and a start has to wait for both feet
            return
        else:
            phased = PhasedCycle(self.library, cycle_of(self.library, label), recent)
            self.frames = self._stop(phased, label) if gait == IDLE else self._change(phased, gait)
        self.gait, self.fastest = gait, max(moving, key=self._speed)

    def _start(self, stand: Frames, gait: int, angle: float) -> Frames:
        ramp = self._ramp(stand, gait)
        frames = self._add_cycle(gait, *ramp.start(0))
        if abs(angle) <= TURN_FIRST:
            return frames
        turn = step_on_the_spot(self.library.body, ramp.stand, 0j, angle - np.sign(angle) * LEFT_TO_STEPS)
        return Frames.concatenate([turn.at(np.arange(0, len(turn), TURN_TEMPO)), frames])

    def _stop(self, phased: PhasedCycle, gait: int) -> Frames:
        """A stop that is a little harder or softer, so that it need not wait for the step that it would begin on."""
        ramp = self._ramp(self.stand, gait)
        usual = -ramp.stop(0)[1]  # cycles that it takes
        soonest = usual / STOP_LEEWAY[1]
        cycles = soonest + (-phased.phase - soonest) % 0.5  # until it stands on either leg
        ramp = replace(ramp, haste=ramp.haste * max(usual / cycles, STOP_LEEWAY[0]))
        taken, period = -ramp.stop(0)[1], phased.cycle.period
        count = max(round((cycles - taken) * period), 0)
        return phased.stop_after(count, *ramp.stop(2 * (phased.phase + count / period + taken)))

    def _change(self, phased: PhasedCycle, gait: int) -> Frames:
        cycle = cycle_of(self.library, gait)
        haste = self._haste(cycle.velocity - phased.cycle.velocity)
        return self._add_cycle(gait, *phased.change_to(cycle, haste=haste))

    def _ramp(self, stand: Frames, gait: int) -> Ramp:
        ramp = ramp_between(self.library, stand, gait)
        return replace(ramp, haste=self._haste(ramp.fast.velocity))

    def _haste(self, gained: complex) -> float:
        """How many times quicker than is comfortable this change of velocity is made."""
        comfortable = abs(gained) / (ACCELERATION * self.library.body.scale)  # seconds
        return float(np.clip(comfortable / ANSWER_SECONDS, *HASTES)) / self.tempo

    def _ways_to(self, gait: int, speed: float) -> list[Frames]:
        """Whole moves into the gait that pass through this speed."""
        library = self.library
        if gait == IDLE:
            ramp = self._ramp(self.stand, self.fastest)
            return [ramp.stop(leg)[0] for leg in (0, 1)]
        if speed > self._speed(gait) and self._speed(self.fastest) > self._speed(gait):
            first, second = cycle_of(library, self.fastest), cycle_of(library, gait)
            haste = self._haste(first.velocity - second.velocity)
            changes = [change_gait(library.body, first, second, phase, haste=haste) for phase in ENTRY_PHASES]
            return [self._add_cycle(gait, *each) for each in changes]
        ramp = self._ramp(self.stand, gait)
        return [self._add_cycle(gait, *ramp.start(2 * phase)) for phase in ENTRY_PHASES]

    def _add_cycle(self, gait: int, frames: Frames, phase: float) -> Frames:
        """The frames with a little of the gait after them, for the engine to lead on from."""
        return Frames.concatenate([frames, cycle_of(self.library, gait).play(phase, WINDOW)])

    def _speed(self, gait: int) -> float:
        return abs(cycle_of(self.library, gait).velocity)
