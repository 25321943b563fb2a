"""Turns each control into a second of the root's track, by springs."""

import numpy as np

from ..arrays import Array, smooth, smoothstep
from ..clips.frames import RATE, Frames
from ..clips.labels import IDLE
from ..learn.training_clips import label_idle_by_speed
from ..motion.springs import spring
from ..path.ground import GroundProfile
from .contract import ControlInput
from .plans import FUTURE, LIMITS, PAST, SIGMA, RootTrack

# Half-lives in seconds.
SPEEDING = (0.25, 0.45)  # at a walk's pace and at a run's
TURNING = (0.27, 0.38)
WIDEST_TURN = np.radians(100)  # of what is left to turn, that the spring feels
SLOWING = 0.65  # the share of its speed that is given up with that much to turn
COURSE_LEAD = 0.06  # seconds by which the direction of travel turns before the body
GAIT_DELAY = 10  # frames until another gait is half taken up

_SECONDS = np.arange(1, FUTURE + 1) / RATE


class SpringTrajectory:
    def __init__(self, history: Frames, scale: float) -> None:
        self.scale, self.label = scale, history.label[-1]
        self.steps = np.full(PAST, history.step[-1])  # that were asked for, each in the root's space
        self.turns = np.full(PAST, history.turn[-1])
        self.gaits = np.full(PAST + 1 + FUTURE, history.label[-1])
        self.acceleration = 0j
        self.turn_rate = float(history.turn[-1]) * RATE

    def advance(self, control: ControlInput) -> RootTrack:
        """Returns the root's track from the past to the future, and moves the springs on by its first new frame."""
        steps, turns = self._predict_steps(control)
        steps, turns = np.r_[self.steps, steps], np.r_[self.turns, turns]
        self.steps, self.turns = steps[1 : PAST + 1], turns[1 : PAST + 1]
        self.gaits[:-1] = self.gaits[1:]
        if control.gait != IDLE:
            self.gaits[0 if self.label == IDLE else PAST + GAIT_DELAY :] = control.gait
        headings = np.r_[0, np.cumsum(turns)]
        places = np.r_[0, np.cumsum(steps * np.exp(1j * (headings[:-1] + COURSE_LEAD * RATE * turns)))]
        labels = label_idle_by_speed(self.gaits, np.r_[steps[0], steps], self.scale)
        self.label = labels[PAST + 1]
        return RootTrack(places, headings, _floor_heights(steps, control.ground), labels)

    def _predict_steps(self, control: ControlInput) -> tuple[Array, Array]:
        """Predicts the root's steps and turns. The body turns into a new direction, and slows to do so."""
        velocity = self.steps[-1] * RATE
        pace = max(abs(velocity), abs(control.velocity)) / self.scale
        felt = np.clip(control.turn, -WIDEST_TURN, WIDEST_TURN)
        left, rates = spring(-felt, np.asarray(self.turn_rate), float(np.interp(pace, LIMITS.paces, TURNING)), _SECONDS)
        turns = np.diff(left, prepend=-felt)
        slowing = SLOWING * smoothstep(np.abs(control.turn - np.cumsum(turns)) / WIDEST_TURN)
        wanted = control.velocity * np.exp(-1j * control.turn) * (1 - slowing)
        half_life = float(np.interp(pace, LIMITS.paces, SPEEDING))
        lacking, accelerations = spring(velocity - wanted, np.asarray(self.acceleration), half_life, _SECONDS)
        self.acceleration, self.turn_rate = accelerations[0], rates[0]
        return (wanted + lacking) / RATE, turns


def measure_turning_radii(speed: float, scale: float, turns: Array) -> Array:
    """The radii of the circles that are driven by always asking for this speed, with each of these turns left."""
    half_life = float(np.interp(speed / scale, LIMITS.paces, TURNING))
    return speed * (1 - SLOWING * smoothstep(turns / WIDEST_TURN)) * half_life / (np.log(2) * turns)


def _floor_heights(steps: Array, ground: GroundProfile | None) -> Array:
    """The floor's height under the root before these steps and after each, as smooth as a plan has it."""
    if ground is None:
        return np.zeros(len(steps) + 1)
    covered = np.r_[0, np.cumsum(np.abs(steps))]
    return smooth(ground.at(covered - covered[PAST]), SIGMA, keep_slope=True)
