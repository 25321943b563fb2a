"""The rules for following one stretch of a path: what it costs, which edges may play, and where it ends."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from ..arrays import Array, wrap
from ..direct.path import Guide
from ..errors import StridepathError
from ..library.labels import IDLE, WALK
from ..work import Work
from . import prune
from .edges import SHARES
from .graph import Graph, bits
from .search import Effort, Route, Rules, Walks, priced, recede

# Each of these errors costs 1 a second. Lengths are for a body of adult size.
OFF_PATH = 0.028  # m
OFF_COURSE = 0.45  # radians
OFF_PACE = 0.25  # as a share of the wanted speed
LATE = 0.4  # s, where there is a time to keep
MISS = 0.1  # m short of or past a stop, and this costs 1 once
DAWDLING = 8.0  # a second of standing on the way
NOISE = 0.5  # the most that the seed adds to a second's cost

# A walk that strays further than this is bent back onto the path, at a price that any captured turn beats.
ASTRAY = 0.35  # m
ASTRAY_ANGLE = 1.2
BEND_COST = 80.0
# If that happens this often, the library cannot follow the path, and contortions to avoid it look worse than
# bending does. Then every edge is bent onto the path, at a price by the angle.
HOPELESS = 9.0  # m between bends
STEER = 0.2  # radians a second that cost 1 a second

SHARP_TURN = 1.0  # radians a second
CREEP = 0.1  # m/s of progress that even standing makes, so that every walk ends
TAIL = 1.2  # m before the path's end, from where dead ends may play


@dataclass(frozen=True, eq=False)
class Stretch:
    """Travel to `end` in one gait."""

    end: float  # along the guide
    label: int
    speed: float
    goal: Array | None = None  # per node, the cost of ending there, or inf. None: pass through `end` in the gait
    exact: bool = True  # whether the goal belongs at `end`, or only near it
    heading: float | None = None  # wanted at the goal
    timed: bool = False


def follow(
    graph: Graph, guide: Guide, starts: Walks, stretch: Stretch, effort: Effort, rng: np.random.Generator
) -> Work[Route]:
    """`starts` have `along` and `place` on the guide. `effort` is in seconds."""
    scale = graph.library.body.scale
    follower = _Follower(graph, guide, starts, stretch, rng.random(len(graph.edges)))
    pace = max(stretch.speed, 0.6 * scale)
    effort = replace(
        effort, band=effort.band * pace, rate=effort.rate / pace, horizon=effort.horizon * pace, keep=effort.keep * pace
    )
    if stretch.timed or stretch.goal is not None or graph.turn_rate(stretch.label) < SHARP_TURN:
        effort = replace(effort, widest=0)  # what is hard here is not a corner that some clip could take
    end = follower.last + CREEP * scale * (follower.last - follower.begin) / stretch.speed
    starts = starts._replace(progress=starts.along, seconds=starts.seconds * 0)
    route = None
    for rules in (follower, replace(follower, steers=True))[: 1 + bool(np.isfinite(effort.hard))]:
        route = yield from recede(graph, starts, Rules(rules.extend, rules.finish, rules.allowed), effort, rng, end)
        bends = (
            0
            if route is None
            else np.count_nonzero(np.abs(np.diff(route.states.heading) - graph.edges.turn[route.edges]) > 1e-6)
        )
        if route and bends * HOPELESS * scale <= (stretch.end - follower.begin) * bool(bends):
            break
        effort = replace(effort, hard=np.inf)
    if route is None:
        raise StridepathError(
            f"No way was found from {guide.metres(follower.begin):.1f} m to {guide.metres(stretch.end):.1f} m "
            f"along {guide.path.name}. Move the cues there further apart"
        )
    if stretch.goal is None:  # it was planned past the end, so as to leave well placed
        count = max(1, int(np.searchsorted(route.states.along, stretch.end)))
        return Route(route.edges[:count], route.states.pick(slice(count + 1)), route.cost)
    return route


@dataclass(frozen=True, eq=False)
class _Follower:
    graph: Graph
    guide: Guide
    starts: Walks
    stretch: Stretch
    noise: Array
    steers: bool = False

    @cached_property
    def scale(self) -> float:
        return self.graph.library.body.scale

    @cached_property
    def begin(self) -> float:
        return float(self.starts.along.min())

    @cached_property
    def last(self) -> float:
        """Where planning ends."""
        end = self.stretch.end
        return end if self.stretch.goal is not None else min(end + self.stretch.speed, self.guide.length)

    def ways(self, goal: Array) -> tuple[Array, Array]:
        """The edges that may play on the way to `goal` nodes, and each node's metres to one.

        Only the labels at either end and the gait's own are used if those are enough; then walking too, and then
        standing.
        """
        graph, gait = self.graph, self.stretch.label
        own = bits(*np.unique(graph.label[self.starts.node]), *np.unique(graph.label[goal]), gait)
        for labels in accumulate([own, bits(WALK), bits(IDLE)], int.__or__):
            metres = graph.metres_to(goal, labels)
            stranded = [nodes for nodes in (self.starts.node, graph.core(gait)) if np.isinf(metres[nodes]).all()]
            if not stranded:
                return graph.within(labels), metres
        a, b = (graph.library.labels[graph.label[nodes][0]] for nodes in (stranded[0], goal))
        raise StridepathError(
            f"No clips lead from {a!r} to {b!r}. Add one that does, or raise the transition threshold"
        )

    @cached_property
    def departure(self) -> tuple[Array, Array]:
        return self.ways(self.graph.core(self.stretch.label))

    @cached_property
    def arrival(self) -> tuple[Array, Array]:
        assert self.stretch.goal is not None
        return self.ways(np.isfinite(self.stretch.goal))

    @cached_property
    def slack(self) -> float:
        """How far from `end` the goal may be reached."""
        usual = (0.4 if self.stretch.exact else 1.0) * max(self.scale, 0.6 * self.stretch.speed)
        over = self.arrival[1][self.starts.node].min() - (self.stretch.end - self.begin)
        if self.stretch.exact and over > 0.8 * self.scale:
            here, there = self.guide.metres(self.begin), self.guide.metres(self.stretch.end)
            raise StridepathError(
                f"The cue at {there:.1f} m is too near what happens at {here:.1f} m. "
                f"It would work at {there + (over - 0.3 * self.scale) * self.guide.ratio:.1f} m"
            )
        return max(usual, over + usual)

    @cached_property
    def kinds(self) -> tuple[Array, Array, Array]:
        """Per edge: whether it is plain travel, whether it is on the way into that, and whether it is a dead end."""
        graph, edges = self.graph, self.graph.edges
        own, (open_, metres) = graph.within(bits(self.stretch.label)), self.departure
        here, there = metres[edges.source], metres[edges.target]
        cruises = own & graph.core(self.stretch.label)[edges.target]
        return (
            cruises,
            open_ & (here > 0) & (there < here + 0.5 * self.scale),
            own & (graph.fate[edges.target] != prune.CUT_OFF),
        )

    @cached_property
    def ramps(self) -> tuple[float, float]:
        """The metres over which the wanted speed rises from the start, and falls to the end."""
        ramp, graph, goal = 0.45 * self.stretch.speed**2 / self.scale, self.graph, self.stretch.goal
        from_rest = (graph.label[self.starts.node] == IDLE).all()
        to_rest = goal is not None and (graph.label[np.isfinite(goal)] == IDLE).all()
        return (ramp if from_rest else 1e-9), (ramp if to_rest else 1e-9)

    def allowed(self, walks: Walks, edges: Array) -> Array:
        cruises, departs, ends = self.kinds
        graph, stretch = self.graph, self.stretch
        target, reached = graph.edges.target[edges], walks.along + graph.edges.travel[edges]
        fine = cruises[edges] | departs[edges]
        if stretch.goal is None:
            if stretch.end >= self.guide.length:
                fine |= ends[edges] & (reached > stretch.end - TAIL * self.scale)
        else:
            (open_, metres), left = self.arrival, stretch.end - reached
            fine |= open_[edges] & (left < metres[target] + self.slack + stretch.speed)
            fine &= metres[target] < left + self.slack
        return fine & (walks.seconds < 8 + 4 * (reached - self.begin) / stretch.speed)

    def extend(self, walks: Walks, edges: Array) -> Walks:
        graph, guide, stretch, scale = self.graph, self.guide, self.stretch, self.scale
        node, seconds, travel = graph.edges.target[edges], graph.seconds[edges], graph.edges.travel[edges]
        places = walks.place[:, None] + graph.edges.places[edges] * np.exp(1j * walks.heading)[:, None]
        heading = walks.heading + graph.edges.turn[edges]

        # Each place is held against the path a little further on, never against another pass of it.
        moved = travel[:, None] * SHARES
        point, tangent = guide.look(walks.along[:, None] + moved)
        ahead = np.minimum(np.maximum(((places - point) * tangent.conj()).real, -0.5 * moved), 0.6 * moved)
        along = walks.along[:, None] + moved + ahead
        point, tangent = guide.look(along)
        off = np.abs(places - point)
        along, place, end = along[:, -1], places[:, -1], point[:, -1]
        moving = np.minimum(graph.speed[node] / (0.5 * stretch.speed), 1)
        askew = wrap(heading + graph.bearing[node] - np.angle(tangent[:, -1]))

        middle = (walks.along + along) / 2
        share = np.minimum(np.abs(middle - self.begin) / self.ramps[0], np.abs(stretch.end - middle) / self.ramps[1])
        pace = (
            (travel / seconds - stretch.speed * np.sqrt(np.clip(share, 0.15, 1)))
            / stretch.speed
            * np.clip(share, 0.5, 1)
        )
        straying = np.einsum("ij,ij->i", off, off) / (len(SHARES) * (OFF_PATH * scale) ** 2)
        rate = straying + (askew * moving / OFF_COURSE) ** 2 + (pace / OFF_PACE) ** 2 + NOISE * self.noise[edges]
        rate += DAWDLING * (graph.label[node] == IDLE)
        if stretch.timed:
            rate += 2 * (pace / OFF_PACE) ** 2
            rate += np.minimum((walks.seconds + seconds - (along - self.begin) / stretch.speed) ** 2 / LATE**2, 4)
        bent = ((off[:, -1] > ASTRAY * scale) | (np.abs(askew) * moving**2 > ASTRAY_ANGLE)) & (moving > 0.5)
        if self.steers:
            bent = moving > 0.5
            rate += np.minimum((askew / seconds / STEER) ** 2, 40) * bent - 0.8 * straying
        price, jumps = priced(graph, walks, edges)
        return Walks(
            node,
            walks.cost + price + rate * seconds + BEND_COST * bent * (not self.steers),
            walks.progress + along - walks.along + CREEP * scale * seconds,
            walks.seconds + seconds,
            np.where(bent, end, place),
            heading - askew * bent,
            jumps,
            along,
        )

    def finish(self, walks: Walks) -> Array:
        stretch = self.stretch
        if stretch.goal is None:
            arrived = walks.along >= self.last
            return np.where(
                arrived & ((self.departure[1][walks.node] == 0) | (self.last >= self.guide.length)), 0, np.inf
            )
        miss = (walks.along - stretch.end) / self.scale
        cost = stretch.goal[walks.node] + (miss / (MISS if stretch.exact else 5 * MISS)) ** 2
        if stretch.heading is not None:
            cost = cost + 1.5 * np.abs(wrap(walks.heading - stretch.heading))
        else:  # leave pointing the right way
            askew = wrap(walks.heading + self.graph.bearing[walks.node] - np.angle(self.guide.look(walks.along)[1]))
            cost = cost + (askew / 0.15) ** 2 * (self.graph.label[walks.node] != IDLE)
        return np.where(np.abs(miss) * self.scale <= self.slack, cost, np.inf)
