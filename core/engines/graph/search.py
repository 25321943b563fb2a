"""Branch and bound over the graph's walks, a whole frontier at a time, and over a receding horizon."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...arrays import Array, concatenate_rows, expand_ranges
from ...transitions.graph import MotionGraph
from ...work import Progress, Work, as_stage

WIDER = (6, 30)  # times the width, for a second and a third search of a plan that came out dear
LAST_PLAN = 1.4  # horizons: an end nearer than this is planned for in one go
DRAW = 4  # the best complete walks that variety draws from
CANDIDATES = 8  # times the width: the states among which those that are nearly the same are merged
SAME_HEADING = 0.06  # radians
SAME_PLACE = 0.15  # metres
WIDE_ROUND = 200  # states, from which a round is worth a report of progress


class SearchStates(NamedTuple):
    """The ends of some walks through the graph."""

    node: Array
    cost: Array
    progress: Array  # walks are compared with those that have come as far; it must grow along every edge
    seconds: Array
    place: Array  # the running floor transform
    heading: Array
    jumps: Array  # recent transitions, each fading from 1 as time passes
    along: Array  # free for the caller, such as metres along a path
    edge: Array  # that led here
    parent: Array  # the search's own: an index into the states that it has extended, or -1

    @staticmethod
    def starting(node: Array, **values: Array | complex) -> "SearchStates":
        """Makes states at these nodes. Fields that are not given are zero."""
        none = np.full(len(node), -1, np.int64)
        zeros = {
            name: np.zeros(len(node), complex if name == "place" else float) for name in SearchStates._fields[1:-2]
        }
        given = {name: zero + values.get(name, 0) for name, zero in zeros.items()}
        return SearchStates(node, edge=none, parent=none, **given)

    def pick(self, which: Array | slice) -> "SearchStates":
        if isinstance(which, slice) or which.dtype == bool:
            return SearchStates(*[values[which] for values in self])
        return SearchStates(*[values.take(which) for values in self])  # much quicker than indexing


@dataclass(frozen=True)
class SearchRules:
    """A caller's costs, halting rule and edge filter. Each function takes many states at once."""

    graph: MotionGraph
    extend: Callable[[SearchStates, Array], SearchStates]  # the states after the edges; costs must not fall
    finish: Callable[[SearchStates], Array]  # the halting rule: a last cost, not negative, or inf to go on
    allowed: Callable[[SearchStates, Array], Array]  # which edges may follow


@dataclass(frozen=True)
class SearchBudget:
    width: int = 70  # states extended in a round
    band: float = 0.3  # of progress: states this near the hindmost are extended together
    rate: float = 2.0  # what a unit of progress usually costs, for comparing states within the band
    hard: float = 8.0  # a plan that costs this much more than usual is searched again, wider
    widest: int = 2  # how many plans may be searched a third time, wider still
    horizon: float = 3.4  # of progress: planned ahead at a time
    keep: float = 1.2  # and kept of each plan
    variety: float = 0.0  # complete walks within this cost of the best are drawn from at random

    def scale_progress(self, by: float) -> "SearchBudget":
        return replace(self, band=self.band * by, rate=self.rate / by, horizon=self.horizon * by, keep=self.keep * by)


class GraphWalk(NamedTuple):
    states: SearchStates  # before the first edge, and after each
    cost: float

    @property
    def edges(self) -> Array:
        return self.states.edge[1:]

    def first(self, count: int) -> "GraphWalk":
        return GraphWalk(self.states.pick(slice(count + 1)), self.cost)


def search(
    starts: SearchStates, rules: SearchRules, budget: SearchBudget, rng: np.random.Generator
) -> Work[GraphWalk | None]:
    """Finds the cheapest complete walk of one edge or more, or None."""
    frontier = starts._replace(parent=np.full(len(starts.node), -1, np.int64))
    extended: list[SearchStates] = []
    complete: list[tuple[float, SearchStates]] = []
    bound, count = np.inf, 0
    while len(frontier.node) and bound > budget.variety:
        due = frontier.progress <= frontier.progress.min() + budget.band
        front = frontier.pick(_select_beam(frontier, np.flatnonzero(due), budget))
        children = _expand(front, count, rules)
        extended.append(front)
        count += len(front.node)

        totals = children.cost + rules.finish(children)
        if totals.min(initial=np.inf) < bound:
            for n in np.argsort(totals, kind="stable")[:DRAW]:
                if totals[n] < bound:
                    complete.append((totals[n], children.pick(slice(n, n + 1))))
                    bound = min(bound, totals[n] + budget.variety)
        # A walk that could stop here may still be better for going on, unless stopping is free.
        alive = (children.cost < bound) & (totals > children.cost)
        waiting = ~due & (frontier.cost < bound)
        frontier = concatenate_rows([frontier.pick(np.flatnonzero(waiting)), children.pick(np.flatnonzero(alive))])
        if len(front.node) > WIDE_ROUND:
            yield Progress("Searching", 0)
    if not complete:
        return None
    best = sorted((found for found in complete if found[0] <= bound), key=lambda found: found[0])[:DRAW]
    cost, last = best[rng.integers(len(best)) if budget.variety else 0]
    return GraphWalk(_backtrack(concatenate_rows(extended), last), float(cost))


def _expand(states: SearchStates, first_index: int, rules: SearchRules) -> SearchStates:
    first_edges = rules.graph.bounds[states.node]
    owner, edges = expand_ranges(first_edges, rules.graph.bounds[states.node + 1] - first_edges)
    allowed = np.flatnonzero(rules.allowed(states.pick(owner), edges))
    parents = states._replace(parent=first_index + np.arange(len(states.node), dtype=np.int64))
    return rules.extend(parents.pick(owner.take(allowed)), edges.take(allowed))


def _select_beam(states: SearchStates, due: Array, budget: SearchBudget) -> Array:
    """Selects the states to extend, cheapest first. Those that are nearly the same count once."""
    due = due[np.argsort(states.cost[due] - budget.rate * states.progress[due], kind="stable")]
    due = due[: CANDIDATES * budget.width]
    heading = (states.heading[due] // SAME_HEADING).astype(np.int64)
    place = (states.along[due] // SAME_PLACE).astype(np.int64)
    key = (states.node[due].astype(np.int64) * 4096 + heading) * 64 + place % 64  # the three, packed into one number
    firsts = np.unique(key, return_index=True)[1]
    return due[np.sort(firsts)[: budget.width]]


def _backtrack(extended: SearchStates, last: SearchStates) -> SearchStates:
    trail, parent = [], last.parent[0]
    while parent >= 0:
        trail.append(parent)
        parent = extended.parent[parent]
    return concatenate_rows([extended.pick(np.array(trail[::-1])), last])


def receding_horizon_search(
    starts: SearchStates, rules: SearchRules, budget: SearchBudget, rng: np.random.Generator, end: float
) -> Work[GraphWalk | None]:
    """Plans a horizon ahead, keeps the first part of the plan, and repeats. Walks finish at about `end`."""
    kept: list[GraphWalk] = []
    begin, went_back = starts.progress.min(), False
    while True:
        here = starts.progress.min()
        is_last = went_back or end - here < LAST_PLAN * budget.horizon
        now = rules if is_last else replace(rules, finish=partial(finish_at, here + budget.horizon))
        usual = starts.cost.min() + budget.rate * min(end - here, LAST_PLAN * budget.horizon)
        share = float((here - begin) / (end - begin + 1e-9))
        plan, budget = yield from as_stage(_search_and_widen(starts, now, budget, rng, usual), "Searching", share)
        if plan is None and is_last and kept and not went_back:  # what was kept may have led into a dead end
            starts, went_back = kept.pop().states.pick(slice(0, 1)), True
            continue
        if plan is None:
            return None
        if is_last:
            before = [walk.states.pick(slice(-1)) for walk in kept]  # each ends where the next begins
            return GraphWalk(concatenate_rows([*before, plan.states]), plan.cost)
        kept.append(plan.first(int(np.searchsorted(plan.states.progress, here + budget.keep))))
        starts = kept[-1].states.pick(slice(-1, None))
        yield Progress("Searching", share)


def finish_at(progress: float, states: SearchStates) -> Array:
    """The halting rule of a walk that need only get this far."""
    return np.where(states.progress >= progress, 0, np.inf)


def _search_and_widen(
    starts: SearchStates, rules: SearchRules, budget: SearchBudget, rng: np.random.Generator, usual: float
) -> Work[tuple[GraphWalk | None, SearchBudget]]:
    """Searches, and searches again wider if the plan costs much more than `usual`. Returns the budget left too.

    A narrow frontier drops the walks that pay early for a hard stretch, such as a corner.
    """
    best = yield from search(starts, rules, budget, rng)
    for times in WIDER if budget.widest > 0 else WIDER[:1]:
        if best and best.cost <= usual + budget.hard * times / WIDER[0]:
            break
        if times == WIDER[-1]:
            budget = replace(budget, widest=budget.widest - 1)
        wider = yield from search(starts, rules, replace(budget, width=times * budget.width), rng)
        if wider and (best is None or wider.cost < best.cost):
            best = wider
    return best, budget
