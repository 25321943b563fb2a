"""Searches that get nowhere: standing, and turning on the spot."""

from functools import partial

import numpy as np

from ...arrays import Array, wrap
from ...clips.labels import IDLE, pack_labels
from ...work import Work
from ..goals import FACING_SLACK, Stand, Turn
from .costs import GraphCosts
from .search import SearchBudget, SearchRules, SearchStates, finish_at, receding_horizon_search, search

NO_TURN = 0.1  # radians that an edge of a quiet stand may turn
UNREST = 0.05  # m/s of the limbs that cost 1 a second, for a body of adult size
EARLY = 0.1  # seconds by which a stand may be short
TURNING_COST = 8.0  # a second
DRIFT_COST = 20.0  # a second, a metre from the spot
TO_TURN = 14.0  # about what a radian of turning costs
OFF_FACING = 0.15  # radians that cost 1 at the end
LONGEST_TURN = 9  # seconds


def find_stand(graph_costs: GraphCosts, node: int, goal: Stand) -> Work[Array]:
    """Finds edges that stand quietly for the goal's time; none if there is no such walk."""
    library, graph = graph_costs.library, graph_costs.graph
    quiet = graph.within(pack_labels(IDLE)) & graph.can_idle[graph.edges.target] & (np.abs(graph.edges.turn) < NO_TURN)
    unrest = library.limb_speed[graph.nodes] / library.body.scale

    def extend(states: SearchStates, edges: Array) -> SearchStates:
        after = graph_costs.advance(states, edges)
        # Synthesized stands are perfectly still, so their price is what lets a living one win.
        return after._replace(cost=after.cost + graph.seconds[edges] * (unrest[after.node] / UNREST) ** 2)

    rules = SearchRules(graph, extend, partial(finish_at, goal.seconds - EARLY), lambda _, edges: quiet[edges])
    starts = SearchStates.starting(np.array([node]))
    walk = yield from receding_horizon_search(starts, rules, SearchBudget(20, keep=2), goal.rng(), goal.seconds)
    return np.zeros(0, np.int64) if walk is None else walk.edges


def find_turn(graph_costs: GraphCosts, node: int, goal: Turn) -> Work[Array]:
    """Finds edges that turn on the spot by the goal's angle, and end standing."""
    graph, scale = graph_costs.graph, graph_costs.library.body.scale
    usable = graph.within(pack_labels(IDLE)) & graph.core(IDLE)[graph.edges.target]

    def to_turn(states: SearchStates) -> Array:
        return np.abs(wrap(states.heading - goal.angle))

    def extend(states: SearchStates, edges: Array) -> SearchStates:
        after = graph_costs.advance(states, edges)
        cost = graph.seconds[edges] * (TURNING_COST + DRIFT_COST * np.abs(after.place) / scale)
        # A walk also carries a price for what it has yet to turn, or those that merely stand would crowd out the rest.
        cost += TO_TURN * (to_turn(after) - to_turn(states))
        return after._replace(cost=after.cost + cost)

    def finish(states: SearchStates) -> Array:
        off = to_turn(states)
        return np.where(graph.can_idle[states.node] & (off < FACING_SLACK), (off / OFF_FACING) ** 2, np.inf)

    rules = SearchRules(graph, extend, finish, lambda states, edges: usable[edges] & (states.seconds < LONGEST_TURN))
    starts = SearchStates.starting(np.array([node]), cost=TO_TURN * abs(goal.angle))
    walk = yield from search(starts, rules, SearchBudget(300, band=0.2), goal.rng())
    if walk is None:
        raise goal.make_refusal()
    return walk.edges
