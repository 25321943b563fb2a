"""Steering the graph by a key press, from a table of each node's best edge for each wanted direction."""

import numpy as np

from ..arrays import Array, wrap
from ..library.frames import RATE, Frames
from ..library.labels import IDLE, RUN, WALK
from ..work import Progress, Work
from . import joins, prune
from .graph import Graph, bits

DIRECTIONS = 48
PATIENCE = 2.5  # seconds after which a cost counts for a third
QUALITY = 0.08  # radian-seconds of heading error that a unit of an edge's price is worth
PASSES = 50


def steering_table(graph: Graph, gait: int) -> Work[Array]:
    """(nodes, DIRECTIONS) edges, or -1, by value iteration. Column d is for a turn of d / DIRECTIONS to the left."""
    edges, goal = graph.edges, graph.calm if gait == IDLE else graph.core(gait)
    labels = bits(gait, IDLE, WALK, *(label for label in graph.lasting if label <= RUN))
    reachable = np.isfinite(graph.metres_to(goal, labels))
    usable = np.flatnonzero(graph.within(labels) & reachable[edges.target] & (graph.fate[edges.target] <= prune.LINK))
    table = np.full((len(graph.nodes), DIRECTIONS), -1, "i4")
    if not len(usable):
        return table
    seconds, target, turn = graph.seconds[usable, None], edges.target[usable], edges.turn[usable, None]
    wanted = np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS
    if gait == IDLE:
        rate = (
            ~graph.calm[target, None]
            + 4 * graph.library.unrest[graph.nodes[target], None] / graph.library.body.scale
            + 0 * wanted
        )
    else:
        course = np.angle(edges.places[usable, -1:]) * 0.5 + 0.5 * (turn + graph.bearing[target, None])
        pace = np.minimum(edges.travel[usable, None] / seconds / graph.usual_speed(gait), 1.5)
        course = np.where(pace > 0.3, course, turn + graph.usual_bearing(gait))
        rate = np.abs(wrap(wanted - course)) + np.abs(pace - 1) + (graph.label[target, None] != gait)
    cost = (rate * seconds + QUALITY * graph.price[usable, None]).astype("f4")
    after = (wanted - turn) * DIRECTIONS / (2 * np.pi) % DIRECTIONS
    low, share, fading = (
        after.astype("i4") % DIRECTIONS,
        (after % 1).astype("f4"),
        np.exp(-seconds / PATIENCE).astype("f4"),
    )
    low, high = (target[:, None] * DIRECTIONS + column for column in (low, (low + 1) % DIRECTIONS))
    sources, firsts = np.unique(edges.source[usable], return_index=True)
    values = np.full(table.shape, 100, "f4")
    values[sources] = 0
    for n in range(PASSES):
        totals = cost + fading * (values.take(low) * (1 - share) + values.take(high) * share)
        values[sources] = np.minimum.reduceat(totals, firsts)
        yield Progress("Learning to steer", n / PASSES)
    table[sources] = np.maximum.reduceat(np.where(totals == values[edges.source[usable]], usable[:, None], -1), firsts)
    return table


class Steerer:
    def __init__(self, graph: Graph, tables: dict[int, Array], node: int) -> None:
        self.graph, self.tables, self.node = graph, tables, node
        self.waiting = graph.library.frames[:0]

    def take_over(self, recent: Frames) -> None:
        """Leads on from frames that something else played."""
        graph, source = self.graph, self.graph.library.frames
        ways = joins.ways_in(graph, recent, (graph.label == recent.label[-1]) & (self.tables[IDLE][:, 0] >= 0))
        self.node = int(ways.distance.argmin())
        met = ways.frame[self.node]
        lead = source[met + 1 : graph.nodes[self.node] + 1]
        while len(lead) < RATE / 3:
            lead = Frames.joined([lead, self._edge(recent.step[-1], recent.label[-1])])
        self.waiting = lead.eased_from(recent[-1:], source[met : met + 1], len(lead))

    def step(self, wanted: complex, gait: int) -> Frames:
        """`wanted` is a velocity in the root's space."""
        if not len(self.waiting):
            self.waiting = self._edge(wanted, gait)
        frame, self.waiting = self.waiting[:1], self.waiting[1:]
        return frame

    def _edge(self, wanted: complex, gait: int) -> Frames:
        column = round(np.angle(wanted) * DIRECTIONS / (2 * np.pi)) % DIRECTIONS
        choices = [table[self.node, column] for table in (self.tables[gait], *self.tables.values())]
        edge = next(edge for edge in choices if edge >= 0)
        self.node = self.graph.edges.target[edge]
        return self.graph.edges.plays[np.array([edge])].frames(self.graph.library)
