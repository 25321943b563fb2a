"""Builds the graph: chooses transitions among the minima, prunes, and bridges what would stay apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from .. import bulk
from ..arrays import Array, runs, stable_order
from ..bulk import batches
from ..clips.corpus import STARTING, STEADY, STOPPING, Corpus
from ..clips.frames import RATE, WINDOW
from ..clips.labels import BANNED, IDLE, label_bits
from ..errors import StridepathError
from ..work import Progress, Work
from . import prune
from .distance import Clouds, table
from .edges import SPACING, Edges, describe, node_after, node_before, node_frames, plain_plays, transition_plays
from .graph import Graph
from .minima import Minima, may_join

LOOSE = 2.2  # times the threshold: for standing, where planting hides more, and for a label with no other way to last
WAYS_OUT = 14  # the transitions kept from each node
WAYS_IN = 6  # and into each
WAYS_PER_CLIP = 2  # of those; or the many near copies of one stand or loop would crowd out all else
FAST = 1.8  # m/s: over this pace the threshold grows with it,
FAST_LOOSE = 1.6  # up to this many times
# Shares of a gait's frames that can go on for ever.
LOOSEN_BELOW = 0.3
WARN_BELOW = 0.5
# Beside a captured node's 1, in choosing a label's core.
SYNTHESIZED_IDLE_WEIGHT = 100
SYNTHESIZED_GAIT_WEIGHT = 0.1
MAX_STAND_ENTRIES = 400
LONG_STAND = 1.5  # seconds
BRIDGES = 6  # from one gait to another
BRIDGE_NODES = 120  # of each gait: those nearest to the other in speed
BRIDGE_LIMIT = 0.2  # metres RMS
THRESHOLDS = (0.001, 0.2)  # metres RMS: the least and the most that can be asked for

MINIMA_PER_SLICE = 100_000
WAYS_PER_SLICE = 80_000
EDGES_PER_SLICE = 8000
STANDS_PER_SLICE = 100


@dataclass(frozen=True)
class Settings:
    threshold: float = 0.06  # metres RMS, for a body of adult size
    mirror: bool = True
    bans: Sequence[tuple[str, float, str, float]] = ()  # transitions: the clip and action frame left, and those entered

    def __post_init__(self) -> None:
        least, most = THRESHOLDS
        if not least <= round(self.threshold, 6) <= most:
            raise StridepathError(f"A transition threshold of {self.threshold:g} m is not between {least} and {most}")


def build_graph(corpus: Corpus, clouds: Clouds, minima: Minima, settings: Settings) -> Work[Graph]:
    """`minima` reach to LOOSE times the threshold."""
    nodes = node_frames(corpus)
    plays = plain_plays(corpus, nodes)
    parts = [describe(corpus, nodes, plays, np.zeros(len(plays.start)))]
    parts += yield from _stand_exits(corpus, clouds, nodes, settings)
    parts += yield from _transitions(corpus, clouds, nodes, minima, settings)
    core = yield from _cores(corpus, nodes, parts)
    if brief := [label for label in _gaits(corpus) if _kept_share(corpus, nodes, core, label) < LOOSEN_BELOW]:
        parts += yield from _transitions(corpus, clouds, nodes, minima, settings, brief)
        loosened_core = yield from _cores(corpus, nodes, parts, label_bits(*brief))
        core = np.where(np.isin(corpus.frames.label[nodes], brief), loosened_core, core)
    graph = yield from _graph(corpus, clouds, nodes, parts, core, settings)
    bridges = []
    for a, b in permutations([label for label in graph.lasting if label in _gaits(corpus)], 2):
        if not _connected(graph, a, b, label_bits(a, b)):
            bridges += _bridges(graph, a, b, settings)
        yield Progress("Joining labels", 0)
    if bridges:
        core = yield from _cores(corpus, nodes, parts + bridges)
        graph = yield from _graph(corpus, clouds, nodes, parts + bridges, core, settings)
    return graph


def _transitions(
    corpus: Corpus, clouds: Clouds, nodes: Array, minima: Minima, settings: Settings, loosened: Sequence[int] = ()
) -> Work[list[Edges]]:
    """Edges for the minima under the threshold; or with `loosened`, for those over it within these labels."""
    ways = yield from _allowed_ways(corpus, minima, settings, loosened)
    chosen = yield from _best_ways(corpus, nodes, ways)
    parts = []
    for batch in batches(len(chosen), EDGES_PER_SLICE):
        some = ways[chosen[batch]]
        parts.append(describe(corpus, nodes, transition_plays(clouds, nodes, some.first, some.second), some.distance))
        yield Progress("Joining clips", batch.start / (len(chosen) + 1))
    return parts


def _allowed_ways(corpus: Corpus, minima: Minima, settings: Settings, loosened: Sequence[int]) -> Work[Minima]:
    """Each minimum in both directions, as a way out of its `first` window and into its `second`."""
    allowed = []
    for batch in batches(len(minima.first), MINIMA_PER_SLICE):
        some = minima[batch]
        some = some[_is_wanted(corpus, some, settings.threshold, loosened)]
        for ways in (some, Minima(some.second, some.first, some.distance)):
            allowed.append(ways[_keeps_ramps_whole(corpus, ways) & ~_banned(corpus, ways.first, ways.second, settings)])
        yield Progress("Choosing transitions", 0)
    return (yield from bulk.joined(allowed, "Choosing transitions"))


def _keeps_ramps_whole(corpus: Corpus, ways: Minima) -> Array:
    """To join a made start or stop halfway would be a stumble. Only a start may be cut short, by a stop."""
    left, entered = corpus.ramp[ways.first + WINDOW // 2], corpus.ramp[ways.second + WINDOW // 2]
    return ((left == STEADY) & (entered == STEADY)) | ((left == STARTING) & (entered == STOPPING))


def _is_wanted(corpus: Corpus, minima: Minima, threshold: float, loosened: Sequence[int]) -> Array:
    here = corpus.frames.label[minima.first + WINDOW // 2]
    there = corpus.frames.label[minima.second + WINDOW // 2]
    # Fast limbs blur a larger difference, and lie further apart for the same difference in timing.
    pace = np.minimum(corpus.speed[minima.first], corpus.speed[minima.second]) / corpus.body.scale
    looseness = np.where((here == IDLE) & (there == IDLE), LOOSE, np.clip(pace / FAST, 1, FAST_LOOSE))
    near = minima.distance < threshold * looseness
    if loosened:
        return ~near & (here == there) & np.isin(here, loosened)
    return near


def find_warnings(graph: Graph) -> Work[list[str]]:
    """Of labels that hardly last, and of those that cannot reach each other."""
    names = graph.corpus.labels
    warnings = []
    core = graph.connectivity == prune.CORE
    for label in _gaits(graph.corpus):
        share = _kept_share(graph.corpus, graph.nodes, core, label)
        are_loops = all(clip.loops or clip.synthesized for clip in graph.corpus.clips if label in clip.frames.label)
        if share < WARN_BELOW and not (are_loops and share > 0):  # one cycle of a loop is all of it
            warnings.append(
                f"Only {share:.0%} of the {names[label]!r} frames join into motion that can go on. "
                "Add more clips like them, or raise the transition threshold"
            )
    joined = yield from prune.joined_labels(graph.label, core, graph.edges.source, graph.edges.target)
    for a, b in permutations([label for label in graph.lasting if label in (IDLE, *_gaits(graph.corpus))], 2):
        if (a, b) not in joined:
            warnings.append(f"{names[a]!r} cannot reach {names[b]!r}. Add a clip that changes from one to the other")
    return warnings


def _gaits(corpus: Corpus) -> list[int]:
    """The plain ways of moving that have a second or more of frames."""
    counts = np.bincount(corpus.frames.label[~corpus.synthesized])
    lasting = np.flatnonzero(counts >= RATE).tolist()
    return [label for label in lasting if corpus.manners[label].travels and not corpus.manners[label].style]


def _kept_share(corpus: Corpus, nodes: Array, core: Array, label: int) -> float:
    own = (corpus.frames.label[nodes] == label) & ~corpus.synthesized[nodes]
    return float(core[own].sum() / max(own.sum(), 1))


def _connected(graph: Graph, a: int, b: int, labels: int) -> bool:
    """Whether the core of label `a` has a way to that of `b`, through these labels."""
    goal = graph.core(b)
    usable = graph.within(labels) & ~goal[graph.edges.source]
    return bool(prune.reaches(goal, graph.edges.source[usable], graph.edges.target[usable])[graph.core(a)].any())


def _banned(corpus: Corpus, leave: Array, enter: Array, settings: Settings) -> Array:
    """A ban covers the transition's near neighbours and its mirror image too."""
    names = np.array([clip.name for clip in corpus.clips])
    reaches = SPACING / 2 * np.array([clip.frame_step for clip in corpus.clips])

    def near(frames: Array, name: str, frame: float) -> Array:
        clips = corpus.clip_of[frames]
        return (names == name)[clips] & (np.abs(corpus.action_frame[frames] - frame) <= reaches[clips])

    banned = np.zeros(len(leave), bool)
    for from_clip, from_frame, to_clip, to_frame in settings.bans:
        banned |= near(leave, from_clip, from_frame) & near(enter, to_clip, to_frame)
    return banned


def _best_ways(corpus: Corpus, nodes: Array, ways: Minima) -> Work[Array]:
    """Each frame's best way out, and the best few out of and into each node, so that a dense library is no
    slower to search.
    """
    keep = np.zeros(len(ways.first), bool)
    frames = np.arange(len(corpus))
    source, target = node_before(nodes, frames), node_after(nodes, frames)
    for some in _by_clips(corpus, ways.first, ways.distance):
        leave, enter = ways.first[some], ways.second[some]
        keep[_first(some, leave, 1)] = True
        keep[some[_varied(corpus, source[leave], enter, WAYS_OUT)]] = True
        yield Progress("Choosing transitions", 0)
    for some in _by_clips(corpus, ways.second, ways.distance):
        leave, enter = ways.first[some], ways.second[some]
        keep[some[_varied(corpus, target[enter], leave, WAYS_IN)]] = True
        yield Progress("Choosing transitions", 0.5)
    return np.flatnonzero(keep)


def _by_clips(corpus: Corpus, frames: Array, distance: Array) -> Iterator[Array]:
    """Indices into `frames`, some whole clips at a time, the least `distance` first."""
    count = 1 + len(frames) // WAYS_PER_SLICE
    slice_of = (corpus.clip_of % count).astype("u2")[frames]
    for n in range(count):
        some = np.flatnonzero(slice_of == n)
        yield some[stable_order(distance[some].astype("f4").view("i4"))]  # positive floats sort as their bits do


def _varied(corpus: Corpus, node: Array, far_ends: Array, count: int) -> Array:
    """The indices of each node's first `count` ways, with at most WAYS_PER_CLIP whose far ends are in one clip.

    Synthesized clips are counted apart, or their exact copies of one cycle would crowd out the captured turns.
    """
    node_and_clip = node.astype(np.int64) * len(corpus.clips) + corpus.clip_of[far_ends]
    few = _first(np.arange(len(node)), node_and_clip, WAYS_PER_CLIP)
    return _first(few, 2 * node[few] + corpus.synthesized[far_ends[few]].astype(np.int64), count)


def _first(items: Array, groups: Array, count: int) -> Array:
    """The first `count` items of each group, in their order."""
    order = stable_order(groups)
    in_order = groups[order]
    early = np.ones(len(items), bool)
    early[order[count:]] = in_order[count:] != in_order[:-count]
    return items[early]


def _cores(corpus: Corpus, nodes: Array, parts: list[Edges], within: int = ~label_bits(BANNED)) -> Work[Array]:
    """Per node: whether its label, if it is among the bits `within`, can go on for ever from it."""
    source = yield from bulk.joined([part.source for part in parts], "Pruning")
    target = yield from bulk.joined([part.target for part in parts], "Pruning")
    played = yield from bulk.joined([part.labels for part in parts], "Pruning")
    usable = (played & ~within) == 0
    labels = corpus.frames.label[nodes]
    # Synthesized stands hold the starts and stops, so they decide where standing is. Such gaits are only copies.
    if_synthesized = np.where(labels == IDLE, SYNTHESIZED_IDLE_WEIGHT, SYNTHESIZED_GAIT_WEIGHT)
    weights = np.where(corpus.synthesized[nodes], if_synthesized, 1)
    return (yield from prune.cores(labels, weights, source[usable], target[usable], played[usable]))


def _graph(
    corpus: Corpus, clouds: Clouds, nodes: Array, parts: list[Edges], core: Array, settings: Settings
) -> Work[Graph]:
    edges = yield from bulk.joined(parts, "Pruning")
    yield Progress("Pruning", 1)
    order = stable_order(edges.source)
    allowed = (edges.labels[order] & label_bits(BANNED)) == 0
    edges = yield from bulk.picked(edges, order[allowed], "Pruning")
    return Graph(corpus, clouds, nodes, edges, prune.connectivity(core, edges.source, edges.target), settings.threshold)


def _stand_exits(corpus: Corpus, clouds: Clouds, nodes: Array, settings: Settings) -> Work[list[Edges]]:
    """Transitions from every standing node to the moments just before starts and turns, and into long stands.

    Standing hardly changes, so it has few local minima, and a character would have to wait for the next.
    """
    entries = _stand_entries(corpus)
    standing = nodes[corpus.still[nodes] & (corpus.left[nodes] > 0)] + 1
    standing = standing[corpus.opens[standing]]
    if not len(entries) or not len(standing):
        return []
    synthesized = corpus.synthesized[entries]
    parts = []
    for batch in batches(len(standing), STANDS_PER_SLICE):
        apart = table(clouds[standing[batch]], clouds[entries])
        rank = np.argsort(np.argsort(np.where(synthesized, np.inf, apart), axis=1, kind="stable"), axis=1)
        rows, columns = np.nonzero((apart < LOOSE * settings.threshold) & (synthesized | (rank < WAYS_OUT)))
        leave, enter = standing[batch][rows], entries[columns]
        allowed = may_join(corpus, leave, enter) & ~_banned(corpus, leave, enter, settings)
        plays = transition_plays(clouds, nodes, leave[allowed], enter[allowed])
        parts.append(describe(corpus, nodes, plays, apart[rows, columns][allowed]))
        yield Progress("Joining stands", batch.start / len(standing))
    return parts


def _stand_entries(corpus: Corpus) -> Array:
    """The windows in which stands end and long ones begin, the synthesized first."""
    windows = []
    for first, last in runs(corpus.still & (corpus.left > 0)):
        if corpus.left[last] > WINDOW:
            windows.append(max(last - WINDOW + 2, first + 1))
        if last - first > LONG_STAND * RATE:
            windows.append(first + 1)
    entries = np.array([window for window in windows if corpus.opens[window]], np.int64)
    return entries[np.argsort(~corpus.synthesized[entries], kind="stable")[:MAX_STAND_ENTRIES]]


def _bridges(graph: Graph, a: int, b: int, settings: Settings) -> list[Edges]:
    """The least bad transitions from one gait to another that no clip changes to."""
    corpus = graph.corpus

    def windows(label: int, fastest_first: bool) -> Array:
        nodes = np.flatnonzero(graph.captured(label))
        speeds = graph.speed[nodes]
        nodes = nodes[np.argsort(-speeds if fastest_first else speeds, kind="stable")[:BRIDGE_NODES]]
        frames = np.minimum(graph.nodes[nodes, None] + np.arange(SPACING), len(corpus) - 1).ravel()
        return frames[corpus.opens[frames]]

    faster = np.median(graph.speed[graph.captured(b)]) > np.median(graph.speed[graph.captured(a)])
    leave, enter = windows(a, faster), windows(b, not faster)
    leave = leave[graph.core(a)[node_before(graph.nodes, leave)]]
    enter = enter[graph.core(b)[node_after(graph.nodes, enter)]]
    if not len(leave) or not len(enter):
        return []
    apart = table(graph.clouds[leave], graph.clouds[enter])
    enter = enter[apart.argmin(axis=1)]
    distance = apart.min(axis=1)
    best = np.argsort(distance, kind="stable")
    best = best[(distance[best] < BRIDGE_LIMIT) & may_join(corpus, leave[best], enter[best])]
    best = best[~_banned(corpus, leave[best], enter[best], settings)]
    best = _first(best, leave[best] // WINDOW, 1)[:BRIDGES]
    plays = transition_plays(graph.clouds, graph.nodes, leave[best], enter[best])
    return [describe(corpus, graph.nodes, plays, distance[best])] if len(best) else []
