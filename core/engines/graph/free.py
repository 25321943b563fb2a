"""Performances that follow no path: one clip joined to another, a random walk, a stand and a turn on the spot."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ...arrays import Array, wrap
from ...clips.frames import RATE, WINDOW, Frames, choose_blend_length
from ...clips.labels import BANNED, IDLE, JUMP, OTHER, pack_labels
from ...errors import StridepathError
from ...library import joins
from ...library.library import MotionLibrary
from ...transitions import prune
from ...transitions.distance import distances
from ...work import Work
from ..goals import FACING_SLACK, Stand, Turn
from .costs import JUMP_COST, GraphCosts, join_cost
from .search import SearchBudget, SearchRules, SearchStates, finish_at, receding_horizon_search, search

UNASKED = (JUMP, OTHER, BANNED)  # labels that never play on the way
TIME_COST = 2.0  # a second, on the way between two clips
NOISE = 3.0  # the most that chance adds to a second of wandering
NOISE_SECONDS = 3  # after which it changes, so that no cycle stays the favourite
NOISE_SHIFT = 0.37  # by this share of its range
FREE_RADIUS = 0.7  # the share of the radius within which wandering costs nothing
OUTSIDE_COST = 60.0  # a second, one radius beyond that

# On the spot.
NO_TURN = 0.1  # radians that an edge of a quiet stand may turn
UNREST = 0.05  # m/s of the limbs that cost 1 a second, for a body of adult size
EARLY = 0.1  # seconds by which a stand may be short
TURNING_COST = 8.0  # a second
DRIFT_COST = 20.0  # a second, a metre from the spot
TO_TURN = 14.0  # about what a radian of turning costs
OFF_FACING = 0.15  # radians that cost 1 at the end
LONGEST_TURN = 9  # seconds


class _GraphPath(NamedTuple):
    first: int  # node
    edges: list[int]
    last: int
    cost: float


def join_clips(library: MotionLibrary, first: str, second: str) -> Frames:
    """Plays one whole clip, the quickest good way from it, and another whole clip."""
    graph, source = library.graph, library.frames
    before, after = source[library.clip(first)], source[library.clip(second)]
    usable = (graph.connectivity != prune.CUT_OFF) & ~np.isin(graph.label, UNASKED)
    leaving = joins.find_entries(library, before, usable & (graph.connectivity != prune.LEAD_OUT))
    arriving = joins.find_exits(library, after, usable & (graph.connectivity != prune.LEAD_IN))
    way = _find_cheapest_path(library, join_cost(leaving.distance), join_cost(arriving.distance))

    ending = joins.make_pose_clouds(library, before, np.array([max(len(before) - WINDOW, 0)]))
    (apart,) = distances(ending, joins.make_pose_clouds(library, after, np.array([0])))
    is_better_direct = apart < graph.threshold or (way and join_cost(apart) + JUMP_COST < way.cost)
    if len(after) > WINDOW and is_better_direct:
        rest = after[WINDOW:].inertialize_from(before[-1:], after[WINDOW - 1 : WINDOW], choose_blend_length(apart))
        return Frames.concatenate([before, rest])
    if way is None:
        raise StridepathError(
            f"No clips lead from the end of {first!r} to the start of {second!r}. Add some, "
            "or raise the transition threshold"
        )
    met, left = leaving.frame[way.first], arriving.frame[way.last]
    parts = [source[met + 1 : graph.nodes[way.first] + 1]]
    if way.edges:
        parts.append(graph.edges.plays[np.array(way.edges)].frames(library))
    parts.append(source[graph.nodes[way.last] + 1 : left + 1])
    length = choose_blend_length(leaving.distance[way.first])
    middle = Frames.concatenate(parts).inertialize_from(before[-1:], source[met : met + 1], length)
    rest = after[1:].inertialize_from(middle[-1:], after[:1], choose_blend_length(arriving.distance[way.last]))
    return Frames.concatenate([before, middle, rest])


def _find_cheapest_path(library: MotionLibrary, leaving: Array, arriving: Array) -> _GraphPath | None:
    """Finds the cheapest path through the graph, given each node's costs of beginning and of ending there."""
    graph = library.graph
    source, target = graph.edges.source, graph.edges.target
    usable = np.flatnonzero(graph.within(~pack_labels(*UNASKED)))
    lengths = GraphCosts(library).prices + TIME_COST * graph.seconds
    to_go = prune.shortest_distances(arriving, source[usable], target[usable], lengths[usable])
    first = node = int(np.argmin(leaving + to_go))
    if not np.isfinite(leaving[node] + to_go[node]):
        return None
    edges = []
    while to_go[node] < arriving[node]:
        choices = usable[source[usable] == node]
        edges.append(int(choices[np.argmin(lengths[choices] + to_go[target[choices]])]))
        node = target[edges[-1]]
    return _GraphPath(first, edges, node, float(leaving[first] + to_go[first]))


def wander(
    library: MotionLibrary, label: str | None, seconds: float, radius: float, rng: np.random.Generator
) -> Work[Frames]:
    """Plays a random walk within one label that keeps to about `radius` metres of where it starts."""
    graph, graph_costs, gait = library.graph, GraphCosts(library), library.find_gait(label)
    usable = graph.within(pack_labels(gait)) & graph.core(gait)[graph.edges.target]
    cost_noise = rng.random(len(graph.edges))
    planned = seconds + 0.1  # so that rounding cannot leave it a frame short

    def extend(states: SearchStates, edges: Array) -> SearchStates:
        after = graph_costs.advance(states, edges)
        outside = np.maximum(np.abs(after.place) / radius - FREE_RADIUS, 0)
        noise = (cost_noise[edges] + NOISE_SHIFT * (states.seconds // NOISE_SECONDS)) % 1
        return after._replace(cost=after.cost + graph.seconds[edges] * (NOISE * noise + OUTSIDE_COST * outside**2))

    rules = SearchRules(graph, extend, partial(finish_at, planned), lambda _, edges: usable[edges])
    starts = SearchStates.starting(rng.choice(np.flatnonzero(graph.captured_core(gait)), 1))
    walk = yield from receding_horizon_search(starts, rules, SearchBudget(variety=0.5), rng, planned)
    assert walk is not None  # a core has no dead ends
    return graph.edges.plays[walk.edges].frames(library)[: round(seconds * RATE) + 1]


def play_transition(library: MotionLibrary, edge: int) -> Frames:
    """Plays a second of one clip, an edge's blend, and a second of the other."""
    graph = library.graph
    plays = graph.edges.plays[edge : edge + 1]
    start, end = plays.start[0], graph.nodes[graph.edges.target[edge]]
    before = library.frames[max(start - RATE, library.bounds[library.clip_of[start]]) : start + 1]
    after = library.frames[end + 1 : end + 1 + min(RATE, library.frames_left[end])]
    return Frames.concatenate([before, plays.frames(library), after])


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
