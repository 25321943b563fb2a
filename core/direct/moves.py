"""The moves that a performance is made of. Each takes the timeline so far and returns a longer one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Array, wrap
from ..clips.frames import RATE, WINDOW, Frames, ease_length
from ..engines.contract import Model
from ..engines.goals import FACING_SLACK, IntoFrames, Stand, Stop, Travel, Turn
from ..engines.segment import NO_ENGINE, History, Segment
from ..library import joins
from ..library.library import Library
from ..path.guide import Guide
from ..request.shot import Effort
from ..work import Work
from .tempo import seconds_for_speed
from .timeline import Pin, Timeline

# Lengths are for a body of adult size.
THERE = 0.05  # metres from a place, within which no step is taken to it
THERE_FOR_FRAMES = 0.15  # likewise from where other motion begins
NEARLY_STILL = 0.25  # m/s
LANDING = 4.0  # metres over which a missed stop is made up
PLAIN_TURN = np.radians(25)  # a start may be this far off the path's direction without a turn before it
OPENING_STANDS = 8  # the calmest, among which the seed chooses


@dataclass(frozen=True, eq=False)
class Moves:
    library: Library
    model: Model
    guide: Guide
    seed: int
    effort: Effort = Effort.FULL
    pushes: Mapping[int, complex] = field(default_factory=dict)  # by the timeline's frame, at the library's size

    def goal(self, end: float, gait: int, speed: float | None = None) -> Travel:
        """To travel to `end`, by default at the gait's own speed. `travel` says from where."""
        speed = speed or self.library.gaits[gait].speed
        return Travel(self.seed, 0.0, end, self.guide, gait, speed, effort=self.effort, pushes=self.pushes)

    def heading(self, along: float, gait: int) -> float:
        """The one with which the gait travels along the guide here."""
        return self.guide.course(along) - self.library.gaits[gait].bearing

    def is_at(self, timeline: Timeline, along: float, within: float = THERE) -> bool:
        return along - timeline.along < within * self.guide.scale

    def begin(self, history: History, heading: float | None = None) -> Timeline:
        """With the hips exactly on the path's start."""
        return Timeline.starting(history, Pin(0, self.guide.on_path(0), heading, hips=True))

    def begin_standing(self, heading: float) -> Timeline:
        frame = np.random.default_rng([self.seed, 0]).choice(self.library.require_stands()[:OPENING_STANDS])
        stand = self.library.frames[frame : frame + 1].motionless()
        return self.begin(History(stand, 0.0, self.guide.point(0), heading, standing=True), heading)

    def travel(self, timeline: Timeline | None, goal: Travel, keep_speed: bool = False) -> Work[Timeline]:
        """With `keep_speed`, time is warped to make up what the clips lack of the goal's speed."""
        if timeline is None:
            segment = yield from self.model.generate(None, goal)
            assert segment.opening
            timeline = self.begin(segment.opening)
        else:
            segment = yield from self.model.generate(timeline.history, replace(goal, start=timeline.along))
        if keep_speed:
            return timeline.then(segment, seconds_for_speed(segment.frames, goal.speed))
        return timeline.then(segment)

    def stop(self, timeline: Timeline | None, goal: Travel, keep_speed: bool) -> Work[Timeline]:
        """Travels to the goal's end and comes to rest there."""
        self.library.require_stands()
        since = last_frame(timeline)
        if timeline is None or not self.is_at(timeline, goal.end) or not self._is_nearly_still(timeline):
            timeline = yield from self.travel(timeline, replace(goal, ending=Stop()), keep_speed)
        elif not timeline.played.standing:
            timeline = self._settle(timeline)
        return self.land(timeline, goal.end, since).pinned(self.guide.on_path(goal.end), hips=True)

    def _is_nearly_still(self, timeline: Timeline) -> bool:
        speed = np.abs(timeline.history.frames.step[-3:]).mean() * RATE
        return timeline.played.standing or speed <= NEARLY_STILL * self.guide.scale

    def _settle(self, timeline: Timeline) -> Timeline:
        """Eases into the nearest stand."""
        history = timeline.history
        frame, mismatch = joins.nearest_stand(self.library, history.frames)
        stand = self.library.frames[np.full(ease_length(mismatch), frame)].motionless()
        eased = stand.eased_from(history.frames[-1:], stand[:1], len(stand))
        return timeline.then(Segment.on_the_spot(NO_ENGINE, history, eased))

    def land(self, timeline: Timeline, along: float, since: int) -> Timeline:
        return timeline.landed(along, self.guide.point(along), since, LANDING * self.guide.scale)

    def face(self, timeline: Timeline, heading: float) -> Work[Timeline]:
        """Turns on the spot. A small turn is left to fitting."""
        angle = float(wrap(heading - timeline.played.heading))
        if abs(angle) < FACING_SLACK:
            return timeline.turned_to(heading, angle)
        segment = yield from self.model.generate(timeline.history, Turn(self.seed, timeline.along, angle))
        return timeline.then(segment).anchored()

    def set_off(self, timeline: Timeline, gait: int) -> Work[Timeline]:
        """If standing, turns the way that the path goes on."""
        heading = self.heading(timeline.along, gait)
        if not timeline.played.standing or abs(wrap(heading - timeline.played.heading)) <= PLAIN_TURN:
            return timeline
        turned = yield from self.face(timeline, heading)
        return turned.pinned(self.guide.on_path(timeline.along))

    def wait(self, timeline: Timeline, seconds: float) -> Work[Timeline]:
        if seconds <= 0:
            return timeline
        segment = yield from self.model.generate(timeline.history, Stand(self.seed, timeline.along, seconds))
        return timeline.then(segment, seconds / len(segment), rigid=True)

    def lead_into(self, timeline: Timeline | None, goal: Travel, frames: Frames, keep_speed: bool) -> Work[Timeline]:
        """Travels to the goal's end so as to lead into `frames`."""
        since = last_frame(timeline)
        if timeline is None or not self.is_at(timeline, goal.end, THERE_FOR_FRAMES):
            timeline = yield from self.travel(timeline, replace(goal, ending=IntoFrames(frames)), keep_speed)
            return self.land(timeline, goal.end, since)
        if timeline.played.standing:  # the wait stays whole, and the change of pose comes after it
            held = timeline.frames[np.full(WINDOW, -1)].motionless()
            timeline = timeline.then(Segment.on_the_spot(NO_ENGINE, timeline.history, held))
        return self.land(timeline.eased_into(frames), goal.end, since)

    def play(self, timeline: Timeline, frames: Frames) -> Timeline:
        """Frames as they are."""
        along = np.minimum(timeline.along + advance_of(frames), self.guide.length)
        heading = timeline.played.heading + frames.turn.sum()
        segment = Segment.made_by(NO_ENGINE, frames, along, np.zeros(len(frames)), self.guide.point(along[-1]), heading)
        return timeline.then(segment).anchored()


def last_frame(timeline: Timeline | None) -> int:
    return 0 if timeline is None else len(timeline) - 1


def advance_of(frames: Frames) -> Array:
    """How far along a path each frame has got, leaving out to-and-fro on the spot."""
    places, _ = frames.track()
    forward = (places * np.exp(-1j * np.angle(places[-1]))).real
    return np.maximum.accumulate(np.maximum(forward, 0))
