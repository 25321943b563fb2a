"""Motion fields as an engine: one is learned for each gait and task, when it is first wanted."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...arrays import Array, wrap
from ...clips.frames import Frames
from ...library.library import MotionLibrary
from ...request.options import Holds, check_options, option
from ...work import Progress, Work, ready
from ..contract import Controller, Engine, Store
from ..fallback import GraphFallbackModel, SteadyModel
from ..goals import Travel
from ..segment import History, Segment
from ..stepping import FRAMES_PER_SLICE, LOOK_AHEAD, SegmentBuilder
from .controller import FieldController, MotionField
from .states import MotionStates, find_successors, make_states
from .value_iteration import ControlTask, compress_values, iterate_values

NAME = "field"


@dataclass(frozen=True)
class FieldSettings:
    compression: int = option(
        1, Holds.WHOLE, "Keep Every", "Store what the field learns for every Nth frame only, to save memory", 1, 30
    )

    def __post_init__(self) -> None:
        check_options(self, "The motion field")


class FieldModel(SteadyModel):
    def __init__(self, library: MotionLibrary, settings: FieldSettings, store: Store) -> None:
        self.library, self.settings, self.store = library, settings, store
        self.fields: dict[tuple[int, bool], MotionField] = {}

    def field(self, gait: int, line: bool) -> Work[MotionField]:
        """The gait's field for following a line, or else for heading in a direction, learned when first wanted."""
        if (gait, line) not in self.fields:
            usual = self.library.gaits[gait]
            task = ControlTask(line, self.library.body.scale, usual.speed, usual.bearing)
            learn = partial(self._learn, gait, task)
            states, table = yield from self.store.get_or_make((gait, line), (MotionStates,), learn)
            values = compress_values(table, states.frames, int(self.settings.compression))
            self.fields[gait, line] = MotionField(self.library, states, task, values)
        return self.fields[gait, line]

    def _learn(self, gait: int, task: ControlTask) -> Work[tuple[MotionStates, Array]]:
        states = yield from make_states(self.library, gait)
        successors = yield from find_successors(states)
        return states, (yield from iterate_values(successors, task))

    def travel(self, history: History, goal: Travel) -> Work[Segment]:
        """Follows the guide as a line that keeps moving."""
        field = yield from self.field(goal.gait, line=True)
        flow, guide = FieldController(field, history.frames), goal.guide
        tracker = SegmentBuilder(guide, history)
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
        return FieldController(self.fields[gait, False], history)


FIELD = Engine(
    NAME,
    "Motion Field",
    "Flows between similar frames, by a controller that it learns first. Recovers from pushes",
    FieldSettings,
    lambda library, settings, store: ready(GraphFallbackModel(library, FieldModel(library, settings, store))),
    takes_pushes=True,
)
