"""The graph of a corpus's transitions, and which of its nodes can go on."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..arrays import Array, prefer
from ..clips.corpus import Corpus
from ..clips.frames import RATE
from ..clips.labels import IDLE
from . import prune
from .distance import PointClouds
from .edges import Edges

TIME_AS_TRAVEL = 0.02  # metres that a second counts for, so that no way through the graph is free
REMEMBERED_GOALS = 64


@dataclass(frozen=True, eq=False)
class MotionGraph:
    corpus: Corpus
    clouds: PointClouds
    nodes: Array  # each node's frame
    edges: Edges
    connectivity: Array  # per node, an index into prune.CONNECTIVITY
    threshold: float
    _metres: dict[tuple[bytes, int], Array] = field(default_factory=dict)

    @cached_property
    def bounds(self) -> Array:
        """Node n's edges are bounds[n] to bounds[n + 1]."""
        return np.searchsorted(self.edges.source, np.arange(len(self.nodes) + 1))

    @cached_property
    def seconds(self) -> Array:
        """The duration of each edge."""
        return self.edges.plays.length / RATE

    @cached_property
    def node_of(self) -> Array:
        """Per frame: the node that it plays on to."""
        return np.searchsorted(self.nodes, np.arange(len(self.corpus)))

    @cached_property
    def label(self) -> Array:
        return self.corpus.frames.label[self.nodes]

    @cached_property
    def bearing(self) -> Array:
        """Per node: the direction of travel, from the way the body faces."""
        return np.angle(self.corpus.frames.step[self.nodes])

    @cached_property
    def speed(self) -> Array:
        return self.corpus.speed[self.nodes]

    @cached_property
    def can_idle(self) -> Array:
        """Per node: standing still on all feet, and able to stay so."""
        return self.core(IDLE) & self.corpus.still[self.nodes]

    @cached_property
    def lasting(self) -> list[int]:
        """The labels that can go on for ever."""
        return np.unique(self.label[self.connectivity == prune.CORE]).tolist()

    def core(self, label: int) -> Array:
        """Per node: whether the label can go on for ever from it."""
        return (self.connectivity == prune.CORE) & (self.label == label)

    def captured_core(self, label: int) -> Array:
        """The label's core, without the synthesized clips if that leaves any."""
        return prefer(self.core(label), ~self.corpus.synthesized[self.nodes])

    def within(self, labels: int) -> Array:
        """Per edge: whether it plays only these labels, given as bits."""
        return (self.edges.labels & ~labels) == 0

    def metres_to(self, goal: Array, labels: int) -> Array:
        """Per node: the least travel to a `goal` node through these labels."""
        key = (goal.tobytes(), labels)
        if key not in self._metres:
            if len(self._metres) > REMEMBERED_GOALS:
                self._metres.clear()
            usable = self.within(labels)
            lengths = self.edges.travel + TIME_AS_TRAVEL * self.corpus.body.scale * self.seconds
            self._metres[key] = prune.shortest_distances(
                np.where(goal, 0, np.inf), self.edges.source[usable], self.edges.target[usable], lengths[usable]
            )
        return self._metres[key]
