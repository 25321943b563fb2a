"""Motion matching a frame at a time, towards a wanted velocity."""

import numpy as np

from ...clips.frames import RATE, Frames
from ...clips.labels import IDLE, WALK, has_label, pack_labels
from ...motion.springs import predict_trajectory
from ..contract import ControlInput, Controller
from .features import FeatureDatabase
from .inertialization import Inertializer

SEARCH_EVERY = 3  # frames
SHARP = 0.3  # a change of input, as a share of the wanted speed, that is answered at once
JUMP_MARGIN = 0.35  # of the cost, that a match must win by; and this much more
NEAR = RATE // 3  # frames from the one playing, within which a match is no news


class MatchingController(Controller):
    def __init__(self, features: FeatureDatabase, frame: int, shown: Frames | None = None) -> None:
        """Starts at `frame`. With `shown`, it leads on from that one frame as if it had been `frame`."""
        self.features, self.library = features, features.library
        self.inertia = Inertializer(self.library.frames, frame, shown)
        self.since_search = SEARCH_EVERY
        self.searched_for = ControlInput(0j, IDLE)
        self.readings = dict.fromkeys(features.names, 0.0)

    def step(self, control: ControlInput) -> Frames:
        features, source = self.features, self.library.frames
        frame = self.inertia.frame
        following = self.library.successor[frame]
        places, facings = predict_trajectory(source.step[frame] * RATE, control.velocity, control.turn, features.times)
        query = features.queries(np.array([following]), places[None], facings[None])
        labels = pack_labels(control.gait, IDLE, source.label[frame])
        if control.gait == IDLE and WALK in self.library.gaits:  # a stop may go through a walk
            labels |= pack_labels(WALK)
        stuck = following == frame or not has_label(source.label[following], labels)
        self.since_search += 1
        if stuck or self._search_is_due(control):
            choices = features.choices(labels)
            (costs,) = choices.costs(query)
            best = choices.frames[costs.argmin()]
            wins = costs.min() * (1 + JUMP_MARGIN) + JUMP_MARGIN < features.cost(following, query[0])
            if stuck or (wins and abs(best - following) >= NEAR):
                following = best
            self.since_search, self.searched_for = 0, control
        (terms,) = features.terms(np.array([following]), query).tolist()
        self.readings = dict(zip(features.names, terms, strict=True))
        return self.inertia.play(following)

    def _search_is_due(self, control: ControlInput) -> bool:
        before = self.searched_for
        changed_sharply = abs(control.velocity - before.velocity) > SHARP * abs(control.velocity)
        return self.since_search >= SEARCH_EVERY or control.gait != before.gait or changed_sharply
