"""The rules for following one stretch of a path: what it costs, which edges may play, and where it ends."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, wrap
from ...clips.labels import IDLE, pack_labels
from ...errors import NoPlanFound
from ...path.projection import bend_back, is_astray, project
from ...request.shot import Effort
from ...transitions import prune
from ...transitions.edges import SHARES
from ...transitions.graph import MotionGraph
from ...work import Work
from ..goals import IntoGait, Travel
from .costs import GraphCosts
from .search import GraphWalk, SearchBudget, SearchRules, SearchStates, receding_horizon_search

# In seconds of travel.
BUDGETS = {
    Effort.DRAFT: SearchBudget(width=14, band=0.5, hard=np.inf, horizon=2.2, keep=1.6),
    Effort.BACKGROUND: SearchBudget(width=40, hard=25, variety=0.3),
    Effort.FULL: SearchBudget(variety=0.3),
}
SLOWEST_PACE = 0.6  # m/s at which those seconds are counted, for a body of adult size, as all lengths here are

# Each of these errors costs 1 a second.
OFF_PATH = 0.028  # m
OFF_COURSE = 0.45  # radians
OFF_PACE = 0.25  # as a share of the wanted speed
LATE = 0.4  # s, where there is a time to keep
MOST_FOR_LATENESS = 4.0  # a second
DAWDLING = 8.0  # a second of standing on the way
NOISE = 0.5  # the most that the seed adds to a second's cost

# And each of these costs 1 at the end.
MISS = 0.1  # m short of or past a stop
MISS_CHANGE = 0.5  # m likewise, for a change of gait
OFF_FACING = 1 / 1.5  # radians
OFF_LEAVING = 0.15  # radians from the way that the path goes on

BEND_COST = 80.0  # of bending a walk that strays back onto the path: a price that any captured turn beats
# If that happens this often, the library cannot follow the path, and contortions to avoid it look worse than
# bending does. Then every edge is bent onto the path, at a price by the angle.
HOPELESS = 9.0  # m between bends
STEER = 0.2  # radians a second that cost 1 a second
MOST_FOR_STEERING = 40.0  # a second
STEERED_STRAYING = 0.2  # the share of its price that straying keeps then

SHARP_TURN = 1.0  # radians a second
CREEP = 0.1  # m/s of progress that even standing makes, so that every walk ends
TAIL = 1.2  # m before the path's end, from where dead ends may play
RAMP = 0.45  # m to get up to 1 m/s or down from it; it grows with the square of the speed
DETOUR = 0.5  # m by which an edge on the way into the gait may lead away from it
SLACK = 0.4  # m by which a stop may be missed, and made up by fitting
SLACK_SECONDS = 0.6  # of travel, where that is more than a metre: the slack grows with it
TOO_NEAR = 0.8  # m more than there is, that the shortest way to a stop may be
ADVISED_SHORT = 0.3  # m of that which may be left when a place is suggested
GRACE_SECONDS = 8.0  # a walk is dropped when it has taken this long, and SLOWEST times what it should
STANDING_GRACE = 4.0  # likewise for one that is standing
SLOWEST = 4.0


class _Reachability(NamedTuple):
    """The edges that lead to some nodes, and how far away those are."""

    usable: Array  # per edge
    metres: Array  # per node


def follow_path(
    graph_costs: GraphCosts, goal: Travel, starts: SearchStates, end_costs: Array | None, rng: np.random.Generator
) -> Work[GraphWalk]:
    """Finds a walk along the guide. `end_costs` is per node, inf where it may not end; with None it passes through."""
    guide, cost_noise = goal.guide, rng.random(len(graph_costs.graph.edges))
    following = _PathRules(graph_costs, goal, starts, end_costs, cost_noise)
    rules = SearchRules(graph_costs.graph, following.extend, following.finish, following.allows)
    budget = following.budget()
    end = following.last + CREEP * guide.scale * (following.last - following.begin) / goal.speed
    starts = starts._replace(progress=starts.along)
    walk = yield from receding_horizon_search(starts, rules, budget, rng, end)
    if not following.steers and np.isfinite(budget.hard) and (walk is None or following.is_hopeless(walk)):
        following.steers = True
        walk = yield from receding_horizon_search(starts, rules, replace(budget, hard=np.inf), rng, end)
    if walk is None:
        raise NoPlanFound(
            f"No way was found from {guide.metres(following.begin):.1f} m to {guide.metres(goal.end):.1f} m "
            f"along {guide.path.name}. Move the cues there further apart"
        )
    if end_costs is None:  # it was planned past the end, so as to leave well placed
        return walk.first(max(1, int(np.searchsorted(walk.states.along, goal.end))))
    return walk


def measure_bends(graph: MotionGraph, walk: GraphWalk) -> Array:
    """How far each edge was turned beyond its own turn."""
    return wrap(np.diff(walk.states.heading) - graph.edges.turn[walk.edges])


class _PathRules:
    def __init__(
        self, graph_costs: GraphCosts, goal: Travel, starts: SearchStates, end_costs: Array | None, cost_noise: Array
    ) -> None:
        """`cost_noise` is per edge."""
        self.graph_costs, self.goal, self.starts, self.end_costs = graph_costs, goal, starts, end_costs
        self.graph, self.scale, self.cost_noise = graph_costs.graph, goal.guide.scale, cost_noise
        self.steers = not graph_costs.library.gaits[goal.gait].can_turn
        self.exact = not isinstance(goal.ending, IntoGait)  # whether the walk must end at the end, and not only near it
        # The distances along the guide between which it plans.
        self.begin = float(starts.along.min())
        self.last = min(goal.end + goal.speed, goal.guide.length) if end_costs is None else goal.end

        graph, core = self.graph, self.graph.core(goal.gait)
        self.departure = self.find_routes_to(core)
        here, there = self.departure.metres[graph.edges.source], self.departure.metres[graph.edges.target]
        departs = self.departure.usable & (here > 0) & (there < here + DETOUR * self.scale)
        in_gait = graph.within(pack_labels(goal.gait))
        # Per edge: whether it is plain travel in the gait or on the way into that; and in the gait, dead ends included.
        self.travels = in_gait & core[graph.edges.target] | departs
        self.runs_out = in_gait & (graph.connectivity[graph.edges.target] != prune.CUT_OFF)
        if end_costs is not None:
            self.arrival = self.find_routes_to(np.isfinite(end_costs))
            self.slack = self._measure_slack()

        ramp = RAMP * goal.speed**2 / self.scale  # metres over which the wanted speed rises from rest, or falls to it
        from_rest = (graph.label[starts.node] == IDLE).all()
        to_rest = end_costs is not None and (graph.label[np.isfinite(end_costs)] == IDLE).all()
        self.ramps = (ramp if from_rest else 1e-9), (ramp if to_rest else 1e-9)

    def budget(self) -> SearchBudget:
        """The search's budget for the goal's effort, with its progress in metres."""
        budget, pace = BUDGETS[self.goal.effort], max(self.goal.speed, SLOWEST_PACE * self.scale)
        turns_sharply = self.graph_costs.library.gaits[self.goal.gait].turn_rate >= SHARP_TURN
        if self.goal.timed or self.end_costs is not None or not turns_sharply:
            budget = replace(budget, widest=0)  # what is hard here is not a corner that some clip could take
        return budget.scale_progress(pace)

    def is_hopeless(self, walk: GraphWalk) -> bool:
        bends = np.count_nonzero(np.abs(measure_bends(self.graph, walk)) > 1e-6)
        return bool(bends and bends * HOPELESS * self.scale > self.goal.end - self.begin)

    def find_routes_to(self, nodes: Array) -> _Reachability:
        """Finds routes to these nodes in the gait and the labels at either end, or else by the main gait or a stand."""
        graph, gait = self.graph, self.goal.gait
        own = pack_labels(*np.unique(graph.label[self.starts.node]), *np.unique(graph.label[nodes]), gait)
        main = min(label for label in graph.lasting if label != IDLE)  # which changes of gait are made to and from
        for labels in (own, own | pack_labels(main), own | pack_labels(main, IDLE)):
            metres = graph.metres_to(nodes, labels)
            stranded = [some for some in (self.starts.node, graph.core(gait)) if np.isinf(metres[some]).all()]
            if not stranded:
                return _Reachability(graph.within(labels), metres)
        names = self.graph_costs.library.labels
        raise NoPlanFound(
            f"No clips lead from {names[graph.label[stranded[0]][0]]!r} to {names[graph.label[nodes][0]]!r}. "
            "Add one that does, or raise the transition threshold"
        )

    def _measure_slack(self) -> float:
        """How far from the end the walk may finish."""
        usual = max(self.scale, SLACK_SECONDS * self.goal.speed) * (SLACK if self.exact else 1)
        over = self.arrival.metres[self.starts.node].min() - (self.goal.end - self.begin)
        if self.exact and over > TOO_NEAR * self.scale:
            guide = self.goal.guide
            here, there = guide.metres(self.begin), guide.metres(self.goal.end)
            raise NoPlanFound(
                f"The cue at {there:.1f} m is too near what happens at {here:.1f} m. "
                f"It would work at {there + (over - ADVISED_SHORT * self.scale) * guide.ratio:.1f} m"
            )
        return max(usual, over + usual)

    def allows(self, states: SearchStates, edges: Array) -> Array:
        graph, goal = self.graph, self.goal
        reached = states.along + graph.edges.travel[edges]
        fine = self.travels.take(edges)
        if self.end_costs is not None:
            left = goal.end - reached
            needed = self.arrival.metres[graph.edges.target[edges]]
            fine |= self.arrival.usable[edges] & (left < needed + self.slack + goal.speed)
            fine &= needed < left + self.slack
        elif goal.end >= goal.guide.length:
            fine |= self.runs_out[edges] & (reached > goal.end - TAIL * self.scale)
        stands = graph.label[graph.edges.target[edges]] == IDLE  # which would put a dear bend off beyond the horizon
        grace = np.where(stands, STANDING_GRACE, GRACE_SECONDS)
        return fine & (states.seconds < grace + SLOWEST * (reached - self.begin) / goal.speed)

    def extend(self, states: SearchStates, edges: Array) -> SearchStates:
        graph, guide = self.graph, self.goal.guide
        node, seconds, travel = graph.edges.target[edges], graph.seconds[edges], graph.edges.travel[edges]
        places = states.place[:, None] + graph.edges.places.take(edges, axis=0) * np.exp(1j * states.heading)[:, None]
        heading = states.heading + graph.edges.turn[edges]
        projection = project(guide, places, states.along[:, None], travel[:, None] * SHARES)
        end = projection.at(np.s_[:, -1])
        askew = end.measure_heading_error(heading + graph.bearing[node])
        moving = np.minimum(2 * graph.speed[node] / self.goal.speed, 1)  # a slow walker's direction means little

        off = projection.distance
        straying = np.einsum("ij,ij->i", off, off) / (len(SHARES) * (OFF_PATH * self.scale) ** 2)
        rate = (askew * moving / OFF_COURSE) ** 2 + NOISE * self.cost_noise[edges]
        rate += self._pace_cost(states, end.along, travel, seconds)
        rate += np.where(graph.label[node] == IDLE, DAWDLING, 0)
        price, jumps = self.graph_costs.price(states, edges)
        bent = moving > 0.5
        if self.steers:
            steering = np.minimum((askew / seconds / STEER) ** 2, MOST_FOR_STEERING)
            rate += STEERED_STRAYING * straying + np.where(bent, steering, 0)
        else:
            bent &= is_astray(guide, end, askew * moving**2)
            rate += straying
            price += np.where(bent, BEND_COST, 0)
        place, bend = bend_back(end, places[:, -1], askew, bent)
        cost = states.cost + price + rate * seconds
        progress = states.progress + end.along - states.along + CREEP * self.scale * seconds
        elapsed, heading = states.seconds + seconds, heading + bend
        return SearchStates(node, cost, progress, elapsed, place, heading, jumps, end.along, edges, states.parent)

    def _pace_cost(self, states: SearchStates, along: Array, travel: Array, seconds: Array) -> Array:
        """The cost of a second at this pace. Within a ramp the wanted speed is lower, and counts for less."""
        goal = self.goal
        middle = (states.along + along) / 2
        ramped = np.minimum(np.abs(middle - self.begin) / self.ramps[0], np.abs(goal.end - middle) / self.ramps[1])
        wanted = goal.speed * np.sqrt(np.clip(ramped, 0.15, 1))
        cost = ((travel / seconds - wanted) / goal.speed * np.clip(ramped, 0.5, 1) / OFF_PACE) ** 2
        if not goal.timed:
            return cost
        late: Array = states.seconds + seconds - (along - self.begin) / goal.speed
        return 3 * cost + np.minimum((late / LATE) ** 2, MOST_FOR_LATENESS)

    def finish(self, states: SearchStates) -> Array:
        graph, goal = self.graph, self.goal
        if self.end_costs is None:
            can_go_on = (self.departure.metres[states.node] == 0) | (self.last >= goal.guide.length)
            return np.where((states.along >= self.last) & can_go_on, 0, np.inf)
        miss = np.abs(states.along - goal.end)
        cost = self.end_costs[states.node] + (miss / self.scale / (MISS if self.exact else MISS_CHANGE)) ** 2
        if goal.facing is not None:
            cost += np.abs(wrap(states.heading - goal.facing)) / OFF_FACING
        else:
            _, tangent = goal.guide.sample_tangents(states.along)
            askew = wrap(states.heading + graph.bearing[states.node] - np.angle(tangent))
            cost += np.where(graph.label[states.node] == IDLE, 0, (askew / OFF_LEAVING) ** 2)
        return np.where(miss <= self.slack, cost, np.inf)
