"""Motion matching as an engine: from recent poses to a library frame, and from a plan back to frames."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...clips.frames import Frames, choose_blend_length
from ...clips.labels import BANNED, IDLE, JUMP, OTHER, WALK, pack_labels
from ...learn.periodic import learn_phases
from ...library import joins
from ...library.library import MotionLibrary
from ...work import Work, ready
from ..contract import Controller, Engine, Model, Store
from ..goals import IntoFrames, IntoGait, Stand, Stop, Travel, Turn
from ..segment import History, Readings, Segment
from ..stepping import OpeningModel
from .approaches import UNLIKE_BODY, Approaches, find_approaches, find_stand, find_turn
from .controller import MatchingController
from .features import FeatureDatabase, FeatureWeights, build_database
from .follow import follow_path
from .inertialization import play_inertialized

NAME = "matching"
UP_TO_SPEED = 0.75  # of a gait's usual speed, at which a start or a change of gait is over


class MatchingModel(OpeningModel):
    def __init__(self, features: FeatureDatabase) -> None:
        self.features, self.library = features, features.library
        self._approaches: dict[tuple[int, int], Approaches] = {}

    def controller(self, history: Frames, gaits: Sequence[int]) -> Work[Controller]:
        first, _ = self._match_history(history, gaits[0] if gaits else IDLE)
        return ready(MatchingController(self.features, first, history[-1:]))

    def _stay(self, history: History, goal: Turn | Stand) -> Work[Segment]:
        first, _ = self._match_history(history.frames, IDLE)
        if isinstance(goal, Turn):
            played = find_turn(self.features, first, goal)
        else:
            played = find_stand(self.features, first, goal)
        frames = yield from play_inertialized(self.library, first, history.frames[-1:], played)
        return Segment.for_stay(NAME, history, frames, goal)

    def _match_history(self, recent: Frames, gait: int) -> tuple[int, float | None]:
        """The library frame that stands for the last of these; and if it is not their own, how far it is from it."""
        frame, label = int(recent.source[-1]), recent.label[-1]
        is_plain = label == gait or (label in self.library.gaits and label not in (JUMP, OTHER, BANNED))
        if frame >= 0 and is_plain:
            return frame, None
        return joins.find_gait_entry(self.library, recent, gait)

    def _travel(self, history: History, goal: Travel) -> Work[Segment]:
        library, shown = self.library, history.frames[-1:]
        first, mismatch = self._match_history(history.frames, goal.gait)
        label = int(library.frames.label[first])
        departures = None if label == goal.gait else self._find_changes(label, goal.gait)
        plan = yield from follow_path(self.features, history, first, goal, departures, self._find_arrivals(goal))
        own = library.frames[first : first + 1]
        frames = yield from play_inertialized(library, first, shown if mismatch is None else own, plan.frames)
        if mismatch is not None:  # too far for inertia alone to hide
            frames = frames.inertialize_from(shown, own, choose_blend_length(mismatch))
        stops = isinstance(goal.ending, Stop)
        segment = Segment.from_engine(NAME, frames, plan.along, plan.bend, plan.place, plan.heading, stops)
        segment = replace(segment, readings=Readings(self.features.names, plan.terms))
        if not isinstance(goal.ending, IntoFrames):
            return segment
        # The first of the frames that follow takes the place of the segment's last.
        _, mismatches = joins.find_gait_exits(library, goal.ending.frames, goal.gait)
        eased = frames[:-1].inertialize_into(goal.ending.frames[:1], frames[-1:], choose_blend_length(mismatches.min()))
        return replace(segment.first(len(eased)), frames=eased)

    def _find_changes(self, label: int, to: int) -> Approaches:
        """Finds the approaches from one label into another, directly or by a walk. With none, inertia serves."""
        if (label, to) not in self._approaches:
            library = self.library
            if to == IDLE:
                arrived = library.can_idle
            else:
                arrived = library.lasts(to) & (library.speed > UP_TO_SPEED * library.gaits[to].speed)
            found = find_approaches(self.features, arrived, pack_labels(label, to, WALK))
            self._approaches[label, to] = found.pick(library.frames.label[found.first] == label)
        return self._approaches[label, to]

    def _find_arrivals(self, goal: Travel) -> Approaches | None:
        library, ending = self.library, goal.ending
        if isinstance(ending, IntoFrames):
            frames, mismatches = joins.find_gait_exits(library, ending.frames, goal.gait)
            end_costs = np.full(len(library), np.inf)
            end_costs[frames] = (mismatches / UNLIKE_BODY) ** 2
            approaches = find_approaches(self.features, np.isfinite(end_costs), pack_labels(goal.gait, IDLE))
            approaches.price += end_costs[approaches.last]
            return approaches
        if isinstance(ending, Stop):
            stands = library.stands  # into which inertia alone makes a stop, if no clip does
            stands = stands[library.has_two_before[stands] & (library.frames_left[stands] > 0)]
            return self._find_changes(goal.gait, IDLE) or Approaches(self.features, stands, stands + 1)
        return self._find_changes(goal.gait, ending.gait) if isinstance(ending, IntoGait) else None


def prepare(library: MotionLibrary, weights: FeatureWeights, store: Store) -> Work[Model]:
    phases = None
    if weights.phase:
        phases = yield from store.get_or_make(("phases",), (), lambda: learn_phases(library))
    return MatchingModel((yield from build_database(library, weights, phases)))


MATCHING = Engine(
    NAME,
    "Motion Matching",
    "Keeps jumping to the frame that best fits what is wanted. Quick to respond when driven",
    FeatureWeights,
    prepare,
)
