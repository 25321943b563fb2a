"""Branch and bound over the graph's walks, a whole frontier at a time, and over a receding horizon."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, spread
from ..work import Progress, Work, as_stage
from .graph import Graph

JUMP_MEMORY = 2.0  # seconds
RESTLESS = 1.7  # recent transitions from which another costs extra: a little over one a second


class Walks(NamedTuple):
    """The ends of some walks through the graph."""

    node: Array
    cost: Array
    progress: Array  # walks are compared with those that have come as far; it must grow along every edge
    seconds: Array
    place: Array  # the running floor transform
    heading: Array
    jumps: Array  # recent transitions, each fading from 1 as time passes
    along: Array  # free for the caller, such as metres along a path

    @staticmethod
    def starting(node: Array, **values: Array | complex) -> "Walks":
        zeros = {name: np.zeros(len(node), complex if name == "place" else float) for name in Walks._fields[1:]}
        return Walks(node, **{name: zero + values.get(name, 0) for name, zero in zeros.items()})

    def pick(self, which: Array | slice) -> "Walks":
        return Walks(*[values[which] for values in self])


def join_walks(parts: list[Walks]) -> Walks:
    return Walks(*map(np.concatenate, zip(*parts, strict=True)))


def priced(graph: Graph, walks: Walks, edges: Array) -> tuple[Array, Array]:
    """What the edges cost these walks in quality, and their `jumps` after.

    A transition soon after others costs more.
    """
    jumping, recent = graph.edges.plays.jumps[edges], walks.jumps * np.exp(-graph.seconds[edges] / JUMP_MEMORY)
    return graph.price[edges] + jumping * np.maximum(recent - RESTLESS, 0) ** 2, recent + jumping


def advance(graph: Graph, walks: Walks, edges: Array) -> Walks:
    """The walks one edge on, at the edge's own price, with time as their progress."""
    seconds, (price, jumps) = graph.seconds[edges], priced(graph, walks, edges)
    return Walks(
        graph.edges.target[edges],
        walks.cost + price,
        walks.progress + seconds,
        walks.seconds + seconds,
        walks.place + graph.edges.places[edges, -1] * np.exp(1j * walks.heading),
        walks.heading + graph.edges.turn[edges],
        jumps,
        walks.along,
    )


@dataclass(frozen=True)
class Rules:
    """What a caller wants. Each function takes many walks at once."""

    extend: Callable[[Walks, Array], Walks]  # the walks after the edges; costs must not fall
    finish: Callable[[Walks], Array]  # the halting rule: a last cost, not negative, or inf while a walk must go on
    allowed: Callable[[Walks, Array], Array]  # which edges may follow


@dataclass(frozen=True)
class Effort:
    width: int | None = 70  # walks extended in a round. None lifts the limit, and the search is exact
    band: float = 0.3  # of progress: walks this near the hindmost are extended together
    rate: float = 2.0  # what a unit of progress usually costs, for comparing walks within the band
    good_enough: float = 0.0  # a complete walk this cheap ends the search
    hard: float = 8.0  # a plan that costs this much more than usual is searched again, wider
    widest: int = 2  # how many plans may be searched a third time, wider still
    horizon: float = 3.4  # of progress: planned ahead at a time
    keep: float = 1.2  # and kept of each plan
    variety: float = 0.0  # complete walks within this cost of the best are drawn from at random


DRAFT = Effort(width=14, band=0.5, hard=np.inf, horizon=2.2, keep=1.6)  # for an answer while the hand moves
WIDER = (6, 30)
DRAW = 4  # the best complete walks that variety draws from


class Route(NamedTuple):
    edges: Array
    states: Walks  # before the first edge, and after each
    cost: float


def search(graph: Graph, starts: Walks, rules: Rules, effort: Effort, rng: np.random.Generator) -> Work[Route | None]:
    """The cheapest complete walk of one edge or more, or None."""
    walks, parents, arrivals = starts, np.full(len(starts.node), -1), np.full(len(starts.node), -1)
    history: list[tuple[Walks, Array, Array]] = []
    complete: list[tuple[float, Walks, int, int]] = []
    bound, count = np.inf, 0
    while len(walks.node) and bound > effort.good_enough + effort.variety:
        due = walks.progress <= walks.progress.min() + effort.band
        chosen = _most_promising(walks, np.flatnonzero(due), effort)
        front = walks.pick(chosen)
        history.append((front, parents[chosen], arrivals[chosen]))
        owner, edges = spread(graph.bounds[front.node], graph.bounds[front.node + 1] - graph.bounds[front.node])
        open_ = rules.allowed(front.pick(owner), edges)
        owner, edges = owner[open_], edges[open_]
        children = rules.extend(front.pick(owner), edges)
        totals = children.cost + rules.finish(children)
        for n in np.argsort(totals)[:DRAW] if len(totals) and totals.min() < bound else ():
            if totals[n] < bound:
                complete.append((totals[n], children.pick(slice(n, n + 1)), count + owner[n], edges[n]))
                bound = min(bound, totals[n] + effort.variety)
        # A walk that could stop here may still be better for going on, unless stopping is free.
        waiting, alive = ~due & (walks.cost < bound), (children.cost < bound) & (totals > children.cost)
        walks = join_walks([walks.pick(waiting), children.pick(alive)])
        parents, arrivals = (
            np.concatenate([parents[waiting], count + owner[alive]]),
            np.concatenate([arrivals[waiting], edges[alive]]),
        )
        count += len(chosen)
        if len(chosen) > 200:
            yield Progress("Searching", 0)
    if not complete:
        return None
    best = sorted((found for found in complete if found[0] <= bound), key=lambda found: found[0])[:DRAW]
    return _traced(history, *best[rng.integers(len(best)) if effort.variety else 0])


def _most_promising(walks: Walks, due: Array, effort: Effort) -> Array:
    """Cheapest first. Under a work limit, walks that are nearly the same count once."""
    due = due[np.argsort(walks.cost[due] - effort.rate * walks.progress[due], kind="stable")]
    if effort.width is None:
        return due
    due = due[: 8 * effort.width]
    alike = (walks.node[due] * 4096 + (walks.heading[due] // 0.06).astype(int)) * 64 + (
        walks.along[due] // 0.15
    ).astype(int) % 64
    return due[np.sort(np.unique(alike, return_index=True)[1])[: effort.width]]


def _traced(history: list[tuple[Walks, Array, Array]], cost: float, last: Walks, parent: int, edge: int) -> Route:
    fronts, parents, arrivals = zip(*history, strict=True)
    every_parent, trail = np.concatenate(parents), []
    while parent >= 0:
        trail.append(parent)
        parent = every_parent[parent]
    steps = np.array(trail[::-1])
    edges = np.r_[np.concatenate(arrivals)[steps[1:]], edge]
    return Route(edges, join_walks([join_walks(list(fronts)).pick(steps), last]), float(cost))


def recede(
    graph: Graph, starts: Walks, rules: Rules, effort: Effort, rng: np.random.Generator, end: float
) -> Work[Route | None]:
    """Plans a horizon ahead, keeps the first part of the plan, and repeats. Walks finish at about `end`."""
    routes: list[Route] = []
    spare = effort.widest
    begin, horizon, keep = starts.progress.min(), effort.horizon, effort.keep
    while True:
        here = starts.progress.min()
        last = end - here < 1.4 * horizon
        ahead = replace(rules, finish=lambda walks, mark=here + horizon: np.where(walks.progress >= mark, 0, np.inf))  # type: ignore[misc]
        now, share = rules if last else ahead, float((here - begin) / (end - begin + 1e-9))
        route = yield from as_stage(search(graph, starts, now, effort, rng), "Searching", share)
        # A narrow frontier drops the walks that pay early for a hard stretch, such as a corner. Look again, wider.
        usual = starts.cost.min() + effort.rate * min(end - here, 1.4 * horizon)
        for times in WIDER if effort.width and spare > 0 else WIDER[: bool(effort.width)]:
            if route is None or route.cost > usual + effort.hard * times / WIDER[0]:
                spare -= times > WIDER[0]
                wider = search(graph, starts, now, replace(effort, width=times * (effort.width or 0)), rng)
                found = [route, (yield from as_stage(wider, "Searching", share))]
                route = min(filter(None, found), key=lambda found: found.cost, default=None)
        if route is None:
            return None
        count = len(route.edges) if last else int(np.searchsorted(route.states.progress, here + keep))
        routes.append(Route(route.edges[:count], route.states.pick(slice(bool(routes), count + 1)), route.cost))
        if last:
            return Route(np.concatenate([r.edges for r in routes]), join_walks([r.states for r in routes]), route.cost)
        starts = route.states.pick(slice(count, count + 1))
        yield Progress("Searching", share)
