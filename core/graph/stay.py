"""Searches that follow no path: standing, turning on the spot, wandering, and the quickest way between two motions."""

import numpy as np

from ..arrays import Array, wrap
from ..errors import StridepathError
from ..library.labels import BANNED, IDLE, JUMP, OTHER
from ..work import Work
from . import prune
from .graph import Graph, bits
from .search import Effort, Route, Rules, Walks, advance, recede, search

TO_TURN = 14.0  # about what a radian of turning costs
FACING_SLACK = np.radians(17)  # a turn on the spot leaves this much to fitting


def calmest(graph: Graph, gait: int) -> int:
    """The node of the quietest stand, or if the library cannot stand one of the gait."""
    nodes = np.flatnonzero(graph.calm if graph.calm.any() else graph.core(gait))
    return int(nodes[np.argmin(graph.library.unrest[graph.nodes[nodes]] + graph.library.made[graph.nodes[nodes]])])


def stand(graph: Graph, node: int, seconds: float, rng: np.random.Generator) -> Work[Array]:
    """Edges that stand quietly for about `seconds`."""
    quiet = graph.within(bits(IDLE)) & graph.calm[graph.edges.target] & (np.abs(graph.edges.turn) < 0.1)
    unrest = graph.library.unrest[graph.nodes] / graph.library.body.scale

    def extend(walks: Walks, edges: Array) -> Walks:
        after = advance(graph, walks, edges)
        # Made stands are perfectly still, so their price is what lets a living one win.
        return after._replace(cost=after.cost + graph.seconds[edges] * (unrest[after.node] / 0.05) ** 2)

    rules = Rules(
        extend, lambda walks: np.where(walks.seconds >= seconds - 0.1, 0, np.inf), lambda _, edges: quiet[edges]
    )
    route = yield from recede(graph, Walks.starting(np.array([node])), rules, Effort(20, keep=2), rng, seconds)
    return np.zeros(0, int) if route is None else route.edges


def turn(graph: Graph, node: int, angle: float, rng: np.random.Generator) -> Work[Array]:
    """Edges that turn on the spot by about `angle`, and end standing."""
    usable = graph.within(bits(IDLE)) & graph.core(IDLE)[graph.edges.target]
    scale = graph.library.body.scale

    def extend(walks: Walks, edges: Array) -> Walks:
        after = advance(graph, walks, edges)
        # A walk also carries a price for what it has yet to turn, or those that merely stand would crowd out the rest.
        to_turn = np.abs(wrap(after.heading - angle)) - np.abs(wrap(walks.heading - angle))
        cost = graph.seconds[edges] * (8 + 20 * np.abs(after.place) / scale) + TO_TURN * to_turn
        return after._replace(cost=after.cost + cost)

    def finish(walks: Walks) -> Array:
        off = np.abs(wrap(walks.heading - angle))
        return np.where(graph.calm[walks.node] & (off < FACING_SLACK), (off / 0.15) ** 2, np.inf)

    rules = Rules(extend, finish, lambda walks, edges: usable[edges] & (walks.seconds < 9))
    route = yield from search(
        graph, Walks.starting(np.array([node]), cost=TO_TURN * abs(angle)), rules, Effort(300, band=0.2), rng
    )
    if route is None:
        raise StridepathError(
            f"The library cannot turn {np.degrees(abs(angle)):.0f} degrees on the spot. Add a clip that does"
        )
    return route.edges


def wander(graph: Graph, label: int, seconds: float, radius: float, rng: np.random.Generator) -> Work[Route]:
    """A random walk within one label that keeps to about `radius` of where it starts."""
    usable = graph.within(bits(label)) & graph.core(label)[graph.edges.target]
    whim = rng.random(len(graph.edges))

    def extend(walks: Walks, edges: Array) -> Walks:
        after = advance(graph, walks, edges)
        outside = np.maximum(np.abs(after.place) / radius - 0.7, 0)
        mood = (whim[edges] + 0.37 * (walks.seconds // 3)) % 1  # so that no cycle stays the favourite
        return after._replace(cost=after.cost + graph.seconds[edges] * (3 * mood + 60 * outside**2))

    rules = Rules(extend, lambda walks: np.where(walks.seconds >= seconds, 0, np.inf), lambda _, edges: usable[edges])
    starts = Walks.starting(rng.choice(np.flatnonzero(graph.captured(label)), 1))
    route = yield from recede(graph, starts, rules, Effort(variety=0.5), rng, seconds)
    assert route is not None  # a core has no dead ends
    return route


def plain(graph: Graph) -> Array:
    """Per edge: whether it may play unasked."""
    return graph.within(~bits(JUMP, OTHER, BANNED))


def quickest(graph: Graph, leaving: Array, arriving: Array) -> tuple[int, list[int], float] | None:
    """The first node, the edges and the cost of the best way, given per node the costs of beginning and of
    ending there.
    """
    usable = np.flatnonzero(plain(graph))
    lengths = graph.price + 2 * graph.seconds
    to_go = prune.shortest(arriving, graph.edges.source[usable], graph.edges.target[usable], lengths[usable])
    first = node = int(np.argmin(leaving + to_go))
    if not np.isfinite(leaving[node] + to_go[node]):
        return None
    edges = []
    while to_go[node] < arriving[node]:
        choices = usable[graph.edges.source[usable] == node]
        edges.append(int(choices[np.argmin(lengths[choices] + to_go[graph.edges.target[choices]])]))
        node = graph.edges.target[edges[-1]]
    return first, edges, float(leaving[first] + to_go[first])
