"""Small array tools. Time is the first axis."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self, TypeVar, overload

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Table = TypeVar("Table", bound=tuple)

X, Y, Z = np.eye(3)
GOLDEN_SHARE = 0.618034  # its multiples, less their whole parts, spread evenly from 0 to 1
CLEARLY_LESS = 0.999  # a score beats another by this factor, so that rounding never chooses between mirror images
TINY = 1e-12  # stands in for a length of zero in a division
GAUSSIAN_REACH = 3  # sigmas, beyond which a kernel has next to no weight


@dataclass(frozen=True, eq=False)
class Rows:
    """A base for dataclasses whose fields all have the same rows. Indexing one picks those rows of each field."""

    def __getitem__(self, rows: slice | Array) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


def dot(a: Array, b: Array) -> Array:
    return np.einsum("...i,...i->...", a, b)


def norm(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Array) -> Array:
    """Normalises vectors along the last axis. Zero vectors stay zero."""
    return vectors / np.maximum(norm(vectors), TINY)[..., None]


def components(*parts: Array) -> Array:
    """Stacks arrays of one shape and type along a new last axis. On small ones it is much quicker than `np.stack`."""
    whole = np.empty((*parts[0].shape, len(parts)), parts[0].dtype)
    for n, part in enumerate(parts):
        whole[..., n] = part
    return whole


def cross(a: Array, b: Array) -> Array:
    """The cross product of (..., 3) vectors, several times quicker than `np.cross` on small arrays."""
    ax, ay, az = a[..., 0], a[..., 1], a[..., 2]
    bx, by, bz = b[..., 0], b[..., 1], b[..., 2]
    return components(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)


def angle_about(axis: Array, start: Array, end: Array) -> Array:
    """Radians from `start` to `end` about a unit `axis`, to which `start` is square."""
    return np.arctan2(dot(cross(start, end), axis), dot(start, end))


def to_xy(points: Array) -> Array:
    """Projects (..., 3) points onto the floor, as x + iy."""
    return points[..., 0] + 1j * points[..., 1]


def to_xyz(floor: ArrayLike, height: ArrayLike = 0.0) -> Array:
    """Lifts x + iy points of the floor to (..., 3) points at this height."""
    points = np.asarray(floor)
    return np.stack(np.broadcast_arrays(points.real, points.imag, height), axis=-1)


def direction_of(vectors: Array) -> Array:
    """Scales complex vectors to a length of 1. Zero becomes +X."""
    return np.exp(1j * np.angle(vectors))


def running_length(line: Array) -> Array:
    """The length of a polyline, of complex places or of (n, 3) points, from its start to each of its points."""
    moves = np.diff(line, axis=0)
    return np.r_[0, np.cumsum(np.abs(moves) if moves.ndim == 1 else norm(moves))]


@overload
def wrap(angles: Array) -> Array: ...
@overload
def wrap(angles: float | np.floating) -> float: ...
def wrap(angles: Array | float | np.floating) -> Array | float | np.floating:
    """Angles brought into -pi to pi."""
    return (angles + np.pi) % (2 * np.pi) - np.pi


def smoothstep(share: Array | float) -> Array:
    clipped = np.clip(share, 0, 1)
    return clipped * clipped * (3 - 2 * clipped)


def distance_to_mask(mask: Array) -> Array:
    """How many samples each is from the nearest at which `mask` holds; infinity if it never does."""
    rows = np.arange(len(mask), dtype=np.int64)
    inside = rows[mask]
    if not len(inside):
        return np.full(len(rows), np.inf)
    after = np.searchsorted(inside, rows)
    return np.minimum(*(np.abs(inside[np.clip(side, 0, len(inside) - 1)] - rows) for side in (after - 1, after)))


def ease_around(mask: Array, reach: float) -> Array:
    """1 where `mask` holds, easing to 0 within `reach` samples of there."""
    return 1 - smoothstep(distance_to_mask(mask) / reach)


def smooth(values: Array, sigma: float, keep_slope: bool = False) -> Array:
    """Filters with a Gaussian of `sigma` samples. With `keep_slope` the ends keep their value and their slope."""
    reach = max(1, int(GAUSSIAN_REACH * sigma + 0.5))
    if len(values) < 2 or sigma <= 0:
        return values * 1.0
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    widths = [(reach, reach)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values * 1.0, widths, "reflect", reflect_type="odd" if keep_slope else "even")
    return np.einsum("...k,k->...", sliding_window_view(padded, len(kernel), axis=0), kernel / kernel.sum())


def space_evenly(start: Any, end: Any, spacing: float) -> Array:
    """Numbers, or complex places, from `start` to `end` that are less than `spacing` apart."""
    return np.linspace(start, end, 2 + int(abs(end - start) / spacing))


def space_rows(line: Array, spacing: float) -> Array:
    """Fractional indices into a polyline, evenly along it and less than `spacing` apart."""
    covered = running_length(line)
    return np.interp(space_evenly(0, covered[-1], spacing), covered, np.arange(len(line)))


def sliding_windows(values: Array, reach: int) -> Array:
    """Each sample with the `reach` samples on either side, along a new last axis."""
    padded = np.pad(values, [(reach, reach)] + [(0, 0)] * (values.ndim - 1), "edge")
    return sliding_window_view(padded, 2 * reach + 1, axis=0)


def envelope(values: Array, sigma: float) -> Array:
    """A smooth curve that is nowhere under `values`."""
    peaks = sliding_windows(values, int(2 * sigma + 0.5)).max(axis=-1)
    return np.maximum(smooth(peaks, sigma), values)


def limit_rate(values: Array, most: float) -> Array:
    """The values, changing by no more than `most` a sample, with any delay shared between before and after."""
    if np.abs(np.diff(values)).max(initial=0) <= most:
        return values
    late, early = values.tolist(), values[::-1].tolist()
    for each in (late, early):
        for n in range(1, len(each)):
            each[n] = min(max(each[n], each[n - 1] - most), each[n - 1] + most)
    return (np.array(late) + early[::-1]) / 2


def derivative(values: Array, fps: float) -> Array:
    """Change per second, by central differences."""
    return np.gradient(values, axis=0) * fps if len(values) > 1 else np.zeros_like(values)


def interpolate(values: Array, at: Array) -> Array:
    """Interpolates `values` linearly at fractional indices, and holds them beyond the ends."""
    low, high, share = neighbours(at, len(values))
    return values[low] + (values[high] - values[low]) * share.reshape(share.shape + (1,) * (values.ndim - 1))


def look_up(at: Array, keys: Array, values: Array) -> Array:
    """Does as `np.interp` does, for values of any shape."""
    return interpolate(values, np.asarray(np.interp(at, keys, np.arange(len(keys)))))


def neighbours(at: Array, count: int) -> tuple[Array, Array, Array]:
    """The whole indices around fractional ones, and the share of the way from the lower to the higher."""
    at = np.clip(at, 0, count - 1)
    low = at.astype(np.int64)
    return low, np.minimum(low + 1, count - 1), at - low


def nearest_index(at: Array, count: int) -> Array:
    """The whole index nearest to each fractional one; of two as near, the lower."""
    low, high, share = neighbours(at, count)
    return np.where(share > 0.5, high, low)


def find_viterbi_path(costs: Array, move_costs: Iterable[Array]) -> Array:
    """The cheapest state at each stage, by (stages, states) costs and a (to, from) table of costs for each move."""
    total, came_from = costs[0], []
    for cost, moves in zip(costs[1:], move_costs, strict=True):
        ways = total + moves
        came_from.append(ways.argmin(axis=1))
        total = ways.min(axis=1) + cost
    chosen = [total.argmin()]
    for before in reversed(came_from):
        chosen.append(before[chosen[-1]])
    return np.array(chosen[::-1])


def principal_axes(centred: Array, count: int) -> Array:
    """The `count` directions in which (n, d) samples with a mean of zero vary most, as rows, the most last."""
    columns = np.ascontiguousarray(centred.T)
    _, vectors = np.linalg.eigh(np.einsum("ik,jk->ij", columns, columns).astype(float))
    return vectors.T[-count:]


def prefer(mask: Array, wanted: Array) -> Array:
    """The part of a mask that is wanted, or all of it if none is."""
    return mask & wanted if (mask & wanted).any() else mask


def within_spans(values: Array, spans: Sequence[tuple[float, float]]) -> Array:
    """Whether each value is in any of these spans from a first value to a last."""
    firsts, lasts = np.reshape(spans, (-1, 2)).T
    return ((values[:, None] >= firsts) & (values[:, None] <= lasts)).any(axis=1)


def runs(mask: Array) -> list[tuple[int, int]]:
    """The half-open ranges in which `mask` holds."""
    edges = np.flatnonzero(np.diff(np.r_[False, mask, False])).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def constant_runs(values: Array) -> list[tuple[int, int]]:
    """The half-open ranges in which `values` stays the same."""
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return list(zip(edges[:-1], edges[1:], strict=True))


def expand_ranges(starts: Array, counts: Array) -> tuple[Array, Array]:
    """Lists the members of ranges given by start and count. Returns each one's range, and the members."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (starts - np.cumsum(counts) + counts)[owner]


def concatenate_rows(parts: Sequence[Table]) -> Table:
    """Concatenates named tuples of arrays, field by field."""
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))


def stable_order(keys: Array) -> Array:
    """A stable `argsort` of whole numbers under 2**62 / len(keys). Sorting values is several times quicker."""
    bits = len(keys).bit_length()
    tagged = np.multiply(keys, 2**bits, dtype=np.int64) | np.arange(len(keys))
    tagged.sort()
    return tagged & (2**bits - 1)


def rank_within(groups: Array) -> Array:
    """Each member's place in its group, from 0. `groups` must be sorted."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)
