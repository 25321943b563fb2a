"""The graph's nodes and edges, and the frames that an edge plays.

Every few frames of a clip is a node. An edge plays from one node to the next, or plays up to a
transition, blends into another clip, and plays on to the first node there.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array, Rows, expand_ranges, smoothstep, wrap
from ..clips.corpus import Corpus
from ..clips.frames import WINDOW, Frames
from ..clips.labels import to_label_bits
from .distance import PointClouds, best_shift
from .minima import Minima

SPACING = 6  # frames between nodes
SHARES = np.array([1 / 3, 2 / 3, 1])  # of an edge, where the search looks at it


@dataclass(frozen=True, eq=False)
class EdgePlayback(Rows):
    """What edges play. One without a transition has `leave` past its end."""

    start: Array  # the frame of the node that it starts from, which has been shown already
    leave: Array  # the first frame of the outgoing window
    enter: Array  # the first frame of the incoming window
    length: Array  # in frames
    turn: Array  # the alignment of the incoming clip
    shift: Array

    @cached_property
    def jumps(self) -> Array:
        return self.leave <= self.start + self.length

    def sources(self, played: Array) -> tuple[Array, Array, Array]:
        """The outgoing frame, the incoming frame and the incoming one's weight, `played` frames into each edge."""
        into: Array = self.start + played - self.leave
        outgoing = np.minimum(self.start + played, self.leave + WINDOW - 1)
        return outgoing, np.where(into < 0, outgoing, self.enter + into), smoothstep((into + 1) / WINDOW)

    def root(self, corpus: Corpus, played: Array) -> tuple[Array, Array]:
        """The root's place and heading after `played` frames, from where it started."""
        places, headings = corpus.track
        outgoing, incoming, weight = self.sources(played)
        incoming_place = places[incoming] * np.exp(1j * self.turn) + self.shift
        place = places[outgoing] + (incoming_place - places[outgoing]) * weight
        leaving = headings[np.minimum(self.leave, len(headings) - 1)]
        gap = wrap(headings[self.enter] + self.turn - leaving)
        incoming_heading = leaving + gap + headings[incoming] - headings[self.enter]
        heading = headings[outgoing] + (incoming_heading - headings[outgoing]) * weight
        return (place - places[self.start]) * np.exp(-1j * headings[self.start]), heading - headings[self.start]

    def frames(self, corpus: Corpus) -> Frames:
        """All the edges, played one after the other."""
        edge, played = expand_ranges(np.ones_like(self.length), self.length)
        each = self[edge]
        outgoing, incoming, weight = each.sources(played)
        place, heading = each.root(corpus, played)
        last_place, last_heading = each.root(corpus, played - 1)
        mixed = corpus.frames[outgoing].blend(corpus.frames[incoming], weight)
        step = (place - last_place) * np.exp(-1j * last_heading)
        return replace(mixed, step=step, turn=heading - last_heading)


@dataclass(frozen=True, eq=False)
class GraphNodes:
    frames: Array  # per node
    ahead: Array  # per frame, and for a window past the last: the node that it plays on to

    @staticmethod
    def of(corpus: Corpus) -> "GraphNodes":
        frames = np.flatnonzero((corpus.frames_before % SPACING == 0) | (corpus.frames_left == 0))
        return GraphNodes(frames, np.searchsorted(frames, np.arange(len(corpus) + WINDOW)))

    def before(self, leave: Array) -> Array:
        """The node that a transition out of each window starts from."""
        return self.ahead[leave] - 1

    def after(self, enter: Array) -> Array:
        """The node that a transition into each window plays on to."""
        return self.ahead[enter + WINDOW - 1]


@dataclass(frozen=True, eq=False)
class Links(Rows):
    """What pruning needs to know of edges."""

    source: Array  # node
    target: Array
    labels: Array  # bits: the labels of all the frames played, from both clips

    def within(self, labels: int) -> "Links":
        """The links that play only these labels, given as bits."""
        return Links(self.source, self.target, self.labels)[np.flatnonzero((self.labels & ~labels) == 0)]


@dataclass(frozen=True, eq=False)
class CandidateEdges(Links):
    """Edges that are yet to be sorted and measured."""

    plays: EdgePlayback
    distance: Array  # of the transition, or 0


def make_clip_edges(corpus: Corpus, nodes: GraphNodes) -> CandidateEdges:
    source = np.flatnonzero(corpus.frames_left[nodes.frames] > 0)
    start, end = nodes.frames[source], nodes.frames[source + 1]
    plays = EdgePlayback(start, end + 1, start, end - start, np.zeros(len(start)), np.zeros(len(start), complex))
    return CandidateEdges(source, source + 1, _collect_label_bits(corpus, start + 1, end), plays, np.zeros(len(start)))


def make_transition_edges(corpus: Corpus, clouds: PointClouds, nodes: GraphNodes, pairs: Minima) -> CandidateEdges:
    """Makes an edge for each pair, that blends out of its first window and into its second."""
    leave, enter, turn = pairs.first, pairs.second, pairs.turn.astype(float)
    source, target = nodes.before(leave), nodes.after(enter)
    start, end = nodes.frames[source], nodes.frames[target]
    plays = EdgePlayback(start, leave, enter, leave - start + end - enter, turn, best_shift(clouds, leave, enter, turn))
    labels = _collect_label_bits(corpus, start + 1, leave + WINDOW - 1) | _collect_label_bits(corpus, enter, end)
    return CandidateEdges(source, target, labels, plays, pairs.distance)


@dataclass(frozen=True, eq=False)
class Edges(CandidateEdges):
    """Sorted by `source`. Places and headings are in the root's space at the edge's start."""

    synthesized: Array  # the share that is made and not captured
    places: Array  # (edges, SHARES) complex
    turn: Array
    travel: Array  # metres

    def __len__(self) -> int:
        return len(self.source)


def measure_edges(corpus: Corpus, nodes: GraphNodes, edges: CandidateEdges) -> Edges:
    plays = edges.plays
    places, headings = plays.root(corpus, np.round(plays.length * SHARES[:, None]).astype(np.int64))
    synthesized = 0.5 * corpus.synthesized[plays.start] + 0.5 * corpus.synthesized[nodes.frames[edges.target]]
    travel = np.abs(np.diff(places, axis=0, prepend=0)).sum(axis=0)
    measures = synthesized, np.ascontiguousarray(places.T), headings[-1], travel
    return Edges(edges.source, edges.target, edges.labels, plays, edges.distance, *measures)


def _collect_label_bits(corpus: Corpus, first: Array, last: Array) -> Array:
    """The bits of the labels in each range of frames, `last` included. Few ranges have more than one."""
    labels = corpus.frames.label
    bits = to_label_bits(labels[first])
    mixed = np.flatnonzero(corpus.label_changes[first] < corpus.label_changes[last])
    counts = last[mixed] - first[mixed] + 1
    _, frames = expand_ranges(first[mixed], counts)
    bits[mixed] = np.bitwise_or.reduceat(to_label_bits(labels[frames]), np.cumsum(counts) - counts)
    return bits
