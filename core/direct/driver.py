"""Steers any engine by a wanted velocity in the world, and remembers the performance."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import wrap
from ..clips.frames import RATE, Frames
from ..clips.labels import IDLE
from ..engines.contract import Control, Controller, Model
from ..library.library import Library
from ..work import Work

STANDING = 0.15  # m/s wanted, for a body of adult size: any less means stop
CAN_TURN = 0.3  # radians a second; a gait whose quickest turn is less can only go straight on
TRIM = np.radians(8)  # a second: the most that the heading is turned other than by the clips
TRIM_WITHIN = np.radians(25)
TRIM_GAIN = 0.15  # the share of the heading's error that a frame takes out
NO_TURNS = np.radians(100)  # a second, for a gait that cannot turn


class Steering:
    """At the library's size and rate."""

    def __init__(
        self,
        library: Library,
        controller: Controller,
        gaits: Sequence[int],
        first: Frames,
        place: complex,
        heading: float,
    ) -> None:
        self.library, self.controller, self.gaits = library, controller, gaits
        self.frames, self.places, self.headings = [first.motionless()], [place], [heading]
        self.readings: list[Mapping[str, float]] = [controller.readings]
        self.impulse = 0j

    def push(self, velocity: complex) -> None:
        """It takes effect with the next step."""
        self.impulse += velocity

    def step(self, velocity: complex) -> None:
        into_root = np.exp(-1j * self.headings[-1])
        control = replace(self._control(velocity * into_root), push=self.impulse * into_root)
        self.impulse = 0j
        frame = self.controller.step(self._within_the_clips(control))
        if frame.label[0] == control.gait != IDLE:
            frame = replace(frame, turn=frame.turn + self._trim(control))
        elif frame.source[0] >= 0 and self.library.still[frame.source[0]]:
            frame = frame.motionless()
        self.frames.append(frame)
        self.readings.append(self.controller.readings)
        self.places.append(self.places[-1] + frame.step[0] * np.exp(1j * self.headings[-1]))
        self.headings.append(self.headings[-1] + frame.turn[0])

    def _control(self, velocity: complex) -> Control:
        library = self.library
        if abs(velocity) < STANDING * library.body.scale and len(library.stands):
            return Control(0j, IDLE)
        gait = min(self.gaits, key=lambda gait: abs(library.gaits[gait].speed - abs(velocity)))
        return Control(velocity, gait, float(wrap(np.angle(velocity) - library.gaits[gait].bearing)))

    def _can_turn(self, gait: int) -> bool:
        return gait == IDLE or self.library.gaits[gait].turn_rate > CAN_TURN

    def _within_the_clips(self, control: Control) -> Control:
        if self._can_turn(control.gait):
            return control
        straight_on = abs(control.velocity) * np.exp(1j * self.library.gaits[control.gait].bearing)
        return replace(control, velocity=straight_on, turn=0.0)

    def _trim(self, control: Control) -> float:
        if not self._can_turn(control.gait):
            most = NO_TURNS / RATE
        elif abs(control.turn) < TRIM_WITHIN:
            most = TRIM / RATE
        else:
            return 0.0
        return float(np.clip(TRIM_GAIN * control.turn, -most, most))


def start_steering(
    library: Library, model: Model, gaits: Sequence[int], place: complex, heading: float
) -> Work[Steering]:
    """From the library's calmest stand."""
    frame = library.calmest(gaits[0])
    first = library.frames[frame : frame + 1]
    controller = yield from model.controller(first, gaits)
    return Steering(library, controller, gaits, first, place, heading)
