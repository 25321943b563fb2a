"""Motion matching as an engine."""

from collections.abc import Sequence

from ...clips.frames import Frames
from ...library import joins
from ...library.library import Library
from ...work import Work, ready
from ..contract import Controller, Engine, Model, Store
from ..fallback import SteadyModel, WithGraph
from ..goals import Travel
from ..segment import History, Segment
from .features import Features, Weights, make_features
from .follow import NAME, follow_path
from .live import Matcher


class _Steady(SteadyModel):
    def __init__(self, features: Features) -> None:
        self.features = features

    def travel(self, history: History, goal: Travel) -> Work[Segment]:
        first = int(history.frames.source[-1])
        if first < 0:
            first = joins.nearest_in_gait(self.features.library, history.frames, goal.gait)
        return follow_path(self.features, history, first, goal)

    def prepare_to_drive(self, gait: int) -> Work[None]:
        return ready(None)

    def controller(self, history: Frames, gait: int) -> Controller:
        return Matcher(self.features, int(history.source[-1]), history[-1:])


class MatchingModel(WithGraph):
    def controller(self, history: Frames, gaits: Sequence[int]) -> Work[Controller]:
        return ready(self.steady.controller(history, gaits[0]))


def prepare(library: Library, weights: Weights, _store: Store) -> Work[Model]:
    return MatchingModel(library, _Steady((yield from make_features(library, weights))))


MATCHING = Engine(
    NAME,
    "Motion Matching",
    "Keeps jumping to the frame that best fits what is wanted. Quick to respond when driven",
    Weights,
    prepare,
)
