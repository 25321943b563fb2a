"""Builds the graph: chooses transitions among the minima, prunes, and bridges what would stay apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from .. import bulk
from ..arrays import Array, rank_within, runs
from ..bulk import batches
from ..clips.corpus import Corpus
from ..clips.frames import RATE, WINDOW
from ..clips.labels import BANNED, IDLE, JUMP, OTHER, label_bits
from ..errors import StridepathError
from ..work import Progress, Work
from . import prune
from .distance import Clouds, table
from .edges import SPACING, Edges, describe, node_frames, plain_plays, transition_ends, transition_plays
from .graph import Graph
from .minima import Minima, may_join

LOOSE = 2.2  # times the threshold: for standing, where planting hides more, and for a label with no other way to last
WAYS_OUT = 14  # the transitions kept from each node
WAYS_IN = 6  # and into each
MAX_DOORS = 400
BRIDGES = 6
BRIDGE_LIMIT = 0.2  # metres RMS


@dataclass(frozen=True)
class Settings:
    threshold: float = 0.06  # metres RMS, for a body of adult size
    mirror: bool = True
    bans: Sequence[tuple[str, float, str, float]] = ()  # transitions: the clip and action frame left, and those entered

    def __post_init__(self) -> None:
        if not 0.001 <= round(self.threshold, 6) <= 0.2:
            raise StridepathError(f"A transition threshold of {self.threshold:g} m is not between 0.001 and 0.2")


def build_graph(corpus: Corpus, clouds: Clouds, minima: Minima, settings: Settings) -> Work[Graph]:
    """`minima` reach to LOOSE times the threshold."""
    nodes = node_frames(corpus)
    plays = plain_plays(corpus, nodes)
    parts = [describe(corpus, nodes, plays, np.zeros(len(plays.start)))]
    parts += yield from _stand_exits(corpus, clouds, nodes, settings)
    parts += yield from _transitions(corpus, clouds, nodes, minima, settings)
    graph = yield from _pruned(corpus, clouds, nodes, parts, settings)
    if brief := [label for label in _gaits(corpus) if _kept_share(graph, label) < 0.3]:
        parts += yield from _transitions(corpus, clouds, nodes, minima, settings, brief)
        graph = yield from _pruned(corpus, clouds, nodes, parts, settings)
    bridges = []
    for a, b in permutations([label for label in graph.lasting if label in _gaits(corpus)], 2):
        if not _connected(graph, a, b, label_bits(a, b)):
            bridges += _bridges(graph, a, b, settings)
        yield Progress("Joining labels", 0)
    if bridges:
        graph = yield from _pruned(corpus, clouds, nodes, parts + bridges, settings)
    return graph


def _transitions(
    corpus: Corpus, clouds: Clouds, nodes: Array, minima: Minima, settings: Settings, loosened: Sequence[int] = ()
) -> Work[list[Edges]]:
    """Edges for the minima under the threshold; or with `loosened`, for those over it within these labels."""
    wanted = []
    for batch in batches(len(minima.first), 100_000):
        first, second, distance = minima.first[batch], minima.second[batch], minima.distance[batch]
        here, there = (corpus.frames.label[side + WINDOW // 2] for side in (first, second))
        # Fast limbs blur a larger difference, and lie further apart for the same difference in timing.
        pace = np.minimum(corpus.speed[first], corpus.speed[second]) / corpus.body.scale
        near = distance < settings.threshold * np.where(
            (here == IDLE) & (there == IDLE), LOOSE, np.clip(pace / 1.8, 1, 1.6)
        )
        near = ~near & (here == there) & np.isin(here, loosened) if loosened else near
        for leave, enter in ((first, second), (second, first)):
            fine = near & ~_banned(corpus, leave, enter, settings)
            wanted.append(Minima(leave[fine], enter[fine], distance[fine]))
        yield Progress("Choosing transitions", 0)
    ways = yield from bulk.joined(wanted, "Choosing transitions")
    chosen, parts = (yield from _best_ways(corpus, nodes, ways)), []
    for batch in batches(len(chosen), 8000):
        plays = transition_plays(clouds, nodes, ways.first[chosen[batch]], ways.second[chosen[batch]])
        parts.append(describe(corpus, nodes, plays, ways.distance[chosen[batch]]))
        yield Progress("Joining clips", batch.start / (len(chosen) + 1))
    return parts


def find_warnings(graph: Graph) -> Work[list[str]]:
    """Of labels that hardly last, and of those that cannot reach each other."""
    names, warnings = graph.corpus.labels, []
    for label in _gaits(graph.corpus):
        if (share := _kept_share(graph, label)) < 0.5:
            warnings.append(
                f"Only {share:.0%} of the {names[label]!r} frames join into motion that can go on. "
                "Add more clips like them, or raise the transition threshold"
            )
    for a, b in permutations([label for label in graph.lasting if label not in (JUMP, OTHER)], 2):
        if not _connected(graph, a, b, ~label_bits(BANNED)):
            warnings.append(f"{names[a]!r} cannot reach {names[b]!r}. Add a clip that changes from one to the other")
        yield Progress("Joining labels", 1)
    return warnings


def _gaits(corpus: Corpus) -> list[int]:
    """The ways of moving that have a second or more of frames."""
    counts = np.bincount(corpus.frames.label[~corpus.synthesized])
    return [label for label in np.flatnonzero(counts >= RATE).tolist() if label not in (IDLE, JUMP, OTHER, BANNED)]


def _kept_share(graph: Graph, label: int) -> float:
    own = (graph.label == label) & ~graph.corpus.synthesized[graph.nodes]
    return float(graph.core(label)[own].sum() / max(own.sum(), 1))


def _connected(graph: Graph, a: int, b: int, labels: int) -> bool:
    open_ = graph.within(labels) & (graph.core(b)[graph.edges.source] == 0)
    return bool(prune.reaches(graph.core(b), graph.edges.source[open_], graph.edges.target[open_])[graph.core(a)].any())


def _banned(corpus: Corpus, leave: Array, enter: Array, settings: Settings) -> Array:
    """A ban covers the transition's near neighbours and its mirror image too."""
    names, steps = (
        np.array([clip.name for clip in corpus.clips]),
        np.array([clip.frame_step for clip in corpus.clips]),
    )

    def near(frames: Array, name: str, frame: float) -> Array:
        return (names == name)[corpus.clip_of[frames]] & (
            np.abs(corpus.action_frame[frames] - frame) <= SPACING / 2 * steps[corpus.clip_of[frames]]
        )

    banned = np.zeros(len(leave), bool)
    for from_clip, from_frame, to_clip, to_frame in settings.bans:
        banned |= near(leave, from_clip, from_frame) & near(enter, to_clip, to_frame)
    return banned


def _best_ways(corpus: Corpus, nodes: Array, ways: Minima) -> Work[Array]:
    """Each frame's best way out, and the best few out of and into each node, so that a dense library is no
    slower to search.
    """
    keep, parts = np.zeros(len(ways.first), bool), 1 + len(ways.first) // 80_000
    for ours, theirs, count in ((ways.first, ways.second, WAYS_OUT), (ways.second, ways.first, WAYS_IN)):
        share = (corpus.clip_of % parts).astype("u2")[ours]
        for part in range(parts):
            some = np.flatnonzero(share == part)
            some = some[np.argsort(ways.distance[some], kind="stable")]
            if ours is ways.first:
                keep[_first(some, ours[some], 1)] = True
            node = transition_ends(nodes, ours[some], ours[some])[ours is ways.second]
            # Two to a clip, or the many near copies of one stand or loop would crowd out all else.
            few = _first(np.arange(len(some)), node * len(corpus.clips) + corpus.clip_of[theirs[some]], 2)
            keep[_first(some[few], node[few], count)] = True
            yield Progress("Choosing transitions", part / parts)
    return np.flatnonzero(keep)


def _first(items: Array, groups: Array, count: int) -> Array:
    """The first `count` items of each group, in their order."""
    order = np.argsort(groups, kind="stable")
    return items[np.sort(order[rank_within(groups[order]) < count])]


def _pruned(corpus: Corpus, clouds: Clouds, nodes: Array, parts: list[Edges], settings: Settings) -> Work[Graph]:
    edges = yield from bulk.joined(parts, "Pruning")
    order = np.argsort(edges.source, kind="stable")
    edges = yield from bulk.picked(edges, order[edges.labels[order] & label_bits(BANNED) == 0], "Pruning")
    labels, synthesized = corpus.frames.label[nodes], corpus.synthesized[nodes]
    # Synthesized stands hold the starts and stops, so they decide where standing is. Such gaits are only copies.
    weights = np.where(synthesized, np.where(labels == IDLE, 100, 0.1), 1)
    core = yield from prune.cores(labels, weights, edges.source, edges.target, edges.labels)
    return Graph(corpus, clouds, nodes, edges, prune.connectivity(core, edges.source, edges.target), settings.threshold)


def _stand_exits(corpus: Corpus, clouds: Clouds, nodes: Array, settings: Settings) -> Work[list[Edges]]:
    """Transitions from every standing node to the moments just before starts and turns, and into long stands.

    Standing hardly changes, so it has few local minima, and a character would have to wait for the next.
    """
    doors = []
    for first, last in runs(corpus.still & (corpus.left > 0)):
        doors += [max(last - WINDOW + 2, first + 1)] * int(corpus.left[last] > WINDOW) + [first + 1] * (
            last - first > 1.5 * RATE
        )
    enter = np.array([door for door in doors if corpus.opens[door]], int)
    enter = enter[np.argsort(~corpus.synthesized[enter], kind="stable")[:MAX_DOORS]]
    standing = nodes[corpus.still[nodes] & (corpus.left[nodes] > 0)] + 1
    standing, parts = standing[corpus.opens[standing]], []
    for batch in batches(len(standing), 100) if len(enter) and len(standing) else ():
        leave = standing[batch]
        apart = table(clouds[leave], clouds[enter])
        rank = np.argsort(np.argsort(np.where(corpus.synthesized[enter], np.inf, apart), axis=1, kind="stable"), axis=1)
        rows, columns = np.nonzero(
            (apart < LOOSE * settings.threshold) & (corpus.synthesized[enter] | (rank < WAYS_OUT))
        )
        a, b = leave[rows], enter[columns]
        fine = may_join(corpus, a, b) & ~_banned(corpus, a, b, settings)
        parts.append(
            describe(corpus, nodes, transition_plays(clouds, nodes, a[fine], b[fine]), apart[rows, columns][fine])
        )
        yield Progress("Joining stands", batch.start / len(standing))
    return parts


def _bridges(graph: Graph, a: int, b: int, settings: Settings) -> list[Edges]:
    """The least bad transitions from one gait to another that no clip changes to."""
    corpus = graph.corpus

    def windows(label: int, fastest_first: bool) -> Array:
        nodes = np.flatnonzero(graph.captured(label))
        nodes = nodes[np.argsort(graph.speed[nodes] * (-1 if fastest_first else 1), kind="stable")[:120]]
        frames = np.minimum(graph.nodes[nodes, None] + np.arange(SPACING), len(corpus) - 1).ravel()
        return frames[corpus.opens[frames]]

    faster = np.median(graph.speed[graph.captured(b)]) > np.median(graph.speed[graph.captured(a)])
    leave, enter = windows(a, faster), windows(b, not faster)
    source, target = transition_ends(graph.nodes, leave, enter)
    leave, enter = leave[graph.core(a)[source]], enter[graph.core(b)[target]]
    if not len(leave) or not len(enter):
        return []
    apart = table(graph.clouds[leave], graph.clouds[enter])
    enter, distance = enter[apart.argmin(axis=1)], apart.min(axis=1)
    best = np.argsort(distance, kind="stable")
    best = best[(distance[best] < BRIDGE_LIMIT) & may_join(corpus, leave[best], enter[best])]
    best = best[~_banned(corpus, leave[best], enter[best], settings)]
    best = _first(best, leave[best] // WINDOW, 1)[:BRIDGES]
    plays = transition_plays(graph.clouds, graph.nodes, leave[best], enter[best])
    return [describe(corpus, graph.nodes, plays, distance[best])] if len(best) else []
