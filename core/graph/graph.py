"""The finished motion graph, and the tables that searches ask of it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..errors import StridepathError
from ..library.frames import RATE
from ..library.labels import BANNED, IDLE, JUMP, OTHER, WALK
from ..library.library import Library
from . import prune
from .distance import Clouds
from .edges import Edges

GOOD_DISTANCE = 0.04  # metres RMS: a transition this close cannot be seen
JUMP_COST = 0.7  # of any transition, in the units of every search: a second 4 cm off the path costs 1
TRAVELS = 0.2  # m/s: a label slower than this gets nowhere
MADE_COST = 7.0  # a second of made motion


def bits(*labels: int) -> int:
    return sum(1 << int(label) for label in set(labels))


def join_cost(distance: Array) -> Array:
    return 0.5 * (distance / GOOD_DISTANCE) ** 2


@dataclass(frozen=True, eq=False)
class Graph:
    library: Library
    clouds: Clouds
    nodes: Array  # each node's frame
    edges: Edges
    fate: Array  # per node, one of prune.FATES
    threshold: float
    warnings: tuple[str, ...] = ()
    tables: dict[object, Array] = field(default_factory=dict)  # remembered answers

    @cached_property
    def bounds(self) -> Array:
        """Node n's edges are bounds[n] to bounds[n + 1]."""
        return np.searchsorted(self.edges.source, np.arange(len(self.nodes) + 1))

    @cached_property
    def label(self) -> Array:
        return self.library.frames.label[self.nodes]

    @cached_property
    def seconds(self) -> Array:
        return self.edges.plays.length / RATE

    @cached_property
    def price(self) -> Array:
        """What each edge costs in quality alone."""
        edges = self.edges
        return (
            edges.plays.jumps * JUMP_COST
            + join_cost(edges.distance)
            + (MADE_COST * edges.made + self.stoop[edges.target]) * self.seconds
        )

    @cached_property
    def node_of(self) -> Array:
        """Per library frame: the node that it plays on to."""
        return np.searchsorted(self.nodes, np.arange(len(self.library)))

    @cached_property
    def stoop(self) -> Array:
        """Per node, a cost for each second: how unlike its label's the posture is, as when a walk sinks into a
        crouch.
        """
        height, cost = (
            self.library.points[self.nodes, :, 2].mean(axis=1) / self.library.body.scale,
            np.zeros(len(self.nodes)),
        )
        for label in self.lasting:
            low, middle, high = np.percentile(height[self.captured(label)], [10, 50, 90])
            own = self.label == label
            cost[own] = (np.maximum(np.abs(height[own] - middle) - max(high - low, 0.025), 0) / 0.015) ** 2
        return np.minimum(cost, 15)

    @cached_property
    def bearing(self) -> Array:
        """Per node: the direction of travel, from the way the body faces."""
        return np.angle(self.library.frames.step[self.nodes])

    @cached_property
    def speed(self) -> Array:
        return self.library.speed[self.nodes]

    @cached_property
    def calm(self) -> Array:
        """Per node: standing still on all feet, and able to stay so."""
        return self.core(IDLE) & self.library.still[self.nodes]

    @cached_property
    def lasting(self) -> list[int]:
        """The labels that can go on for ever."""
        return np.unique(self.label[self.fate == prune.CORE]).tolist()

    def core(self, label: int) -> Array:
        return (self.fate == prune.CORE) & (self.label == label)

    def within(self, labels: int) -> Array:
        """Per edge: whether it plays only these labels, given as bits."""
        return self.edges.labels & ~labels == 0

    def captured(self, label: int) -> Array:
        """The label's core, without the made clips if that leaves any."""
        core = self.core(label)
        real = core & ~self.library.made[self.nodes]
        return real if real.any() else core

    @cached_property
    def habits(self) -> dict[int, Array]:
        """Per lasting label: slow, usual and fast speeds, the usual bearing, and the quickest turn."""
        found = {}
        for label in self.lasting:
            nodes = self.captured(label)
            mean = np.exp(1j * self.bearing[nodes]).mean()
            bearing = np.angle(mean) if abs(mean) > 0.5 else np.pi / 2  # side steps go both ways
            turn = np.percentile(np.abs(self.library.frames.turn[self.nodes[nodes]]), 99) * RATE
            found[label] = np.r_[np.percentile(self.speed[nodes], [20, 60, 97]), bearing, turn]
        return found

    def usual_speed(self, label: int) -> float:
        return float(self.habits[label][1])

    def speed_range(self, label: int) -> tuple[float, float]:
        return float(self.habits[label][0]), float(self.habits[label][2])

    def usual_bearing(self, label: int) -> float:
        return float(self.habits[label][3])

    def turn_rate(self, label: int) -> float:
        """The quickest that it turns, in radians a second."""
        return float(self.habits[label][4])

    def metres_to(self, goal: Array, labels: int) -> Array:
        """Per node: the least travel to a `goal` node through these labels. Time counts a little, so no way is free."""
        key = (goal.tobytes(), labels)
        if key not in self.tables:
            if len(self.tables) > 64:
                self.tables.clear()
            open_ = self.within(labels)
            lengths = (self.edges.travel + 0.02 * self.library.body.scale * self.seconds)[open_]
            self.tables[key] = prune.shortest(
                np.where(goal, 0, np.inf), self.edges.source[open_], self.edges.target[open_], lengths
            )
        return self.tables[key]

    def gait(self, name: str | None) -> int:
        """The named label, checked to last. By default walking, else the way of moving with the most frames."""
        if name is not None:
            label = self.library.label(name)
            if label not in self.lasting:
                raise StridepathError(
                    f"The {self.library.labels[label]!r} frames cannot be joined into motion that goes on. "
                    "Add a longer clip of it, raise the transition threshold, or perform the clip with a cue"
                )
            return label
        moving = [
            n
            for n in self.lasting
            if n not in (IDLE, JUMP, BANNED) and self.usual_speed(n) > TRAVELS * self.library.body.scale
        ]
        if not moving:
            raise StridepathError(
                "No clip in the library travels in a way that can go on. Add a walk of at least two full strides"
            )
        return max(moving, key=lambda label: (label == WALK, label != OTHER, self.core(label).sum()))
