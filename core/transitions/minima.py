"""Finds the local minima of the distance table, and each row's own minimum, without filling it in.

The forest proposes near pairs from a sketch of each window. Each pair then
slides downhill, first by the sketches and last by the true distance. The time is nearly linear in the frames.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from .. import bulk
from ..arrays import Array, Rows, dot
from ..bulk import batches
from ..clips.clip import Clip
from ..clips.corpus import Corpus
from ..clips.frames import WINDOW
from ..work import Progress, Work, as_stage
from .distance import PointClouds, best_turn, distances, make_clouds
from .forest import LEAF, STAGE, ProjectionForest, compute_sketches, find_leaves_of_added, grow_forest

SKETCH_SLACK = 1.2  # times the limit: how far apart two sketches may be and still be proposed
PARTNERS = 5  # per window and tree
ONE_LEAF_PARTNERS = 4 * PARTNERS  # in a library so small that one leaf holds it
SAME_DIP = 2  # frames: windows of a leaf that are this near are neighbours
MAX_SLIDE = 3 * WINDOW  # steps downhill
PLATEAU = 1e-6  # a pair stays, unless a neighbour is lower by more
BATCH = 8000  # pairs or windows between two reports of progress
LEAVES_PER_SLICE = 8
KEYS_PER_RANGE = 200_000
KEYS_PER_SORT = 400_000
_NEAR = np.array([(0, 0), (1, 1), (-1, -1), (0, 1), (0, -1)])  # steps of a pair's two frames; the first is to stay
_AROUND = np.r_[_NEAR, [(1, 0), (-1, 0), (1, -1), (-1, 1)]]

PairDistance = Callable[[Array, Array], Array]  # of the distances between windows, in pairs


@dataclass(frozen=True, eq=False)
class Minima(Rows):
    """Pairs of windows, by their first frames."""

    first: Array
    second: Array
    distance: Array
    turn: Array  # that aligns the second with the first

    @staticmethod
    def between(clouds: PointClouds, first: Array, second: Array) -> "Minima":
        ours, theirs = clouds[first], clouds[second]
        return Minima(first, second, distances(ours, theirs), best_turn(ours, theirs))

    def swap(self) -> "Minima":
        return Minima(self.second, self.first, self.distance, -self.turn)


@dataclass(frozen=True, eq=False)
class MinimaIndex:
    """A corpus's minima, and what is needed to add those of other clips without searching it again."""

    minima: Minima
    forest: ProjectionForest


def make_corpus_clouds(corpus: Corpus, earlier: tuple[Corpus, PointClouds] | None = None) -> Work[PointClouds]:
    """Makes every window's cloud, reusing an `earlier` corpus's. A window past its clip's end holds the last frame."""

    def parts() -> Iterator[PointClouds]:
        places, headings = corpus.track
        scale = corpus.body.scale
        for clip, span in zip(corpus.clips, corpus.spans, strict=True):
            starts = np.arange(len(clip.frames))
            known = _reuse_clouds(corpus, clip, span, *earlier) if earlier else None
            for batch in batches(len(starts), BATCH):
                if known:
                    yield known[batch]
                else:
                    yield make_clouds(corpus.points[span], places[span], headings[span], starts[batch], scale)

    return (yield from bulk.concatenate_lazily(parts(), len(corpus), STAGE))


def _reuse_clouds(corpus: Corpus, clip: Clip, span: slice, earlier: Corpus, clouds: PointClouds) -> PointClouds | None:
    """The clip's earlier clouds, if all that they were made from is the same."""
    before = earlier.spans_by_name.get((clip.name, clip.mirrored))
    if before is None or earlier.body.scale != corpus.body.scale:
        return None
    now = corpus.points[span], clip.frames.step, clip.frames.turn
    then = earlier.points[before], earlier.frames.step[before], earlier.frames.turn[before]
    return clouds[before] if all(map(np.array_equal, now, then)) else None


def may_join(corpus: Corpus, first: Array, second: Array) -> Array:
    """Whether both windows fit in their clips after its first frame, and are not one window meeting itself."""
    inside = (first > 0) & (second > 0) & (first < len(corpus)) & (second < len(corpus))
    first, second = np.where(inside, first, 0), np.where(inside, second, 0)
    fits = corpus.can_open_window[first] & corpus.can_open_window[second]
    return inside & fits & ((corpus.clip_of[first] != corpus.clip_of[second]) | (np.abs(first - second) >= WINDOW))


def index_minima(corpus: Corpus, clouds: PointClouds, limit: float) -> Work[MinimaIndex]:
    """Finds the local minima of the distance table that are under `limit`."""
    forest = yield from grow_forest(corpus, clouds, np.random.default_rng(0))
    leaves = [leaf for tree in forest.trees for leaf in tree.leaves()]
    minima = yield from _search_leaves(corpus, clouds, forest.sketches, leaves, corpus.can_open_window, limit)
    return MinimaIndex(minima, forest)


def extend_minima(corpus: Corpus, clouds: PointClouds, limit: float, known: MinimaIndex, moved: Array) -> Work[Minima]:
    """Finds minima from those `known` of an earlier library, whose frames have `moved`, to -1 if gone or changed."""
    forest = known.forest
    fresh = np.ones(len(corpus), bool)
    fresh[moved[moved >= 0]] = False
    earlier = np.zeros(len(corpus), np.int64)
    earlier[moved[moved >= 0]] = np.flatnonzero(moved >= 0)
    sketches = yield from bulk.take_rows(forest.sketches, earlier, STAGE)
    sketches[fresh] = yield from compute_sketches(corpus, clouds, np.flatnonzero(fresh), forest.mean, forest.axes)
    rng, windows = np.random.default_rng(0), np.flatnonzero(fresh & corpus.can_open_window)
    leaves = []
    for tree in forest.trees:
        leaves += yield from find_leaves_of_added(tree, moved, sketches, windows, rng)
    added = yield from _search_leaves(corpus, clouds, sketches, leaves, fresh, limit)
    kept = replace(known.minima, first=moved[known.minima.first], second=moved[known.minima.second])
    return (yield from bulk.concatenate([kept[(kept.first >= 0) & (kept.second >= 0)], added], STAGE))


def _search_leaves(
    corpus: Corpus, clouds: PointClouds, sketches: Array, leaves: list[Array], fresh: Array, limit: float
) -> Work[Minima]:
    """The minima under `limit` that are downhill from the near pairs within each leaf that have a `fresh` window."""

    def sketch_distance(first: Array, second: Array) -> Array:
        apart = sketches[first] - sketches[second]
        return dot(apart, apart)

    def cloud_distance(first: Array, second: Array) -> Array:
        return distances(clouds[first], clouds[second])

    partners = PARTNERS if corpus.can_open_window.sum() > LEAF else ONE_LEAF_PARTNERS
    proposed = [np.zeros(0, np.int64)]
    for n, leaf in enumerate(leaves):
        if len(rows := leaf[fresh[leaf]]):
            proposed.append(_find_near_pairs(corpus, sketches, rows, leaf, limit, partners))
        if n % LEAVES_PER_SLICE == 0:
            yield Progress(STAGE, 0.4 * n / len(leaves))
    keys = yield from _merge_keys(proposed, len(corpus) ** 2)
    best = yield from _find_best_partners(corpus, keys, cloud_distance)
    keys = yield from _descend(corpus, keys, sketch_distance, _NEAR, share=0.5)
    keys = yield from _descend(corpus, keys, cloud_distance, _AROUND, share=0.6)
    keys = yield from _merge_keys([keys, best], len(corpus) ** 2)
    found = []
    for batch in batches(len(keys), BATCH):
        some = Minima.between(clouds, *np.divmod(keys[batch], len(corpus)))
        found.append(some[some.distance < limit])
        yield Progress(STAGE, 1)
    return (yield from bulk.concatenate(found, STAGE))


def _find_near_pairs(corpus: Corpus, sketches: Array, rows: Array, leaf: Array, limit: float, partners: int) -> Array:
    """The keys that pair each of `rows` with its nearest few windows in the leaf, one from each dip."""
    ours, theirs = sketches[rows], sketches[leaf]
    apart = dot(ours, ours)[:, None] + dot(theirs, theirs) - 2 * np.einsum("ik,jk->ij", ours, theirs)
    itself = np.abs(rows.astype("i4")[:, None] - leaf.astype("i4")) < WINDOW
    apart[itself & (corpus.clip_of[rows, None] == corpus.clip_of[leaf])] = np.inf
    adjacent = np.diff(leaf) <= SAME_DIP
    falls = apart[:, 1:] < apart[:, :-1]
    apart[:, :-1][adjacent & falls] = np.inf
    apart[:, 1:][adjacent & ~falls] = np.inf
    nearest = np.argpartition(apart, min(partners, len(leaf) - 1), axis=1)[:, :partners]
    close = np.take_along_axis(apart, nearest, axis=1) < (SKETCH_SLACK * limit) ** 2
    return _make_key(np.broadcast_to(rows[:, None], nearest.shape)[close], leaf[nearest[close]], len(corpus))


def _make_key(a: Array, b: Array, frames: int) -> Array:
    """One number for a pair of windows, in either order."""
    return np.minimum(a, b, dtype=np.int64) * frames + np.maximum(a, b)


def _merge_keys(parts: list[Array], bound: int) -> Work[Array]:
    """Sorts the keys and drops repeats, a range of values at a time so that no step is long."""
    keys = yield from bulk.concatenate(parts, STAGE)
    count = 1 + len(keys) // KEYS_PER_RANGE
    edges = np.arange(count + 1, dtype=np.int64) * (bound // count + 1)
    ranges = []
    for batch in batches(len(keys), KEYS_PER_SORT):
        some = np.sort(keys[batch])
        ranges.append(np.split(some, np.searchsorted(some, edges[1:-1])))
        yield Progress(STAGE, 0.4)
    found = []
    for pieces in zip(*ranges, strict=True):
        some = np.sort(np.concatenate(pieces), kind="stable")
        found.append(some[np.diff(some, prepend=-1) > 0])
        yield Progress(STAGE, 0.4)
    return (yield from bulk.concatenate(found, STAGE))


def _descend(corpus: Corpus, keys: Array, measure: PairDistance, moves: Array, share: float) -> Work[Array]:
    """Moves each pair to its lowest neighbour until it is the lowest."""
    settled = [keys[:0]]
    for _ in range(MAX_SLIDE):
        moving = []
        for batch in batches(len(keys), BATCH // 4):
            reached, stayed = _step_down(corpus, keys[batch], measure, moves)
            settled.append(reached[stayed])
            moving.append(reached[~stayed])
            yield Progress(STAGE, share)
        keys = yield from _merge_keys(moving, len(corpus) ** 2)
        if not len(keys):
            break
    return (yield from _merge_keys(settled, len(corpus) ** 2))


def _step_down(corpus: Corpus, keys: Array, measure: PairDistance, moves: Array) -> tuple[Array, Array]:
    """The key of each pair's lowest neighbour, and whether that is the pair itself."""
    first, second = np.divmod(keys[:, None], len(corpus))
    first, second = first + moves[:, 0], second + moves[:, 1]
    valid = may_join(corpus, first, second)
    values = np.full(valid.shape, np.inf, "f4")
    values[valid] = measure(first[valid], second[valid])
    values[:, 0] -= PLATEAU
    best = values.argmin(axis=1)
    rows = np.arange(len(keys))
    return _make_key(first[rows, best], second[rows, best], len(corpus)), best == 0


def _find_best_partners(corpus: Corpus, keys: Array, measure: PairDistance) -> Work[Array]:
    """The key of the closest pair that each window is in."""
    parts = (measure(*np.divmod(keys[batch], len(corpus))) for batch in batches(len(keys), BATCH))
    found = yield from as_stage(bulk.concatenate_lazily(parts, len(keys), STAGE), STAGE, 0.45)
    least = np.full(len(corpus), np.inf)
    chosen = np.full(len(corpus), -1, np.int64)
    for batch in batches(len(keys), 10 * BATCH):
        order = np.argsort(-found[batch], kind="stable")  # of several writes to a window, the last is the least
        some, values = keys[batch][order], found[batch][order]
        for windows in np.divmod(some, len(corpus)):
            better = values < least[windows]
            least[windows[better]] = values[better]
            chosen[windows[better]] = some[better]
        yield Progress(STAGE, 0.45)
    return chosen[chosen >= 0]
