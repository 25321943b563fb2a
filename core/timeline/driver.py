"""Steers any engine by a wanted velocity in the world, and remembers the performance."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto

import numpy as np

from ..arrays import smoothstep, wrap
from ..body.idling import LIVELINESS
from ..body.speeds import STANDING_SPEED, WALKING_PACE
from ..clips.frames import RATE, WINDOW, Frames
from ..clips.labels import IDLE, RUN, WALK
from ..engines.contract import ControlInput, Controller, Model
from ..library.gaits import GaitStats
from ..library.library import MotionLibrary
from ..library.stands import choose_stand, identify_stand, make_stand_loop, make_stand_pose
from ..locomotion.driven_moves import ANSWER_SECONDS, DrivenMoves
from ..locomotion.procedural import has_clips_for
from ..locomotion.speed import EASY, HARDEST_BRAKING
from ..locomotion.stride import (
    FASTEST_SPEED,
    SLOWEST_SPEED,
    SLOWEST_TEMPO,
    gait_limits,
    is_a_run,
    limit_growth,
    quicken_tempo,
    split_speed,
)
from ..path.ground import GroundProfile
from ..work import Work, run
from .driven_idle import DrivenIdle

TRIM = np.radians(8)  # a second: the most that the heading is turned while the clips do the turning
TRIM_WITHIN = np.radians(25)
TRIM_GAIN = 0.15  # the share of the heading's error that a frame takes out
OUTRIGHT = np.radians(100)  # a second, where they do not, however fast it goes
PIVOTING = np.radians(270)  # and at a slow pace. Between the two, the feet's grip sets the rate
TURN_EASING = 0.1  # seconds
REVERSAL = np.radians(120)  # a run with no turns brakes for a greater one
CHOPPED = 0.35  # with strides that may be cut to this share
COME_ABOUT = np.radians(45)  # and speeds up again with this much left to turn
ON_COURSE = np.radians(10)
PATIENCE = 1.5  # seconds that the clips are given to make a turn; and as long again until it is made outright
SLOW_START = 0.8  # seconds that the engine may stand, or go on, against what is wanted
SLOW_CHANGE = 2.5  # and keep to another gait
SLOW_STOP = 1.0  # and take over a stop, besides the time to brake
NOT_TURNING = 0.3  # radians a second
SLOWED = 0.8  # of a gait's speed
SETTLING = 0.5  # m/s, below which a stop is played
SETTLING_TEMPO = 1.4  # this much faster, so that letting go of the keys is answered soon
SPEED_MEMORY = 1.0  # seconds over which the engine's own speed is judged
STILL_SLOWING = 1.4  # times the fastest of a gait that it has been asked for
WARP_EASING = 0.25  # seconds
KEEPING_UP = 0.08  # likewise while the warp follows an engine that is changing speed
AS_WANTED = 0.03  # a speed within this share of the wanted one is left alone
LEAST_STRIDE = 1e-3  # the share that is left of one that an obstacle cuts short

SpeedLimit = Callable[[complex, float], float]  # for a unit direction in the world and the speed in it


class _Reversal(Enum):
    BRAKING = auto()
    TURNING = auto()


class Steering:
    """A character driven a frame at a time, at the library's size and rate, with its stride warped to its speed."""

    def __init__(
        self,
        library: MotionLibrary,
        model: Model,
        controller: Controller,
        gaits: Sequence[int],
        first: Frames,
        place: complex,
        heading: float,
        idle: DrivenIdle,
    ) -> None:
        self.library, self.chosen_model, self.controller, self.gaits = library, model, controller, gaits
        self.model = model.for_gaits(gaits[0])  # that has the character now
        self.frames, self.places, self.headings = [first.remove_root_motion()], [place], [heading]
        self.strides = [1.0]  # the share of its step that each frame makes
        self.readings: list[Mapping[str, float]] = [controller.readings]
        self.impulse = 0j
        self.recent = self.frames[:1]  # the engine's last frames, of which the very last may not be reached yet
        self.unplayed = 0.0  # the share of that one's step
        stand = identify_stand(library, first)
        self.procedural = DrivenMoves(library, stand)  # played before the engine is asked again
        self.own_stand = None if stand == IDLE else make_stand_loop(library, stand)  # which the engine knows nothing of
        self.frames_stood = 0
        self.idle = idle
        self.own_speeds = {gait: library.gaits[gait].speed for gait in gaits}
        self.limits = {
            gait: gait_limits(library, gait, model.for_gaits(gait).widen_gait(library.gaits[gait])) for gait in gaits
        }
        self.gait = gaits[0]  # that was last asked for, other than a stand
        self.warp = 1.0
        self.frames_off_course = 0
        self.trim = 0.0  # radians by which the last frame was turned
        self.reversal: _Reversal | None = None
        self.speed_to_shed = self.speed_left = 0.0  # m/s, with which a reversal began, and that it may still have
        self.seconds_unheeded = 0.0
        self.time_to_stop = np.inf  # seconds that the engine has left to come to a stand, once it is asked to
        self.braked = 1.0  # the share of its stride that obstacles or a reversal left the last frame
        self.nears_obstacle = False

    def push(self, velocity: complex) -> None:
        """Adds an impulse, in m/s, that takes effect with the next step."""
        self.impulse += velocity

    def step(
        self, velocity: complex, kept: float = 1.0, ground: GroundProfile | None = None, limit: SpeedLimit | None = None
    ) -> None:
        """Makes one frame. `kept` is the share of a stride that the ground leaves, and `limit` what obstacles allow."""
        control = self._reverse(self._control(velocity * np.exp(-1j * self.headings[-1])))
        self._ease_warp(control)
        self.gait = self.gait if control.gait == IDLE else control.gait
        stride, tempo = map(float, split_speed(self.limits[self.gait], self.warp))
        if self.frames[-1].label[0] == RUN and RUN in self.limits:
            tempo = float(quicken_tempo(self.limits[RUN], kept, tempo))
        if control.gait == IDLE and 0 < self._engine_speed() < SETTLING * self.library.body.scale:
            tempo = SETTLING_TEMPO
        frame = self._advance(replace(control, ground=ground), tempo)
        self._brake(frame.step[0] * stride * np.exp(1j * self.headings[-1]) * RATE, limit)
        stride *= self.braked
        is_under_way = frame.label[0] != IDLE or (self.procedural and frame.step[0] and not frame.turn[0])
        self.trim = self._trim(control) if is_under_way and control.gait != IDLE else 0.0
        frame = replace(frame, turn=frame.turn + self.trim)
        frame = self.idle.add_to(frame, at_rest=bool(control.gait == frame.label[0] == IDLE and frame.contacts.all()))
        self.frames.append(frame)
        self.strides.append(stride)
        self.readings.append(self.controller.readings)
        self.places.append(self.places[-1] + frame.step[0] * stride * np.exp(1j * self.headings[-1]))
        self.headings.append(self.headings[-1] + frame.turn[0])

    def _brake(self, velocity: complex, limit: SpeedLimit | None) -> None:
        """Cuts the stride to what there is room for, since an engine takes its time to stop or turn."""
        speed = abs(velocity)
        allowed = limit(velocity / speed, speed) / speed if limit and speed else np.inf
        self.nears_obstacle = allowed < np.inf
        if self.reversal is _Reversal.BRAKING and speed:  # from the first frame, whichever foot is down
            self.speed_left -= self.speed_to_shed / (ANSWER_SECONDS * RATE)
            allowed = min(allowed, max(self.speed_left / speed, CHOPPED))
        self.braked = limit_growth(float(np.clip(allowed, LEAST_STRIDE, 1)), self.braked)

    def _control(self, velocity: complex) -> ControlInput:
        library = self.library
        if abs(velocity) < STANDING_SPEED * library.body.scale and len(library.stands):
            return ControlInput(0j, IDLE)
        speed = max(abs(velocity), 1e-9)
        gait = min(self.gaits, key=lambda gait: abs(np.log(library.gaits[gait].speed / speed)))
        return ControlInput(velocity, gait, float(wrap(np.angle(velocity) - library.gaits[gait].bearing)))

    def _reverse(self, control: ControlInput) -> ControlInput:
        """A run with no captured turns brakes straight on, and comes about at a walk, or with none on the spot."""
        library = self.library
        pivot_speed = WALKING_PACE * library.body.scale
        is_running = self.frames[-1].label[0] == RUN and RUN in self.gaits
        can_turn = is_running and library.gaits[RUN].can_turn and not self.model.makes_own_moves
        must_brake = is_running and not can_turn and len(library.stands)
        if control.gait == IDLE or abs(control.turn) < COME_ABOUT:
            self.reversal = None
        elif must_brake and self.reversal is None and abs(control.turn) > REVERSAL:
            self.reversal = _Reversal.BRAKING
            self.speed_to_shed = self.speed_left = self.speed()
        if self.reversal is _Reversal.BRAKING and self.speed() <= (pivot_speed if WALK in self.gaits else 0):
            self.reversal = _Reversal.TURNING
        if self.reversal is _Reversal.TURNING:
            return self._control(control.velocity * min(pivot_speed / abs(control.velocity), 1))
        return ControlInput(0j, IDLE) if self.reversal is _Reversal.BRAKING else control

    def speed(self) -> float:
        return float(abs(self.frames[-1].step[0]) * self.strides[-1] * RATE)

    def _turn_rate(self) -> float:
        """The quickest that the character is turned outright, in radians a second."""
        return float(np.clip(HARDEST_BRAKING * self.library.body.scale / max(self.speed(), 1e-9), OUTRIGHT, PIVOTING))

    def _gait(self, control: ControlInput) -> GaitStats:
        return self.limits[control.gait].gait

    def _ease_warp(self, control: ControlInput) -> None:
        if self._runs_as_asked(control):
            self.warp += (self._warp_on_the_way(control) - self.warp) / (KEEPING_UP * RATE)
            return
        wanted = 1.0 if self.frames[-1].label[0] == IDLE else min(self.warp, 1.0)
        if control.gait != IDLE:
            share = abs(control.velocity) / self.own_speeds[control.gait]
            share = min(share, self._share_in_bend(control))
            wanted = 1.0 if abs(share - 1) < AS_WANTED else float(np.clip(share, SLOWEST_SPEED, FASTEST_SPEED))
        self.warp += (wanted - self.warp) / (WARP_EASING * RATE)

    def _runs_as_asked(self, control: ControlInput) -> bool:
        """Whether an engine that makes its own speeds is to run, or is still slowing down from a run."""
        if not self.model.makes_own_moves or control.gait == IDLE:
            return False
        if is_a_run(self.library, control.gait):
            return True
        return RUN in self.gaits and self._engine_speed() > STILL_SLOWING * self._gait(control).fast

    def _warp_on_the_way(self, control: ControlInput) -> float:
        """The warp while the engine is still reaching the speed that it is asked for. It changes only as needed."""
        speed = abs(control.velocity)
        in_the_end = speed / abs(self._within_the_clips(control).velocity)
        least, most = sorted([self.warp, in_the_end])
        for_now = np.clip(speed / max(self._engine_speed(), 1e-9), least, most)
        return float(np.clip(for_now, SLOWEST_SPEED, FASTEST_SPEED))

    def _engine_speed(self) -> float:
        return float(abs(self.recent[-1].step[0]) * RATE)

    def _share_in_bend(self, control: ControlInput) -> float:
        """The most of its speed that a gait with no turns can keep while it is turned outright."""
        if self._gait(control).can_turn:
            return np.inf
        speed = max(self._engine_speed(), 1e-9) if self.procedural else self.own_speeds[control.gait]
        turn_rate = np.clip(TRIM_GAIN * abs(control.turn) * RATE, 1e-9, self._turn_rate())
        return float(EASY.at(speed, self.library.body.scale).sideways / (turn_rate * speed))

    def _advance(self, control: ControlInput, tempo: float) -> Frames:
        """Plays the engine's motion on by this many of its frames, and returns the frame that is reached."""
        step, turn = 0j, 0.0
        while tempo > 1e-9:
            if self.unplayed < 1e-9:
                self.recent = [*self.recent[-WINDOW:], self._next(control)]
                self.unplayed = 1.0
            share = min(tempo, self.unplayed)
            step += share * self.recent[-1].step[0]
            turn += share * self.recent[-1].turn[0]
            self.unplayed -= share
            tempo -= share
        frame = self.recent[-1]
        if self.unplayed > 1e-9:
            frame = frame.blend(self.recent[-2], np.array([self.unplayed]))
        return replace(frame, step=np.array([step]), turn=np.array([turn]))

    def _next(self, control: ControlInput) -> Frames:
        if (maker := self.chosen_model.for_gaits(self.gait, int(self.recent[-1].label[0]))) is not self.model:
            self.model, self.controller = maker, run(maker.controller(Frames.concatenate(self.recent), self.gaits))
        if control.gait == IDLE:
            self.time_to_stop -= 1 / RATE
        else:
            self.time_to_stop = SLOW_STOP + self._engine_speed() / (HARDEST_BRAKING * self.library.body.scale)
        if self._needs_procedural_move(control):
            self.procedural.begin(Frames.concatenate(self.recent), control.gait, control.turn, self._tempo_for(control))
            self.seconds_unheeded, self.frames_stood = 0.0, 0
        if self.procedural:
            frame = self.procedural.next()
            if not self.procedural:
                self.controller = run(self.model.controller(Frames.concatenate([*self.recent, frame]), self.gaits))
            return frame
        if self.own_stand and self.recent[-1].label[0] == control.gait == IDLE:
            self.frames_stood += 1
            return self.own_stand[np.array([self.frames_stood % len(self.own_stand)])]
        push, self.impulse = self.impulse * np.exp(-1j * self.headings[-1]), 0j
        frame = self.controller.step(replace(self._within_the_clips(control), push=push))
        is_still = frame.label[0] == IDLE and frame.source[0] >= 0 and self.library.still[frame.source[0]]
        self.seconds_unheeded = 0.0 if self._heeds(frame, control) else self.seconds_unheeded + 1 / RATE
        self._note_speed(frame, control)
        return frame.remove_root_motion() if is_still else frame

    def _tempo_for(self, control: ControlInput) -> float:
        """Roughly the tempo at which a procedural move that begins now will be played."""
        share = self.warp if control.gait == IDLE else abs(control.velocity) / self.own_speeds[control.gait]
        return float(split_speed(self.limits[self.gait], min(share, 1)).tempo)

    def _heeds(self, frame: Frames, control: ControlInput) -> bool:
        """Whether the frame answers the control, as turning on the spot does a wish to go, and slowing one to stop."""
        label = int(frame.label[0])
        if label == control.gait:
            return True
        if label == IDLE:
            return bool(frame.turn[0] * np.sign(control.turn) * RATE > NOT_TURNING)
        return control.gait == IDLE and abs(frame.step[0]) * RATE < SLOWED * self.own_speeds.get(label, np.inf)

    def _needs_procedural_move(self, control: ControlInput) -> bool:
        """Whether to begin a procedural move: at once if the engine has no clips for it, or else once it is late."""
        library, pair = self.library, (int(self.recent[-1].label[0]), control.gait)
        if self.procedural:
            return self.procedural.gait != control.gait
        if pair[0] == pair[1]:
            return False
        if self.own_stand and IDLE in pair:
            return True
        if self.model.makes_own_moves:
            return False
        if not has_clips_for(library, *pair):
            return True
        if control.gait == IDLE and self.time_to_stop < 0:
            return True
        return self.seconds_unheeded > (SLOW_START if IDLE in pair else SLOW_CHANGE)

    def _note_speed(self, frame: Frames, control: ControlInput) -> None:
        """Keeps a running mean of the engine's own speed in steady travel."""
        speed = abs(frame.step[0]) * RATE
        is_steady = frame.label[0] == control.gait != IDLE and abs(control.turn) < TRIM_WITHIN
        if is_steady and not self._runs_as_asked(control) and speed > SLOWEST_TEMPO * self._gait(control).slow:
            self.own_speeds[control.gait] += (speed - self.own_speeds[control.gait]) / (SPEED_MEMORY * RATE)

    def _within_the_clips(self, control: ControlInput) -> ControlInput:
        if control.gait == IDLE:
            return control
        gait = self._gait(control)
        speed = self.limits[control.gait].nearest_unwarped(abs(control.velocity))
        if gait.can_turn:
            return replace(control, velocity=speed * np.exp(1j * np.angle(control.velocity)))
        return replace(control, velocity=speed * np.exp(1j * gait.bearing), turn=0.0)

    def _trim(self, control: ControlInput) -> float:
        """The radians by which this frame is turned, beyond its own turn, towards the wanted heading."""
        self.frames_off_course = self.frames_off_course + 1 if abs(control.turn) > ON_COURSE else 0
        if not (self.procedural or self.nears_obstacle) and self._gait(control).can_turn:
            most = TRIM if abs(control.turn) < TRIM_WITHIN else 0.0
            most += OUTRIGHT * float(smoothstep(self.frames_off_course / (PATIENCE * RATE) - 1))
            return float(np.clip(TRIM_GAIN * control.turn, -most / RATE, most / RATE))
        most = self._turn_rate()
        wanted = float(np.clip(TRIM_GAIN * control.turn, -most / RATE, most / RATE))
        return self.trim + (wanted - self.trim) / (TURN_EASING * RATE)


def start_steering(
    library: MotionLibrary,
    model: Model,
    gaits: Sequence[int],
    place: complex,
    heading: float,
    seed: int = 0,
    liveliness: float = LIVELINESS,
) -> Work[Steering]:
    """Begins a drive in the first gait's own stand, or in the library's calmest."""
    frame, stand = library.find_calmest_frame(gaits[0]), choose_stand(library, gaits[0])
    first = library.frames[frame : frame + 1] if stand == IDLE else make_stand_pose(library, stand)
    maker = model.for_gaits(gaits[0])
    controller = yield from maker.controller(first, gaits)
    if (other := model.for_gaits(*gaits)) is not maker:  # so that it is ready to take over between two frames
        yield from other.controller(first, gaits)
    return Steering(
        library, model, controller, gaits, first, place, heading, DrivenIdle(library.body, seed, liveliness)
    )
