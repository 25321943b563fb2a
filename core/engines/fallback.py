"""Lets the motion graph do the rest for an engine that can only travel steadily in one gait.

Each frame says which of the two made it, so the report shows the share.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from ..clips.frames import RATE, WINDOW, Frames
from ..library.library import MotionLibrary
from ..work import Work, run
from .contract import ControlInput, Controller, Model
from .goals import Goal, PassThrough, Travel
from .graph.engine import GRAPH, GraphModel
from .segment import History, Segment

FALLBACK = GRAPH.name  # of the engine that makes what another cannot
# In seconds of travel.
LEAD_IN = 1.3  # for the graph to get into the gait
LEAD_OUT = 2.6  # and out of it to a stop, another gait or a clip
SHORTEST_TURN = 1.0  # less than this between those two is not worth handing over
UP_TO_SPEED = 0.7  # of the gait's speed, from which a driven character is handed over


def make_fallback_model(library: MotionLibrary) -> Model:
    return GraphModel(library)


class SteadyModel(ABC):
    @abstractmethod
    def travel(self, history: History, goal: Travel) -> Work[Segment]:
        """Travels along the guide. The history is in the goal's gait, and the goal passes through its end."""

    @abstractmethod
    def prepare_to_drive(self, gait: int) -> Work[None]:
        """Does the slow part of making a controller for this gait."""

    @abstractmethod
    def controller(self, history: Frames, gait: int) -> Controller:
        """Makes a controller that will be asked for no other gait."""


class GraphFallbackModel(Model):
    def __init__(self, library: MotionLibrary, steady: SteadyModel) -> None:
        self.library, self.steady = library, steady
        self.graph = GraphModel(library)

    def generate(self, history: History | None, goal: Goal) -> Work[Segment]:
        if not isinstance(goal, Travel):
            return (yield from self.graph.generate(history, goal))
        passes = isinstance(goal.ending, PassThrough)
        in_gait = history is None or history.frames.label[-1] == goal.gait
        start = goal.start if in_gait else goal.start + LEAD_IN * goal.speed
        end = goal.end if passes else goal.end - LEAD_OUT * goal.speed
        if end - start < (0 if in_gait and passes else SHORTEST_TURN * goal.speed):
            return (yield from self.graph.generate(history, goal))

        steadily = replace(goal, ending=PassThrough(), facing=None)
        opening = None if history else self.graph.opening(goal)
        now, parts = history or opening, []
        assert now is not None
        if not in_gait:
            parts.append((yield from self.graph.generate(now, replace(steadily, end=start))))
            now = now.after(parts[-1])
        if now.along < end:
            parts.append((yield from self.steady.travel(now, replace(steadily, end=end))))
            now = now.after(parts[-1])
        if not passes or not parts or now.along < goal.end:
            parts.append((yield from self.graph.generate(now, replace(goal, start=now.along))))
        return replace(Segment.concatenate(parts), opening=opening)

    def controller(self, history: Frames, gaits: Sequence[int]) -> Work[Controller]:
        first = yield from self.graph.controller(history, gaits)
        for gait in gaits:
            yield from self.steady.prepare_to_drive(gait)
        return _FallbackController(self, first, history, gaits)


class _FallbackController(Controller):
    def __init__(self, model: GraphFallbackModel, first: Controller, recent: Frames, gaits: Sequence[int]) -> None:
        self.model, self.recent, self.gaits = model, recent, gaits
        self.active = first
        self.steady_gait: int | None = None  # while the steady model has the character

    def step(self, control: ControlInput) -> Frames:
        if self.steady_gait not in (None, control.gait):
            self.active, self.steady_gait = run(self.model.graph.controller(self.recent, self.gaits)), None
        if self.steady_gait is None and self._is_up_to_speed(control.gait):
            self.active, self.steady_gait = self.model.steady.controller(self.recent, control.gait), control.gait
        frame = self.active.step(control)
        self.can_be_pushed, self.readings = self.active.can_be_pushed, self.active.readings
        self.recent = Frames.concatenate([self.recent[1 - WINDOW :], frame])
        return frame

    def _is_up_to_speed(self, gait: int) -> bool:
        if gait not in self.gaits or (self.recent.label != gait).any():
            return False
        return bool(abs(self.recent.step[-1]) * RATE > UP_TO_SPEED * self.model.library.gaits[gait].speed)
