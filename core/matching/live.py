"""Motion matching a frame at a time, towards a wanted velocity."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, wrap
from ..graph.graph import bits
from ..library.frames import RATE, Frames
from ..library.labels import IDLE, WALK
from .features import Features
from .inertia import Inertia, spring, spring_travel

SEARCH_EVERY = 3  # frames
SHARP = 0.3  # a change of input, as a share of the gait's speed, that is answered at once
JUMP_MARGIN = 0.35  # of the cost, that a match must win by; and this much more
STEERING = 0.35  # seconds: the half-life of the springs on the input


def wanted_future(velocity: complex, wanted: complex, bearing: float, times: Array) -> tuple[Array, Array]:
    """Places and facings in the root's space, if its velocity and heading sprang towards what is wanted."""
    turn = wrap(np.angle(wanted) - bearing) if wanted else 0.0
    places = wanted * times + spring_travel(velocity - wanted, STEERING, times)
    return places, np.exp(1j * (turn + spring(-turn, 0, STEERING, times)[0]))


class Matcher:
    def __init__(self, features: Features, frame: int) -> None:
        self.features, self.inertia = features, Inertia(features.graph.library.frames, frame)
        self.since, self.asked = SEARCH_EVERY, (IDLE, 0j)

    def step(self, wanted: complex, gait: int) -> Frames:
        """`wanted` is a velocity in the root's space."""
        features, graph, frame = self.features, self.features.graph, self.inertia.frame
        source, following = graph.library.frames, features.onward[frame]
        labels = bits(gait, IDLE, source.label[frame], *[WALK] * (WALK in graph.lasting and gait == IDLE))
        future = wanted_future(
            source.step[frame] * RATE, wanted, 0 if gait == IDLE else graph.usual_bearing(gait), features.times
        )
        query = features.queries(np.array([following]), future[0][None], future[1][None])
        stuck = following == frame or not labels >> source.label[following] & 1
        self.since += 1
        if (
            stuck
            or self.since >= SEARCH_EVERY
            or gait != self.asked[0]
            or abs(wanted - self.asked[1]) > SHARP * abs(wanted)
        ):
            choices = features.choices(labels)
            costs = choices.costs(query)[0]
            best = costs.argmin()
            near = abs(choices.frames[best] - following) < RATE / 3
            if stuck or (
                not near and costs[best] * (1 + JUMP_MARGIN) + JUMP_MARGIN < features.cost(following, query[0])
            ):
                following = choices.frames[best]
            self.since, self.asked = 0, (gait, wanted)
        return replace(self.inertia.play(following), costs=features.terms(np.array([following]), query))
