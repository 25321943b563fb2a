"""What frames are compared by: the feet, the hips, and where the root is about to go."""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array, dot, plan, raised
from ..direct.cues import is_number
from ..errors import StridepathError
from ..graph import prune
from ..graph.graph import Graph
from ..library.frames import RATE, WINDOW
from ..work import Progress, Work

TERMS = ("foot_position", "foot_velocity", "hip_velocity", "trajectory", "facing")
MADE_BIAS = 0.5  # added to the cost of a made frame
END_MARGIN = 8  # frames before a dead end that are never jumped to


@dataclass(frozen=True)
class Weights:
    """How much each group of features counts, once it has been scaled by its own spread."""

    foot_position: float = 0.75
    foot_velocity: float = 1.0
    hip_velocity: float = 1.0
    trajectory: float = 1.5
    facing: float = 1.5
    look_ahead: tuple[float, ...] = (1 / 3, 2 / 3, 1.0)  # seconds

    def __post_init__(self) -> None:
        weights = [getattr(self, term) for term in TERMS]
        if not all(is_number(weight) and 0 <= weight <= 1000 for weight in weights) or not any(weights):
            raise StridepathError("Matching weights must be from 0 to 1000, and not all zero")
        if not 1 <= len(self.look_ahead) <= 8 or not all(
            is_number(time) and 0.03 <= time <= 3 for time in self.look_ahead
        ):
            raise StridepathError("Matching needs one to eight look-ahead times, each from 0.03 to 3 seconds")


@dataclass(frozen=True, eq=False)
class Choices:
    """The frames that one set of labels may jump to."""

    frames: Array
    rows: Array
    base: Array  # each row's squared length, and its bias

    def costs(self, queries: Array) -> Array:
        """(queries, frames)."""
        return self.base + dot(queries, queries)[:, None] - 2 * np.einsum("qk,fk->qf", queries, self.rows)


@dataclass(frozen=True, eq=False)
class Features:
    graph: Graph
    times: Array
    rows: Array  # (frames, features), normalised and weighted
    mean: Array
    scale: Array
    term: Array  # each column's index into TERMS
    onward: Array  # the frame that plays after each; itself at a dead end
    remembered: dict[int, Choices] = field(default_factory=dict)

    def queries(self, frames: Array, places: Array, facings: Array) -> Array:
        """The poses of `frames` with a wanted future: (n, times) complex places and directions in the root's space."""
        future = self.term >= TERMS.index("trajectory")
        rows = self.rows[frames]
        rows[:, future] = (np.c_[places, facings].astype("c8").view("f4") - self.mean[future]) * self.scale[future]
        return rows

    def cost(self, frames: Array, queries: Array) -> Array:
        apart = self.rows[frames] - queries
        return dot(apart, apart) + MADE_BIAS * self.graph.library.made[frames]

    def terms(self, frames: Array, queries: Array) -> Array:
        """(n, TERMS): what each frame costs as an answer to its query."""
        return np.add.reduceat(
            (self.rows[frames] - queries) ** 2, np.searchsorted(self.term, np.arange(len(TERMS))), axis=1
        )

    def choices(self, labels: int) -> Choices:
        """`labels` as bits."""
        if labels not in self.remembered:
            graph, library = self.graph, self.graph.library
            fate = graph.fate[graph.node_of]
            ahead = np.arange(len(library))
            fits = (fate != prune.CUT_OFF) & (
                ahead > library.bounds[library.clip_of] + 1
            )  # a jump looks two frames back
            for _ in range(END_MARGIN):
                fits &= (np.left_shift(1, library.frames.label[ahead]) & labels != 0) & (self.onward[ahead] != ahead)
                ahead = self.onward[ahead]
            frames = np.flatnonzero(fits)
            rows = self.rows[frames]
            self.remembered[labels] = Choices(
                frames, rows, (dot(rows, rows) + MADE_BIAS * library.made[frames]).astype("f4")
            )
        return self.remembered[labels]


def make_features(graph: Graph, weights: Weights) -> Work[Features]:
    library, frames = graph.library, graph.library.frames
    onward = _onward(graph)
    ankles = [library.body.landmarks.index(leg.ankle) for leg in library.body.legs]
    points = np.concatenate([library.points[:, ankles], frames.hips[:, None]], axis=1)
    following = np.where(library.left > 0, np.arange(len(library)) + 1, np.arange(len(library)))
    later = points[following]
    later = raised(
        plan(later) * np.exp(1j * frames.turn[following, None]) + frames.step[following, None], later[..., 2]
    )
    velocity = ((later - points) * RATE)[following - 1]
    counts = np.maximum(np.round(np.array(weights.look_ahead) * RATE), 1)
    places, facings = np.zeros((2, len(library), len(counts)), complex)
    at, place, facing, spins = np.arange(len(library)), 0j, 1 + 0j, np.exp(1j * frames.turn)
    for count in range(1, int(counts.max()) + 1):
        moving, at = onward[at] != at, onward[at]  # past a dead end, it goes straight on
        place, facing = place + frames.step[at] * facing, facing * np.where(moving, spins[at], 1)
        places[:, counts == count], facings[:, counts == count] = place[:, None], facing[:, None]
        yield Progress("Describing frames", count / counts.max())
    groups = [points[:, :-1], velocity[:, :-1], velocity[:, -1], places.view(float), facings.view(float)]
    groups = [group.reshape(len(library), -1) for group in groups]
    usual = np.isin(frames.label, graph.lasting)
    spreads = [
        max(np.sqrt(group[usual].var(axis=0).mean()), floor)
        for group, floor in zip(groups, _least_spreads(library.body.scale), strict=True)
    ]
    term = np.repeat(np.arange(len(TERMS)), [group.shape[1] for group in groups])
    raw = np.concatenate(groups, axis=1)
    mean, scale = raw[usual].mean(axis=0), (np.array([getattr(weights, name) for name in TERMS]) / spreads)[term]
    return Features(graph, counts / RATE, ((raw - mean) * scale).astype("f4"), mean, scale, term, onward)


def _least_spreads(scale: float) -> list[float]:
    """A library that never turns would otherwise make the least turn count for everything."""
    return [0.05 * scale, 0.2 * scale, 0.2 * scale, 0.2 * scale, 0.2]


def _onward(graph: Graph) -> Array:
    """Clips go on through their last good transition, or every short clip would look like a stop."""
    library, edges, plays = graph.library, graph.edges, graph.edges.plays
    onward = np.arange(len(library)) + (library.left > 0)
    last = np.minimum(plays.leave + WINDOW - 1, len(library) - 1)
    alike = library.frames.label[last] == graph.label[edges.target]
    ways = np.flatnonzero(
        plays.jumps
        & alike
        & (library.left[last] < WINDOW)
        & (graph.fate[edges.target] == prune.CORE)
        & (library.left[plays.enter] > 2 * WINDOW)
    )
    ways = ways[np.argsort(edges.distance[ways] + 0.01 * edges.made[ways], kind="stable")]
    ways = ways[np.unique(library.clip_of[last[ways]], return_index=True)[1]]
    # The clip plays to its very end, and the other takes over as far past their meeting.
    onward[last[ways] + library.left[last[ways]]] = plays.enter[ways] + WINDOW + library.left[last[ways]]
    return onward
