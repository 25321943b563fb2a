"""Keeps the best few of the many ways out of and into each node."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Array, stable_order
from ..clips.corpus import Corpus
from ..work import Progress, Work
from .edges import Nodes
from .minima import Minima

WAYS_OUT = 14  # the transitions kept from each node
WAYS_IN = 6  # and into each
WAYS_PER_CLIP = 2  # of those; or the many near copies of one stand or loop would crowd out all else
WAYS_PER_SLICE = 80_000


def best_ways(corpus: Corpus, nodes: Nodes, ways: Minima) -> Work[Array]:
    """Each frame's best way out, and the best few out of and into each node, so that a dense library is no
    slower to search.
    """
    keep = np.zeros(len(ways.first), bool)
    best = np.full(len(corpus), -1, np.int64)
    for some in _by_clips(corpus, ways.first, ways.distance):
        leave, enter = ways.first[some], ways.second[some]
        worst_first = some[::-1].copy()  # of several writes to a frame, the last stays
        best[ways.first[worst_first]] = worst_first
        keep[some[_varied(corpus, nodes.before(leave), enter, WAYS_OUT)]] = True
        yield Progress("Choosing transitions", 0)
    keep[best[best >= 0]] = True
    for some in _by_clips(corpus, ways.second, ways.distance):
        leave, enter = ways.first[some], ways.second[some]
        keep[some[_varied(corpus, nodes.after(enter), leave, WAYS_IN)]] = True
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
    few = first_of_each(np.arange(len(node)), node_and_clip, WAYS_PER_CLIP)
    return first_of_each(few, 2 * node[few] + corpus.synthesized[far_ends[few]].astype(np.int64), count)


def first_of_each(items: Array, groups: Array, count: int) -> Array:
    """The first `count` items of each group, in their order."""
    order = stable_order(groups)
    in_order = groups[order]
    early = np.ones(len(items), bool)
    early[order[count:]] = in_order[count:] != in_order[:-count]
    return items[early]
