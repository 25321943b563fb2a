"""Motion fields as an engine: one is learned for each gait and task, when it is first wanted."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array, wrap
from ...clips.frames import Frames
from ...library.library import Library
from ...request.options import Holds, check_options, option
from ...work import Progress, Work, ready
from ..contract import Controller, Engine, Store
from ..fallback import SteadyModel, WithGraph
from ..goals import Travel
from ..segment import History, Segment
from ..stepping import FRAMES_PER_SLICE, LOOK_AHEAD, Tracker
from .flow import Field, Flow
from .learn import Task, compressed, learn
from .states import States, find_successors, make_states

NAME = "field"


@dataclass(frozen=True)
class Settings:
    compression: int = option(
        1, Holds.WHOLE, "Keep Every", "Store what the field learns for every Nth frame only, to save memory", 1, 30
    )

    def __post_init__(self) -> None:
        check_options(self, "The motion field")


class FieldModel(SteadyModel):
    def __init__(self, library: Library, settings: Settings, store: Store) -> None:
        self.library, self.settings, self.store = library, settings, store
        self.fields: dict[tuple[int, bool], Field] = {}

    def field(self, gait: int, line: bool) -> Work[Field]:
        """For following a line, or else for heading in a direction."""
        if (gait, line) not in self.fields:
            usual = self.library.gaits[gait]
            task = Task(line, self.library.body.scale, usual.speed, usual.bearing)
            states, table = yield from self.store.kept((gait, line), (States,), lambda: self._learned(gait, task))
            values = compressed(table, states.frames, int(self.settings.compression))
            self.fields[gait, line] = Field(self.library, states, task, values)
        return self.fields[gait, line]

    def _learned(self, gait: int, task: Task) -> Work[tuple[States, Array]]:
        states = yield from make_states(self.library, gait)
        successors = yield from find_successors(states)
        return states, (yield from learn(successors, task))

    def travel(self, history: History, goal: Travel) -> Work[Segment]:
        """Follows the guide as a line that keeps moving."""
        field = yield from self.field(goal.gait, line=True)
        flow, guide = Flow(field, history.frames), goal.guide
        tracker = Tracker(guide, history)
        while tracker.along < goal.end:
            point = guide.point(tracker.along)
            course = np.angle(guide.point(tracker.along + LOOK_AHEAD * goal.speed) - point)
            angle = wrap(tracker.heading + field.task.bearing - course)
            offset = ((tracker.place - point) * np.exp(-1j * course)).imag
            push = goal.pushes.get(history.count + len(tracker.frames), 0j) * np.exp(-1j * tracker.heading)
            tracker.add(flow.flow(angle, offset, push))
            if len(tracker.frames) % FRAMES_PER_SLICE == 0:
                yield Progress("Flowing", tracker.along / guide.length)
        return tracker.segment(NAME)

    def prepare_to_drive(self, gait: int) -> Work[None]:
        yield from self.field(gait, line=False)

    def controller(self, history: Frames, gait: int) -> Controller:
        return Flow(self.fields[gait, False], history)


FIELD = Engine(
    NAME,
    "Motion Field",
    "Flows between similar frames, by a controller that it learns first. Recovers from pushes",
    Settings,
    lambda library, settings, store: ready(WithGraph(library, FieldModel(library, settings, store))),
    takes_pushes=True,
)
