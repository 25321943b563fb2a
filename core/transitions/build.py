"""Builds the graph: chooses transitions among the minima, prunes, and bridges what would stay apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from .. import bulk
from ..arrays import Array, prefer, runs, stable_order
from ..bulk import batches
from ..clips.corpus import STARTING, STEADY, STOPPING, Corpus
from ..clips.frames import RATE, WINDOW
from ..clips.labels import BANNED, IDLE, pack_labels
from ..errors import StridepathError
from ..work import Progress, Work
from . import prune
from .distance import PointClouds, distance_table
from .edges import SPACING, CandidateEdges, Edges, GraphNodes, make_clip_edges, make_transition_edges, measure_edges
from .graph import MotionGraph
from .minima import Minima, may_join
from .selection import MOST_OUTGOING, TRANSITIONS_PER_SLICE, pick_first_of_each, select_transitions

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
    builder = _GraphBuilder(corpus, clouds, settings)
    nodes = builder.nodes.frames
    yield from builder.add_stand_exits()
    yield from builder.add_transitions(minima)
    core = yield from builder.find_cores()
    if brief := [gait for gait, share in _measure_kept_shares(corpus, nodes, core).items() if share < LOOSEN_BELOW]:
        yield from builder.add_transitions(minima, brief)
        core = np.where(np.isin(builder.labels, brief), (yield from builder.find_cores(pack_labels(*brief))), core)
    if (yield from builder.bridge_gaits(core)):
        core = yield from builder.find_cores()
    edges = yield from builder.make_edges()
    connectivity = prune.classify_nodes(core, edges.source, edges.target)
    return MotionGraph(corpus, clouds, nodes, edges, connectivity, settings.threshold)


class _GraphBuilder:
    """The candidate edges of a graph so far, beginning with those along its clips."""

    def __init__(self, corpus: Corpus, clouds: PointClouds, settings: GraphSettings) -> None:
        self.corpus, self.clouds, self.settings = corpus, clouds, settings
        self.nodes = GraphNodes.of(corpus)
        self.labels = corpus.frames.label[self.nodes.frames]
        self.parts: list[CandidateEdges] = [make_clip_edges(corpus, self.nodes)]

    def add_transitions(self, minima: Minima, loosened: Sequence[int] = ()) -> Work[None]:
        """Adds the minima under the threshold, both ways; or with `loosened`, those over it within these labels."""
        corpus, allowed = self.corpus, []
        for batch in batches(len(minima.first), MINIMA_PER_SLICE):
            some = minima[batch]
            some = some[np.flatnonzero(_is_wanted(corpus, some, self.settings.threshold, loosened))]
            for pairs in (some, some.swap()):
                is_allowed = _keeps_ramps_whole(corpus, pairs) & ~self._is_banned(pairs.first, pairs.second)
                allowed.append(pairs[np.flatnonzero(is_allowed)])
            yield Progress("Choosing transitions", 0)
        pairs = yield from bulk.concatenate(allowed, "Choosing transitions")
        chosen = yield from select_transitions(corpus, self.nodes, pairs)
        for batch in batches(len(chosen), TRANSITIONS_PER_SLICE):
            self._add(pairs[chosen[batch]])
            yield Progress("Choosing transitions", 1)

    def add_stand_exits(self) -> Work[None]:
        """Adds transitions from every standing node to the moments just before starts and turns, and into long stands.

        Standing hardly changes, so it has few local minima, and a character would have to wait for the next.
        """
        corpus, clouds, entries = self.corpus, self.clouds, _find_stand_entries(self.corpus)
        standing = self.nodes.frames[(corpus.still & (corpus.frames_left > 0))[self.nodes.frames]] + 1
        standing = standing[corpus.can_open_window[standing]]
        if not len(entries) or not len(standing):
            return
        synthesized, limit = corpus.synthesized[entries], LOOSE * self.settings.threshold
        for batch in batches(len(standing), STANDS_PER_SLICE):
            apart = distance_table(clouds[standing[batch]], clouds[entries])
            rank = np.argsort(np.argsort(np.where(synthesized, np.inf, apart), axis=1, kind="stable"), axis=1)
            rows, columns = np.nonzero((apart < limit) & (synthesized | (rank < MOST_OUTGOING)))
            leave, enter = standing[batch][rows], entries[columns]
            allowed = may_join(corpus, leave, enter) & ~self._is_banned(leave, enter)
            self._add(Minima.between(clouds, leave[allowed], enter[allowed]))
            yield Progress("Joining stands", batch.start / len(standing))

    def bridge_gaits(self, core: Array) -> Work[bool]:
        """Joins each gait to every other whose core it cannot reach through those two labels. True if any was."""
        core_of, count = np.where(core, self.labels, -1), len(self.parts)
        gaits = [label for label in _list_gaits(self.corpus) if label in core_of]
        outside = []
        for part in self.parts:  # the links that stay in one core are most, and lead nowhere new
            links = part.within(pack_labels(*gaits))
            left, entered = core_of[links.source], core_of[links.target]
            outside.append(links[np.flatnonzero((left != entered) | (left < 0))])
        links = yield from bulk.concatenate(outside, "Joining labels")
        for a, b in permutations(gaits, 2):
            usable = links.within(pack_labels(a, b))
            if not prune.can_reach(core_of == b, usable.source, usable.target)[core_of == a].any():
                self._add_bridges(core_of == a, core_of == b)
            yield Progress("Joining labels", 0)
        return len(self.parts) > count

    def find_cores(self, within: int = ~pack_labels(BANNED)) -> Work[Array]:
        """Per node: whether its label, if it is among the bits `within`, can go on for ever from it."""
        links = yield from bulk.concatenate([part.within(within) for part in self.parts], "Pruning")
        # Synthesized stands hold the starts and stops, so they decide where standing is. Such gaits are only copies.
        if_synthesized = np.where(self.labels == IDLE, SYNTHESIZED_IDLE_WEIGHT, SYNTHESIZED_GAIT_WEIGHT)
        weights = np.where(self.corpus.synthesized[self.nodes.frames], if_synthesized, 1)
        return (yield from prune.find_cores(self.labels, weights, links.source, links.target, links.labels))

    def make_edges(self) -> Work[Edges]:
        """Measures the candidates and sorts them by source, leaving out any that play a banned frame."""
        every = yield from bulk.concatenate(self.parts, "Joining clips")
        order = stable_order(every.source)
        yield Progress("Joining clips", 0)
        order = order[(every.labels[order] & pack_labels(BANNED)) == 0]
        slices = batches(len(order), EDGES_PER_SLICE)
        measured = (measure_edges(self.corpus, self.nodes, every[order[batch]]) for batch in slices)
        return (yield from bulk.concatenate_lazily(measured, len(order), "Joining clips"))

    def _add(self, pairs: Minima) -> None:
        self.parts.append(make_transition_edges(self.corpus, self.clouds, self.nodes, pairs))

    def _add_bridges(self, a: Array, b: Array) -> None:
        """Adds the least bad transitions from the core `a` to the core `b`, both masks of nodes."""
        corpus, nodes = self.corpus, self.nodes

        def pick_windows(frames: Array, fastest_first: bool) -> Array:
            speeds = corpus.speed[frames]
            frames = frames[np.argsort(-speeds if fastest_first else speeds, kind="stable")[:BRIDGE_NODES]]
            frames = np.minimum(frames[:, None] + np.arange(SPACING), len(corpus) - 1).ravel()
            return frames[corpus.can_open_window[frames]]

        ours, theirs = (nodes.frames[prefer(core, ~corpus.synthesized[nodes.frames])] for core in (a, b))
        faster = np.median(corpus.speed[theirs]) > np.median(corpus.speed[ours])
        leave, enter = pick_windows(ours, faster), pick_windows(theirs, not faster)
        leave, enter = leave[a[nodes.before(leave)]], enter[b[nodes.after(enter)]]
        if not len(leave) or not len(enter):
            return
        apart = distance_table(self.clouds[leave], self.clouds[enter])
        enter, distance = enter[apart.argmin(axis=1)], apart.min(axis=1)
        allowed = (distance < BRIDGE_LIMIT) & may_join(corpus, leave, enter) & ~self._is_banned(leave, enter)
        best = np.argsort(distance, kind="stable")
        best = best[allowed[best]]
        if len(best := pick_first_of_each(best, leave[best] // WINDOW, 1)[:BRIDGES]):
            self._add(Minima.between(self.clouds, leave[best], enter[best]))

    def _is_banned(self, leave: Array, enter: Array) -> Array:
        """Whether each transition is banned. A ban covers its near neighbours and its mirror image too."""
        corpus, banned = self.corpus, np.zeros(len(leave), bool)

        def is_near(frames: Array, name: str, frame: float) -> Array:
            reaches = np.array([SPACING / 2 * clip.frame_step if clip.name == name else -1 for clip in corpus.clips])
            return np.abs(corpus.action_frame[frames] - frame) <= reaches[corpus.clip_of[frames]]

        for from_clip, from_frame, to_clip, to_frame in self.settings.bans:
            banned |= is_near(leave, from_clip, from_frame) & is_near(enter, to_clip, to_frame)
        return banned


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
    for label, share in _measure_kept_shares(graph.corpus, graph.nodes, core).items():
        are_loops = all(clip.loops or clip.synthesized for clip in graph.corpus.clips if label in clip.frames.label)
        if share < WARN_BELOW and not (are_loops and share > 0):  # one cycle of a loop is all of it
            warnings.append(
                f"Only {share:.0%} of the {names[label]!r} frames join into motion that can go on. "
                "Add more clips like them, or raise the transition threshold"
            )
    joined = yield from prune.find_connected_labels(graph.label, core, graph.edges.source, graph.edges.target)
    for a, b in permutations([label for label in graph.lasting if label in (IDLE, *_list_gaits(graph.corpus))], 2):
        if (a, b) not in joined:
            warnings.append(f"{names[a]!r} cannot reach {names[b]!r}. Add a clip that changes from one to the other")
    return warnings


def _list_gaits(corpus: Corpus) -> list[int]:
    """The plain ways of moving that have a second or more of frames."""
    counts = np.bincount(corpus.frames.label[~corpus.synthesized])
    lasting = np.flatnonzero(counts >= RATE).tolist()
    return [label for label in lasting if corpus.motion_classes[label].is_plain_gait]


def _measure_kept_shares(corpus: Corpus, nodes: Array, core: Array) -> dict[int, float]:
    """For each gait, the share of its captured nodes that are in its core."""
    labels = np.where(corpus.synthesized[nodes], -1, corpus.frames.label[nodes])
    return {gait: core[labels == gait].sum() / max((labels == gait).sum(), 1) for gait in _list_gaits(corpus)}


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
