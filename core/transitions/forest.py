"""Sorts windows into small groups of like ones, by trees of random splits over a short description of each."""

from dataclasses import dataclass

import numpy as np

from .. import bulk
from ..arrays import Array, dot, principal_axes
from ..bulk import batches
from ..clips.corpus import Corpus
from ..clips.frames import WINDOW
from ..work import Progress, Work
from .distance import PointClouds

DIMENSIONS = 20  # of a sketch, the short description of a window
SKETCH_SAMPLE = 1500  # windows from which its axes are found
SPLIT_TRIES = 4  # random directions, for each split
TREES = 5
LEAF = 384  # windows, at most
WINDOWS_PER_SLICE = 16 * LEAF
STAGE = "Finding transitions"


@dataclass(frozen=True, eq=False)
class ProjectionTree:
    """A random projection tree. Each row is a part of the windows, the first being all; it is a leaf or is split."""

    normals: Array  # (parts, DIMENSIONS)
    offsets: Array
    lower: Array  # the part below the plane, which the one above follows; 0 for a leaf
    spans: Array  # (parts, 2): a leaf's range in `windows`
    windows: Array

    def leaves(self) -> list[Array]:
        return np.split(self.windows, np.sort(self.spans[self.lower == 0, 0])[1:])

    def leaf_of(self, sketches: Array) -> Array:
        """The row of the leaf that each sketch falls into."""
        parts = np.zeros(len(sketches), np.int64)
        while self.lower[parts].any():
            above = dot(sketches, self.normals[parts]) >= self.offsets[parts]
            parts = np.where(self.lower[parts] > 0, self.lower[parts] + above, parts)
        return parts


@dataclass(frozen=True, eq=False)
class ProjectionForest:
    mean: Array  # of the clouds
    axes: Array  # (DIMENSIONS, a cloud's numbers)
    sketches: Array  # (frames, DIMENSIONS)
    trees: tuple[ProjectionTree, ...]


def grow_forest(corpus: Corpus, clouds: PointClouds, rng: np.random.Generator) -> Work[ProjectionForest]:
    frames, windows = np.arange(len(corpus)), np.flatnonzero(corpus.can_open_window)
    sample = _flatten_clouds(corpus, clouds, rng.choice(windows if len(windows) else frames, SKETCH_SAMPLE))
    mean = sample.mean(axis=0)
    axes = principal_axes(sample - mean, DIMENSIONS)
    axes = np.ascontiguousarray(axes * np.sign(axes.sum(axis=1))[:, None], "f4")
    sketches = yield from compute_sketches(corpus, clouds, frames, mean, axes)
    trees = []
    for _ in range(TREES if len(windows) > LEAF else 1):
        trees.append((yield from _grow_tree(sketches, windows, rng)))
    return ProjectionForest(mean, axes, sketches, tuple(trees))


def compute_sketches(corpus: Corpus, clouds: PointClouds, frames: Array, mean: Array, axes: Array) -> Work[Array]:
    """Projects these frames' clouds onto the principal axes."""
    parts = []
    for batch in batches(len(frames), WINDOWS_PER_SLICE):
        parts.append(np.einsum("ik,jk->ij", _flatten_clouds(corpus, clouds, frames[batch]) - mean, axes))
        yield Progress(STAGE, 0)
    return (yield from bulk.concatenate(parts, STAGE))


def find_leaves_of_added(
    tree: ProjectionTree, moved: Array, sketches: Array, added: Array, rng: np.random.Generator
) -> Work[list[Array]]:
    """The leaves that the `added` windows fall into. The tree's own have `moved`, or are gone where that is -1."""
    parts = np.zeros(len(added), np.int64)
    for batch in batches(len(added), WINDOWS_PER_SLICE):
        parts[batch] = tree.leaf_of(sketches[added[batch]])
        yield Progress(STAGE, 0)
    leaves = []
    for part in np.unique(parts):
        earlier = moved[tree.windows[slice(*tree.spans[part])]]
        leaf = np.sort(np.concatenate([earlier[earlier >= 0], added[parts == part]]))
        if len(leaf) > 2 * LEAF:  # as when the new clips are like none of the others
            leaves += (yield from _grow_tree(sketches, leaf, rng)).leaves()
        else:
            leaves.append(leaf)
        yield Progress(STAGE, 0)
    return leaves


def _flatten_clouds(corpus: Corpus, clouds: PointClouds, frames: Array) -> Array:
    """Each cloud as one row, turned to face +X."""
    _, headings = corpus.track
    unturn = np.exp(-1j * headings[np.minimum(frames + WINDOW // 2, len(corpus) - 1)]).astype("c8")
    floor = clouds.floor.take(frames, axis=0) * unturn[:, None]
    return np.concatenate([floor.view("f4"), clouds.height.take(frames, axis=0)], axis=1)


def _grow_tree(sketches: Array, windows: Array, rng: np.random.Generator) -> Work[ProjectionTree]:
    """Halves the windows again and again, each time across the widest of a few random directions."""
    most = 4 * len(windows) // LEAF + 1  # parts, as no leaf is less than half full
    normals, offsets = np.zeros((most, DIMENSIONS), "f4"), np.zeros(most, "f4")
    lower, spans = np.zeros(most, np.int64), np.zeros((most, 2), np.int64)
    in_leaves = np.empty(len(windows), np.int32)
    count, filled = 1, 0
    groups = [(0, windows)]
    while groups:
        part, group = groups.pop()
        if len(group) <= LEAF:
            spans[part] = filled, filled + len(group)
            in_leaves[filled : filled + len(group)] = group
            filled += len(group)
            continue
        directions = np.subtract(*sketches[rng.choice(group, (2, SPLIT_TRIES))])
        normals[part] = directions[dot(directions, directions).argmax()]
        side = dot(sketches.take(group, axis=0), normals[part])
        order = np.argpartition(side, len(group) // 2)
        offsets[part] = side[order[len(group) // 2]]
        lower[part] = count
        # Each half is put in order, since that of a partition differs between processors and the next draw is by it.
        groups += enumerate(map(np.sort, np.array_split(group[order], 2)), count)
        count += 2
        if len(group) > WINDOWS_PER_SLICE:
            yield Progress(STAGE, 0)
    return ProjectionTree(normals[:count], offsets[:count], lower[:count], spans[:count], in_leaves)
