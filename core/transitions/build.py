"""Builds the graph: chooses transitions among the minima, prunes, and bridges what would stay apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from .. import bulk
from ..arrays import Array, runs, stable_order
from ..bulk import batches
from ..clips.corpus import STARTING, STEADY, STOPPING, Corpus
from ..clips.frames import RATE, WINDOW
from ..clips.labels import BANNED, IDLE, pack_labels
from ..errors import StridepathError
from ..work import Progress, Work
from . import prune
from .distance import PointClouds, distance_table
from .edges import (
    SPACING,
    CandidateEdges,
    Edges,
    GraphNodes,
    Links,
    make_clip_edges,
    make_transition_edges,
    measure_edges,
)
from .graph import MotionGraph
from .minima import Minima, may_join
from .selection import MOST_OUTGOING, TRANSITIONS_PER_SLICE, first_of_each, select_transitions

LOOSE = 2.2  # times the threshold: for standing, where planting hides more, and for a label with no other way to last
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
EDGES_PER_SLICE = 8000
STANDS_PER_SLICE = 100


@dataclass(frozen=True)
class GraphSettings:
    threshold: float = 0.06  # metres RMS, for a body of adult size
    mirror: bool = True
    bans: Sequence[tuple[str, float, str, float]] = ()  # transitions: the clip and action frame left, and those entered

    def __post_init__(self) -> None:
        least, most = THRESHOLDS
        if not least <= round(self.threshold, 6) <= most:
            raise StridepathError(f"A transition threshold of {self.threshold:g} m is not between {least} and {most}")


def build_graph(corpus: Corpus, clouds: PointClouds, minima: Minima, settings: GraphSettings) -> Work[MotionGraph]:
    """Builds the motion graph of a corpus, from `minima` that reach to LOOSE times the threshold."""
    nodes = GraphNodes.of(corpus)
    parts = [make_clip_edges(corpus, nodes)]
    parts += yield from _make_stand_exits(corpus, clouds, nodes, settings)
    parts += yield from _make_transitions(corpus, clouds, nodes, minima, settings)
    core = yield from _find_cores(corpus, nodes, parts)
    if brief := [label for label in _gaits(corpus) if _kept_share(corpus, nodes.frames, core, label) < LOOSEN_BELOW]:
        parts += yield from _make_transitions(corpus, clouds, nodes, minima, settings, brief)
        loosened_core = yield from _find_cores(corpus, nodes, parts, pack_labels(*brief))
        core = np.where(np.isin(corpus.frames.label[nodes.frames], brief), loosened_core, core)
    if bridges := (yield from _bridge_gaits(corpus, clouds, nodes, parts, core, settings)):
        parts += bridges
        core = yield from _find_cores(corpus, nodes, parts)
    edges = yield from _make_edges(corpus, nodes, parts)
    connectivity = prune.classify_nodes(core, edges.source, edges.target)
    return MotionGraph(corpus, clouds, nodes.frames, edges, connectivity, settings.threshold)


def _make_transitions(
    corpus: Corpus,
    clouds: PointClouds,
    nodes: GraphNodes,
    minima: Minima,
    settings: GraphSettings,
    loosened: Sequence[int] = (),
) -> Work[list[CandidateEdges]]:
    """Makes edges for the minima under the threshold; or with `loosened`, for those over it within these labels."""
    pairs = yield from _find_allowed_transitions(corpus, minima, settings, loosened)
    chosen = yield from select_transitions(corpus, nodes, pairs)
    parts = []
    for batch in batches(len(chosen), TRANSITIONS_PER_SLICE):
        parts.append(make_transition_edges(corpus, clouds, nodes, pairs[chosen[batch]]))
        yield Progress("Choosing transitions", 1)
    return parts


def _find_allowed_transitions(
    corpus: Corpus, minima: Minima, settings: GraphSettings, loosened: Sequence[int]
) -> Work[Minima]:
    """Lists each minimum in both directions, as a transition out of its `first` window and into its `second`."""
    allowed = []
    for batch in batches(len(minima.first), MINIMA_PER_SLICE):
        some = minima[batch]
        some = some[np.flatnonzero(_is_wanted(corpus, some, settings.threshold, loosened))]
        for pairs in (some, some.swap()):
            is_allowed = _keeps_ramps_whole(corpus, pairs) & ~_is_banned(corpus, pairs.first, pairs.second, settings)
            allowed.append(pairs[np.flatnonzero(is_allowed)])
        yield Progress("Choosing transitions", 0)
    return (yield from bulk.concatenate(allowed, "Choosing transitions"))


def _keeps_ramps_whole(corpus: Corpus, pairs: Minima) -> Array:
    """Whether each transition leaves procedural starts and stops whole. Only a stop may cut a start short."""
    left, entered = corpus.ramp[pairs.first + WINDOW // 2], corpus.ramp[pairs.second + WINDOW // 2]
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


def find_warnings(graph: MotionGraph) -> Work[list[str]]:
    """Warns of labels that can hardly go on for ever, and of those that cannot reach each other."""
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
    joined = yield from prune.find_connected_labels(graph.label, core, graph.edges.source, graph.edges.target)
    for a, b in permutations([label for label in graph.lasting if label in (IDLE, *_gaits(graph.corpus))], 2):
        if (a, b) not in joined:
            warnings.append(f"{names[a]!r} cannot reach {names[b]!r}. Add a clip that changes from one to the other")
    return warnings


def _gaits(corpus: Corpus) -> list[int]:
    """The plain ways of moving that have a second or more of frames."""
    counts = np.bincount(corpus.frames.label[~corpus.synthesized])
    lasting = np.flatnonzero(counts >= RATE).tolist()
    return [
        label for label in lasting if corpus.motion_classes[label].travels and not corpus.motion_classes[label].style
    ]


def _kept_share(corpus: Corpus, nodes: Array, core: Array, label: int) -> float:
    own = (corpus.frames.label[nodes] == label) & ~corpus.synthesized[nodes]
    return float(core[own].sum() / max(own.sum(), 1))


def _is_banned(corpus: Corpus, leave: Array, enter: Array, settings: GraphSettings) -> Array:
    """Whether each transition is banned. A ban covers its near neighbours and its mirror image too."""
    if not settings.bans:
        return np.zeros(len(leave), bool)
    names = np.array([clip.name for clip in corpus.clips])
    reaches = SPACING / 2 * np.array([clip.frame_step for clip in corpus.clips])

    def near(frames: Array, name: str, frame: float) -> Array:
        clips = corpus.clip_of[frames]
        return (names == name)[clips] & (np.abs(corpus.action_frame[frames] - frame) <= reaches[clips])

    banned = np.zeros(len(leave), bool)
    for from_clip, from_frame, to_clip, to_frame in settings.bans:
        banned |= near(leave, from_clip, from_frame) & near(enter, to_clip, to_frame)
    return banned


def _make_edges(corpus: Corpus, nodes: GraphNodes, parts: list[CandidateEdges]) -> Work[Edges]:
    """Measures the candidates and sorts them by source, leaving out any that play a banned frame."""
    every = yield from bulk.concatenate(parts, "Joining clips")
    order = stable_order(every.links.source)
    yield Progress("Joining clips", 0)
    order = order[(every.links.labels[order] & pack_labels(BANNED)) == 0]
    described = (measure_edges(corpus, nodes, every[order[batch]]) for batch in batches(len(order), EDGES_PER_SLICE))
    return (yield from bulk.concatenate_lazily(described, len(order), "Joining clips"))


def _find_cores(
    corpus: Corpus, nodes: GraphNodes, parts: list[CandidateEdges], within: int = ~pack_labels(BANNED)
) -> Work[Array]:
    """Per node: whether its label, if it is among the bits `within`, can go on for ever from it."""
    links = yield from bulk.concatenate([part.links.within(within) for part in parts], "Pruning")
    labels = corpus.frames.label[nodes.frames]
    # Synthesized stands hold the starts and stops, so they decide where standing is. Such gaits are only copies.
    if_synthesized = np.where(labels == IDLE, SYNTHESIZED_IDLE_WEIGHT, SYNTHESIZED_GAIT_WEIGHT)
    weights = np.where(corpus.synthesized[nodes.frames], if_synthesized, 1)
    return (yield from prune.find_cores(labels, weights, links.source, links.target, links.labels))


def _make_stand_exits(
    corpus: Corpus, clouds: PointClouds, nodes: GraphNodes, settings: GraphSettings
) -> Work[list[CandidateEdges]]:
    """Transitions from every standing node to the moments just before starts and turns, and into long stands.

    Standing hardly changes, so it has few local minima, and a character would have to wait for the next.
    """
    entries = _find_stand_entries(corpus)
    standing = nodes.frames[(corpus.still & (corpus.frames_left > 0))[nodes.frames]] + 1
    standing = standing[corpus.can_open_window[standing]]
    if not len(entries) or not len(standing):
        return []
    synthesized = corpus.synthesized[entries]
    parts = []
    for batch in batches(len(standing), STANDS_PER_SLICE):
        apart = distance_table(clouds[standing[batch]], clouds[entries])
        rank = np.argsort(np.argsort(np.where(synthesized, np.inf, apart), axis=1, kind="stable"), axis=1)
        rows, columns = np.nonzero((apart < LOOSE * settings.threshold) & (synthesized | (rank < MOST_OUTGOING)))
        leave, enter = standing[batch][rows], entries[columns]
        allowed = may_join(corpus, leave, enter) & ~_is_banned(corpus, leave, enter, settings)
        pairs = Minima.between(clouds, leave[allowed], enter[allowed])
        parts.append(make_transition_edges(corpus, clouds, nodes, pairs))
        yield Progress("Joining stands", batch.start / len(standing))
    return parts


def _find_stand_entries(corpus: Corpus) -> Array:
    """The windows in which stands end and long ones begin, the synthesized first."""
    windows = []
    for first, last in runs(corpus.still & (corpus.frames_left > 0)):
        if corpus.frames_left[last] > WINDOW:
            windows.append(max(last - WINDOW + 2, first + 1))
        if last - first > LONG_STAND * RATE:
            windows.append(first + 1)
    entries = np.array([window for window in windows if corpus.can_open_window[window]], np.int64)
    return entries[np.argsort(~corpus.synthesized[entries], kind="stable")[:MAX_STAND_ENTRIES]]


def _bridge_gaits(
    corpus: Corpus,
    clouds: PointClouds,
    nodes: GraphNodes,
    parts: list[CandidateEdges],
    core: Array,
    settings: GraphSettings,
) -> Work[list[CandidateEdges]]:
    """Makes transitions from each gait to every other whose core it cannot reach through those two labels alone."""
    core_of = np.where(core, corpus.frames.label[nodes.frames], -1)
    gaits = [label for label in _gaits(corpus) if label in core_of]
    outside = [_drop_links_within_cores(part.links, core_of).within(pack_labels(*gaits)) for part in parts]
    links = yield from bulk.concatenate(outside, "Joining labels")
    bridges = []
    for a, b in permutations(gaits, 2):
        usable = links.within(pack_labels(a, b))
        if not prune.can_reach(core_of == b, usable.source, usable.target)[core_of == a].any():
            pairs = _find_bridges(corpus, clouds, nodes, core_of == a, core_of == b, settings)
            if len(pairs.first):
                bridges.append(make_transition_edges(corpus, clouds, nodes, pairs))
        yield Progress("Joining labels", 0)
    return bridges


def _drop_links_within_cores(links: Links, core_of: Array) -> Links:
    """Drops the links that stay in one core, which are most, and lead nowhere new."""
    left, entered = core_of[links.source], core_of[links.target]
    return links[np.flatnonzero((left != entered) | (left < 0))]


def _find_bridges(
    corpus: Corpus, clouds: PointClouds, nodes: GraphNodes, a: Array, b: Array, settings: GraphSettings
) -> Minima:
    """The least bad transitions from the core `a` to the core `b`, both masks of nodes."""

    def typical(core: Array) -> Array:
        frames = nodes.frames[core]
        captured = frames[~corpus.synthesized[frames]]
        return captured if len(captured) else frames

    def windows(core: Array, fastest_first: bool) -> Array:
        frames = typical(core)
        speeds = corpus.speed[frames]
        frames = frames[np.argsort(-speeds if fastest_first else speeds, kind="stable")[:BRIDGE_NODES]]
        frames = np.minimum(frames[:, None] + np.arange(SPACING), len(corpus) - 1).ravel()
        return frames[corpus.can_open_window[frames]]

    faster = np.median(corpus.speed[typical(b)]) > np.median(corpus.speed[typical(a)])
    leave, enter = windows(a, faster), windows(b, not faster)
    leave, enter = leave[a[nodes.before(leave)]], enter[b[nodes.after(enter)]]
    if not len(leave) or not len(enter):
        return Minima.between(clouds, leave[:0], enter[:0])
    apart = distance_table(clouds[leave], clouds[enter])
    enter = enter[apart.argmin(axis=1)]
    distance = apart.min(axis=1)
    best = np.argsort(distance, kind="stable")
    best = best[(distance[best] < BRIDGE_LIMIT) & may_join(corpus, leave[best], enter[best])]
    best = best[~_is_banned(corpus, leave[best], enter[best], settings)]
    best = first_of_each(best, leave[best] // WINDOW, 1)[:BRIDGES]
    return Minima.between(clouds, leave[best], enter[best])
