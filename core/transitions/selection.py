"""Keeps the best few of the many transitions out of and into each node, so that a dense library searches as fast."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Array, stable_order
from ..clips.corpus import Corpus
from ..work import Progress, Work
from .edges import GraphNodes
from .minima import Minima

MOST_OUTGOING = 14  # the transitions kept from each node
MOST_INCOMING = 6  # and into each
MOST_PER_CLIP = 2  # of those; or the many near copies of one stand or loop would crowd out all else
TRANSITIONS_PER_SLICE = 80_000


def select_transitions(corpus: Corpus, nodes: GraphNodes, pairs: Minima) -> Work[Array]:
    """Selects the indices of each frame's best transition, and of the best few out of and into each node."""
    keep = np.zeros(len(pairs.first), bool)
    best = np.full(len(corpus), -1, np.int64)
    for some in _batch_by_clip(corpus, pairs.first, pairs.distance):
        leave, enter = pairs.first[some], pairs.second[some]
        worst_first = some[::-1].copy()  # of several writes to a frame, the last stays
        best[pairs.first[worst_first]] = worst_first
        keep[some[_select_diverse(corpus, nodes.before(leave), enter, MOST_OUTGOING)]] = True
        yield Progress("Choosing transitions", 0)
    keep[best[best >= 0]] = True
    for some in _batch_by_clip(corpus, pairs.second, pairs.distance):
        leave, enter = pairs.first[some], pairs.second[some]
        keep[some[_select_diverse(corpus, nodes.after(enter), leave, MOST_INCOMING)]] = True
        yield Progress("Choosing transitions", 0.5)
    return np.flatnonzero(keep)


def _batch_by_clip(corpus: Corpus, frames: Array, distance: Array) -> Iterator[Array]:
    """Indices into `frames`, some whole clips at a time, the least `distance` first."""
    count = 1 + len(frames) // TRANSITIONS_PER_SLICE
    slice_of = (corpus.clip_of % count).astype("u2")[frames]
    for n in range(count):
        some = np.flatnonzero(slice_of == n)
        yield some[stable_order(distance[some].astype("f4").view("i4"))]  # positive floats sort as their bits do


def _select_diverse(corpus: Corpus, node: Array, far_ends: Array, count: int) -> Array:
    """Indices of each node's first `count` transitions, of which at most MOST_PER_CLIP have far ends in one clip.

    Synthesized clips are counted apart, or their exact copies of one cycle would crowd out the captured turns.
    """
    node_and_clip = node.astype(np.int64) * len(corpus.clips) + corpus.clip_of[far_ends]
    few = pick_first_of_each(np.arange(len(node)), node_and_clip, MOST_PER_CLIP)
    return pick_first_of_each(few, 2 * node[few] + corpus.synthesized[far_ends[few]].astype(np.int64), count)


def pick_first_of_each(items: Array, groups: Array, count: int) -> Array:
    """The first `count` items of each group, in their order."""
    order = stable_order(groups)
    in_order = groups[order]
    early = np.ones(len(items), bool)
    early[order[count:]] = in_order[count:] != in_order[:-count]
    return items[early]
