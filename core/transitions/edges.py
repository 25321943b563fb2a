"""The graph's nodes and edges, and the frames that an edge plays.

Every few frames of a clip is a node. An edge plays from one node to the next, or plays up to a
transition, blends into another clip, and plays on to the first node there.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from ..arrays import Array, smoothstep, spread, wrap
from ..clips.corpus import Corpus
from ..clips.frames import WINDOW, Frames
from ..clips.labels import bit_of
from .distance import Clouds, alignment

SPACING = 6  # frames between nodes
SHARES = np.array([1 / 3, 2 / 3, 1])  # of an edge, where the search looks at it


@dataclass(frozen=True, eq=False)
class Plays:
    """What edges play. One without a transition has `leave` past its end."""

    start: Array  # the frame of the node that it starts from, which has been shown already
    leave: Array  # the first frame of the outgoing window
    enter: Array  # the first frame of the incoming window
    length: Array  # in frames
    turn: Array  # the alignment of the incoming clip
    shift: Array

    def __getitem__(self, which: slice | Array) -> "Plays":
        return Plays(*(getattr(self, field.name)[which] for field in fields(self)))

    @cached_property
    def jumps(self) -> Array:
        return self.leave <= self.start + self.length

    def sources(self, played: Array) -> tuple[Array, Array, Array]:
        """After `played` frames: the outgoing frame, the incoming frame and the incoming one's weight."""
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
        edge, played = spread(np.ones_like(self.length), self.length)
        each = self[edge]
        outgoing, incoming, weight = each.sources(played)
        place, heading = each.root(corpus, played)
        last_place, last_heading = each.root(corpus, played - 1)
        mixed = corpus.frames[outgoing].mixed(corpus.frames[incoming], weight)
        step = (place - last_place) * np.exp(-1j * last_heading)
        return replace(mixed, step=step, turn=heading - last_heading)


def node_frames(corpus: Corpus) -> Array:
    frames = np.arange(len(corpus))
    return frames[((frames - corpus.bounds[corpus.clip_of]) % SPACING == 0) | (corpus.left == 0)]


def plain_plays(corpus: Corpus, nodes: Array) -> Plays:
    within = corpus.left[nodes[:-1]] > 0
    start, end = nodes[:-1][within], nodes[1:][within]
    return Plays(start, end + 1, start, end - start, np.zeros(len(start)), np.zeros(len(start), complex))


def node_before(nodes: Array, leave: Array) -> Array:
    """The node that a transition out of each window starts from."""
    return np.searchsorted(nodes, leave) - 1


def node_after(nodes: Array, enter: Array) -> Array:
    """The node that a transition into each window plays on to."""
    return np.searchsorted(nodes, enter + WINDOW - 1)


def transition_plays(clouds: Clouds, nodes: Array, leave: Array, enter: Array) -> Plays:
    start = nodes[node_before(nodes, leave)]
    end = nodes[node_after(nodes, enter)]
    return Plays(start, leave, enter, leave - start + end - enter, *alignment(clouds, leave, enter))


@dataclass(frozen=True, eq=False)
class Edges:
    """Sorted by `source`. Places and headings are in the root's space at the edge's start."""

    plays: Plays
    source: Array  # node
    target: Array
    distance: Array  # of the transition, or 0
    labels: Array  # bits: the labels of all the frames played, from both clips
    synthesized: Array  # the share that is made and not captured
    places: Array  # (edges, SHARES) complex
    turn: Array
    travel: Array  # metres

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, which: slice | Array) -> "Edges":
        return Edges(*(getattr(self, field.name)[which] for field in fields(self)))


def describe(corpus: Corpus, nodes: Array, plays: Plays, distance: Array) -> Edges:
    places, headings = plays.root(corpus, np.round(plays.length * SHARES[:, None]).astype(np.int64))
    _, end, _ = plays.sources(plays.length)
    return Edges(
        plays,
        source=np.searchsorted(nodes, plays.start),
        target=np.searchsorted(nodes, end),
        distance=distance,
        labels=_labels_played(corpus, plays, end),
        synthesized=np.mean([corpus.synthesized[plays.start], corpus.synthesized[end]], axis=0),
        places=np.ascontiguousarray(places.T),
        turn=headings[-1],
        travel=np.abs(np.diff(places, axis=0, prepend=0)).sum(axis=0),
    )


def _labels_played(corpus: Corpus, plays: Plays, end: Array) -> Array:
    last_outgoing = np.minimum(plays.start + plays.length, plays.leave + WINDOW - 1)
    first_incoming = np.where(plays.jumps, plays.enter, end)
    return _labels_from(corpus, plays.start + 1, last_outgoing) | _labels_from(corpus, first_incoming, end)


def _labels_from(corpus: Corpus, first: Array, last: Array) -> Array:
    """The bits of the labels in each range of frames, `last` included. Few ranges have more than one."""
    labels = corpus.frames.label
    bits = bit_of(labels[first])
    changes = np.flatnonzero(labels[1:] != labels[:-1]) + 1
    passed = np.searchsorted(changes, first, "right")
    owner, within = spread(passed, np.searchsorted(changes, last, "right") - passed)
    np.bitwise_or.at(bits, owner, bit_of(labels[changes[within]]))
    return bits
