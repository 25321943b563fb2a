"""Follows goals with a controller, for engines that can only step."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..arrays import wrap
from ..body.speeds import UNDER_WAY
from ..clips.frames import RATE, WINDOW, Frames
from ..clips.labels import IDLE
from ..errors import NoPlanFound
from ..library.library import MotionLibrary
from ..path.guide import Guide
from ..path.projection import bend_back, is_astray, project
from ..work import Progress, Work
from .contract import ControlInput, Model
from .goals import FACING_SLACK, Goal, IntoFrames, Stand, Stop, Travel, Turn
from .segment import History, Readings, Segment

LOOK_AHEAD = 0.9  # seconds along the guide to the point that is aimed at
CREEP = 0.01  # m/s of progress that even standing makes, for a body of adult size
BRAKING_SECONDS = 0.5  # of travel before a stop at which it is asked for
SETTLING_SECONDS = 6  # the longest that a stop or a turn may take
PATIENCE = 5  # times as long as a stretch should take
FRAMES_PER_SLICE = 20


class SegmentBuilder:
    """Gathers frames as they are made, keeping their place on the guide and bending them back when they stray."""

    def __init__(self, guide: Guide, history: History) -> None:
        self.guide = guide
        self.place, self.heading, self.along = history.place, history.heading, history.along
        self.frames: list[Frames] = []
        self.alongs: list[float] = []
        self.bends: list[float] = []

    def add(self, frame: Frames) -> None:
        step, scale = frame.step[0], self.guide.scale
        place = self.place + step * np.exp(1j * self.heading)
        heading = self.heading + frame.turn[0]
        projection = project(self.guide, place, np.asarray(self.along), np.abs(step), CREEP * scale / RATE)
        moving = abs(step) * RATE > UNDER_WAY * scale
        askew = projection.measure_heading_error(heading + np.angle(step)) if moving else np.zeros(())
        place, bend = bend_back(projection, place, askew, is_astray(self.guide, projection, askew))
        self.place, self.heading, self.along = complex(place), float(heading + bend), float(projection.along)
        self.frames.append(frame)
        self.alongs.append(self.along)
        self.bends.append(float(bend))

    def segment(self, engine: str, standing: bool = False) -> Segment:
        frames, along, bends = Frames.concatenate(self.frames), np.array(self.alongs), np.array(self.bends)
        return Segment.from_engine(engine, frames, along, bends, self.place, self.heading, standing)


class OpeningModel(Model):
    """A model that always leads on from some frames. Where there are none, it is given one of the gait's."""

    library: MotionLibrary

    def generate(self, history: History | None, goal: Goal) -> Work[Segment]:
        if isinstance(goal, Travel):
            start = history or self._opening(goal)
            segment = yield from self._travel(start, goal)
            return segment if history else replace(segment, opening=start)
        assert history is not None
        return (yield from self._stay(history, goal))

    def _opening(self, goal: Travel) -> History:
        """A frame of the gait to start from, at about the wanted speed and heading along the guide."""
        library = self.library
        frames = goal.rng().permutation(np.flatnonzero(library.typical(goal.gait)))
        first = frames[np.argmin(np.round(np.abs(library.speed[frames] / goal.speed - 1), 1))]
        heading = goal.guide.course(goal.start) - np.angle(library.frames.step[first])
        return History(library.frames[first : first + 1], goal.start, goal.guide.point(goal.start), float(heading))

    @abstractmethod
    def _travel(self, history: History, goal: Travel) -> Work[Segment]: ...

    @abstractmethod
    def _stay(self, history: History, goal: Turn | Stand) -> Work[Segment]: ...


class SteppingModel(OpeningModel):
    """A model that meets goals with its own controller. A subclass gives `controller`, and gets `generate`."""

    def __init__(self, name: str, library: MotionLibrary) -> None:
        self.name, self.library = name, library

    def _stay(self, history: History, goal: Turn | Stand) -> Work[Segment]:
        controller = yield from self.controller(history.frames, [])
        angle = goal.angle if isinstance(goal, Turn) else 0.0
        count = SETTLING_SECONDS * RATE if isinstance(goal, Turn) else 1 + int(goal.seconds * RATE)
        frames = []
        for n in range(count):
            frames.append(controller.step(ControlInput(0j, IDLE, angle)))
            if isinstance(goal, Turn):
                angle = wrap(angle - frames[-1].turn[0])
                if abs(angle) < FACING_SLACK and _has_settled(frames):
                    break
            if n % FRAMES_PER_SLICE == 0:
                yield Progress("Standing", n / count)
        return Segment.for_stay(self.name, history, Frames.concatenate(frames), goal)

    def _travel(self, history: History, goal: Travel) -> Work[Segment]:
        controller = yield from self.controller(history.frames, [goal.gait])
        builder = SegmentBuilder(goal.guide, history)
        readings: list[Mapping[str, float]] = []
        stops = isinstance(goal.ending, Stop)
        end = goal.end - BRAKING_SECONDS * goal.speed if stops else goal.end
        most = (SETTLING_SECONDS + PATIENCE * (end - history.along) / goal.speed) * RATE
        while builder.along < end or not builder.frames:
            if len(readings) > max(most, 1):
                raise NoPlanFound(
                    f"The engine {self.name!r} got no further than {goal.guide.metres(builder.along):.1f} m "
                    f"along {goal.guide.path.name}. Try another engine"
                )
            builder.add(controller.step(self._pursue(builder, goal, history.count + len(readings))))
            readings.append(controller.readings)
            if len(readings) % FRAMES_PER_SLICE == 0:
                yield Progress("Following the curve", builder.along / goal.guide.length)
        for _ in range(SETTLING_SECONDS * RATE if stops else 0):
            builder.add(controller.step(ControlInput(0j, IDLE)))
            readings.append(controller.readings)
            if _has_settled(builder.frames):
                break
        segment = replace(builder.segment(self.name, stops), readings=Readings.of(readings))
        if isinstance(goal.ending, IntoFrames):
            frames = segment.frames.inertialize_into(goal.ending.frames[:1], segment.frames[-1:], WINDOW)
            return replace(segment, frames=frames)
        return segment

    def _pursue(self, builder: SegmentBuilder, goal: Travel, frame: int) -> ControlInput:
        """Pure pursuit: the control that heads for a point a little further along the guide."""
        aim = goal.guide.point(builder.along + LOOK_AHEAD * goal.speed)
        course = np.angle(aim - builder.place) - builder.heading
        turn = wrap(course - self.library.gaits[goal.gait].bearing)
        push = goal.pushes.get(frame, 0j) * np.exp(-1j * builder.heading)
        return ControlInput(goal.speed * np.exp(1j * course), goal.gait, turn, push)


def _has_settled(frames: list[Frames]) -> bool:
    recent = Frames.concatenate(frames[-WINDOW:])
    return bool(len(recent) == WINDOW and (recent.label == IDLE).all() and recent.contacts.all())
