"""Steering the graph by a key press, from a table of each node's best edge for each wanted direction."""

import numpy as np

from ...arrays import Array, wrap
from ...clips.frames import RATE, Frames
from ...clips.labels import IDLE, RUN, WALK, pack_labels
from ...library import joins
from ...library.library import MotionLibrary
from ...transitions import prune
from ...work import Progress, Work
from ..contract import ControlInput, Controller
from .costs import GraphCosts

DIRECTIONS = 48
WANTED = np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS
PATIENCE = 2.5  # seconds after which a cost counts for a third
QUALITY = 0.08  # radian-seconds of heading error that a unit of an edge's price is worth
UNREST_COST = 4.0  # radians of heading error that limbs moving at 1 m/s are worth, in a stand
LEAST_STEERED_PACE = 0.3  # of the gait's speed; any slower has no direction of travel
FASTEST = 1.5  # of the gait's speed; any faster costs no more
DEAD_END = 100  # radian-seconds
PASSES = 50
TAKING_OVER = RATE // 3  # frames at least, over which other motion is left


def learn_steering_table(graph_costs: GraphCosts, gait: int) -> Work[Array]:
    """Learns the best (nodes, DIRECTIONS) edges, or -1, by value iteration. Column d turns WANTED[d] to the left."""
    library, graph = graph_costs.library, graph_costs.graph
    usable = _usable_edges(library, gait)
    table = np.full((len(graph.nodes), DIRECTIONS), -1, np.int32)
    if not len(usable):
        return table
    source, target, seconds = graph.edges.source[usable], graph.edges.target[usable], graph.seconds[usable, None]
    rate = _standing_rates(library, usable) if gait == IDLE else _travelling_rates(library, usable, gait)
    cost = (rate * seconds + QUALITY * graph_costs.prices[usable, None]).astype("f4")
    discount = np.exp(-seconds / PATIENCE).astype("f4")

    # After an edge, the wanted direction lies between two columns of its target's row.
    column = (WANTED - graph.edges.turn[usable, None]) * DIRECTIONS / (2 * np.pi) % DIRECTIONS
    share = (column % 1).astype("f4")
    of_low, of_high = discount * (1 - share), discount * share
    low = target[:, None] * DIRECTIONS + column.astype(np.int32) % DIRECTIONS
    high = target[:, None] * DIRECTIONS + (column.astype(np.int32) + 1) % DIRECTIONS
    nodes, first_edges = np.unique(source, return_index=True)
    values = np.full(table.shape, DEAD_END, "f4")
    values[nodes] = 0
    for n in range(PASSES):
        totals = values.take(low) * of_low + values.take(high) * of_high + cost
        values[nodes] = np.minimum.reduceat(totals, first_edges)
        yield Progress("Learning to steer", n / PASSES)
    table[nodes] = np.maximum.reduceat(np.where(totals == values[source], usable[:, None], -1), first_edges)
    return table


def _usable_edges(library: MotionLibrary, gait: int) -> Array:
    graph = library.graph
    goal = graph.can_idle if gait == IDLE else graph.core(gait)
    labels = pack_labels(gait, IDLE, WALK, *(label for label in graph.lasting if label <= RUN))
    leads_on = np.isfinite(graph.metres_to(goal, labels)) & (graph.connectivity <= prune.LINK)
    return np.flatnonzero(graph.within(labels) & leads_on[graph.edges.target])


def _standing_rates(library: MotionLibrary, edges: Array) -> Array:
    """The (edges, DIRECTIONS) costs of each second, when the character is to stand."""
    graph = library.graph
    target = graph.edges.target[edges]
    unrest = UNREST_COST * library.limb_speed[graph.nodes[target]] / library.body.scale
    rate = np.where(graph.can_idle[target], 0, 1) + unrest.astype(float)
    return np.repeat(rate[:, None], DIRECTIONS, axis=1)


def _travelling_rates(library: MotionLibrary, edges: Array, gait: int) -> Array:
    graph, usual = library.graph, library.gaits[gait]
    target, turn = graph.edges.target[edges], graph.edges.turn[edges]
    pace = np.minimum(graph.edges.travel[edges] / graph.seconds[edges] / usual.speed, FASTEST)
    course = (np.angle(graph.edges.places[edges, -1]) + (turn + graph.bearing[target])) / 2
    course = np.where(pace > LEAST_STEERED_PACE, course, turn + usual.bearing)
    off_gait = np.where(graph.label[target] == gait, 0, 1)
    return np.abs(wrap(WANTED - course[:, None])) + np.abs(pace - 1)[:, None] + off_gait[:, None]


class GraphController(Controller):
    """Plays each edge to its end, and then takes the best one for what is wanted by then."""

    def __init__(self, library: MotionLibrary, tables: dict[int, Array], recent: Frames, node: int | None) -> None:
        """Starts at `node`. With None, `recent` is off the graph, and is blended onto it."""
        self.library, self.tables = library, tables
        self.waiting = library.frames[:0]
        if node is None:
            self._take_over(recent)
        else:
            self.node = node

    def step(self, control: ControlInput) -> Frames:
        if not len(self.waiting):
            self.waiting = self._next_edge(control.velocity, control.gait)
        frame, self.waiting = self.waiting[:1], self.waiting[1:]
        return frame

    def _take_over(self, recent: Frames) -> None:
        graph, source = self.library.graph, self.library.frames
        label = recent.label[-1]
        ways = joins.find_entries(self.library, recent, (graph.label == label) & (self.tables[IDLE][:, 0] >= 0))
        self.node = int(ways.distance.argmin())
        met = ways.frame[self.node]
        lead = source[met + 1 : graph.nodes[self.node] + 1]
        while len(lead) < TAKING_OVER:
            lead = Frames.concatenate([lead, self._next_edge(recent.step[-1], label)])
        self.waiting = lead.inertialize_from(recent[-1:], source[met : met + 1], len(lead))

    def _next_edge(self, velocity: complex, gait: int) -> Frames:
        graph = self.library.graph
        column = round(np.angle(velocity) * DIRECTIONS / (2 * np.pi)) % DIRECTIONS
        choices = [table[self.node, column] for table in (self.tables[gait], *self.tables.values())]
        edge = next(edge for edge in choices if edge >= 0)
        self.node = graph.edges.target[edge]
        return graph.edges.plays[edge : edge + 1].frames(self.library)
