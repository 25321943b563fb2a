"""Unit quaternions as (..., 4) `wxyz` arrays. Every function broadcasts."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import TINY, Array, X, Y, Z, components, cross, dot, neighbours, norm, unit

IDENTITY = np.array([1.0, 0, 0, 0])
LEAST_ARC = 1e-6  # radians added to every arc, so that equal rotations still have weights


def identity(*shape: int) -> Array:
    return np.tile(IDENTITY, (*shape, 1))


def multiply(a: Array, b: Array) -> Array:
    """The rotation that applies `b`, then `a`."""
    aw, ax, ay, az = a[..., 0], a[..., 1], a[..., 2], a[..., 3]
    bw, bx, by, bz = b[..., 0], b[..., 1], b[..., 2], b[..., 3]
    return components(
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )


def inverse(q: Array) -> Array:
    return q * np.array([1, -1, -1, -1], q.dtype)


def delta(before: Array, after: Array) -> Array:
    """The rotation that, applied on top of `before`, gives `after`."""
    return multiply(after, inverse(before))


def relative(parent: Array, child: Array) -> Array:
    """The rotation `child` in the space of `parent`."""
    return multiply(inverse(parent), child)


def rotate(q: Array, vectors: Array) -> Array:
    twice = 2 * cross(q[..., 1:], vectors)
    return vectors + q[..., :1] * twice + cross(q[..., 1:], twice)


def about(axis: Array, angle: ArrayLike) -> Array:
    """A turn by `angle` about a unit `axis`."""
    half = np.asarray(angle)[..., None] / 2
    vector = axis * np.sin(half)
    return np.concatenate([np.broadcast_to(np.cos(half), (*vector.shape[:-1], 1)), vector], axis=-1)


def rotate_about_z(q: Array, angle: ArrayLike) -> Array:
    """Applies `q`, then a turn by `angle` about the world's vertical."""
    return multiply(about(Z, angle), q)


def to_vector(q: Array) -> Array:
    """The rotation vector: axis times angle, the short way round."""
    sine = norm(q[..., 1:])
    angle = 2 * np.arctan2(sine, np.abs(q[..., 0]))
    return q[..., 1:] * (np.where(q[..., 0] < 0, -angle, angle) / np.maximum(sine, TINY))[..., None]


def from_vector(vectors: Array) -> Array:
    return about(unit(vectors), norm(vectors))


def angle(a: Array, b: Array) -> Array:
    return norm(to_vector(delta(a, b)))


def twist(q: Array, axis: Array) -> Array:
    """How far `q` turns about a unit `axis`, from -pi to pi."""
    return 2 * np.arctan2(dot(q[..., 1:], axis) * np.where(q[..., 0] < 0, -1, 1), np.abs(q[..., 0]))


def swing(start: Array, end: Array) -> Array:
    """The smallest rotation that points `start` along `end`; none if either is zero."""
    start, end = np.broadcast_arrays(unit(start), unit(end))
    q = np.concatenate([1 + dot(start, end)[..., None], cross(start, end)], axis=-1)
    opposite = q[..., 0] < 1e-10
    if opposite.any():
        # Any axis across `start` will do for half a turn.
        off_line = np.where(np.abs(start[opposite][..., :1]) < 0.9, X, Y)
        q[opposite, 1:] = cross(start[opposite], off_line)
    return unit(q)


def slerp(a: Array, b: Array, share: ArrayLike) -> Array:
    cosine = dot(a, b)[..., None]
    arc = np.arccos(np.minimum(np.abs(cosine), 1)) + LEAST_ARC
    share = np.asarray(share)[..., None]
    return unit(a * np.sin((1 - share) * arc) + np.where(cosine < 0, -b, b) * np.sin(share * arc))


def arcs(a: Array, b: Array) -> Array:
    """Rotation vectors from each of a sequence to that of another, all the way round that is mostly the shorter.

    Two motions that are about half a turn apart would flip, if each frame of their blend took its own shorter way.
    """
    q = unroll(delta(a, b))
    q = np.where(q[..., :1].sum(axis=0) < 0, -q, q)
    sine = norm(q[..., 1:])[..., None] + LEAST_ARC
    return q[..., 1:] * (2 * np.arctan2(sine, q[..., :1]) / sine)


def sample(q: Array, frames: Array) -> Array:
    """Samples a (frames, joints, 4) sequence at fractional frames, by slerp."""
    low, high, share = neighbours(frames, len(q))
    return slerp(q[low], q[high], share[:, None])


def mean(q: Array) -> Array:
    """The average along the first axis, for rotations that lie together."""
    return unit(np.where(dot(q, q[len(q) // 2])[..., None] < 0, -q, q).sum(axis=0))


def unroll(q: Array) -> Array:
    """The same rotations, with signs chosen so that neighbouring frames lie close."""
    steps = np.concatenate([q[:1, ..., 0], dot(q[1:], q[:-1])])
    return q * np.cumprod(np.where(steps < 0, -1, 1), axis=0)[..., None].astype(q.dtype)


def mirror(q: Array) -> Array:
    """Reflects rotations in the XZ plane, which divides a body that faces +X."""
    return q * np.array([1, -1, 1, -1], q.dtype)


def to_matrix(q: Array) -> Array:
    w, x, y, z = q[..., 0], q[..., 1], q[..., 2], q[..., 3]
    halves = components(
        *(0.5 - y * y - z * z, x * y - w * z, x * z + w * y),
        *(x * y + w * z, 0.5 - x * x - z * z, y * z - w * x),
        *(x * z - w * y, y * z + w * x, 0.5 - x * x - y * y),
    )
    return 2 * halves.reshape(*q.shape[:-1], 3, 3).astype(float)


def from_matrix(matrices: Array) -> Array:
    """Converts (..., 3, 3) rotation matrices, which may be scaled along their axes."""
    scales = np.maximum(norm(matrices.swapaxes(-1, -2)), TINY)
    m = np.moveaxis(matrices / scales[..., None, :], (-2, -1), (0, 1))
    wx, wy, wz = m[2, 1] - m[1, 2], m[0, 2] - m[2, 0], m[1, 0] - m[0, 1]
    xy, xz, yz = m[0, 1] + m[1, 0], m[0, 2] + m[2, 0], m[1, 2] + m[2, 1]
    squares = [1 + m[0, 0] + m[1, 1] + m[2, 2], *(1 + 2 * m[i, i] - m[0, 0] - m[1, 1] - m[2, 2] for i in range(3))]
    rows = [[squares[0], wx, wy, wz], [wx, squares[1], xy, xz], [wy, xy, squares[2], yz], [wz, xz, yz, squares[3]]]
    # Each row is a multiple of the answer; the one with the largest square is the best conditioned.
    best = np.argmax(squares, axis=0)[..., None]
    return unit(np.choose(best, [np.stack(row, axis=-1) for row in rows]))


def look_rotation(forward: Array, up: Array) -> Array:
    """The rotation that takes Z to `up` and X as near to `forward` as that allows."""
    left = unit(cross(up, forward))
    return from_matrix(np.stack([cross(left, unit(up)), left, np.broadcast_to(unit(up), left.shape)], axis=-1))


def from_euler(angles: Array, order: str) -> Array:
    """Converts (..., 3) angles about X, Y and Z, applied about the fixed axes in `order`, as Blender does."""
    q = IDENTITY
    for axis in map("XYZ".index, order):
        q = multiply(about(np.eye(3)[axis], angles[..., axis]), q)
    return q


def to_euler(q: Array, order: str) -> Array:
    """The inverse of `from_euler` for a (frames, 4) sequence, with no jump from frame to frame."""
    i, j, k = map("XYZ".index, order)
    sign = 1 if (j - i) % 3 == 1 else -1
    m = to_matrix(q)
    middle = np.arctan2(-sign * m[:, k, i], np.hypot(m[:, i, i], m[:, j, i]))
    first = np.arctan2(sign * m[:, k, j], m[:, k, k])
    # Taking the last angle from the first keeps the pair right at the pole, where each alone is undefined.
    sine, cosine = np.sin(first), np.cos(first)
    last = np.arctan2(sine * m[:, i, k] - sign * cosine * m[:, i, j], cosine * m[:, j, j] - sign * sine * m[:, j, k])
    plain = np.stack([first, middle, last], axis=1)
    other = plain * [1, -1, 1] + np.pi  # the second set of angles for the same rotation
    swaps = np.cos(other[1:] - plain[:-1]).sum(axis=1) > np.cos(plain[1:] - plain[:-1]).sum(axis=1)
    swapped = np.logical_xor.accumulate(np.r_[False, swaps])
    angles = np.unwrap(np.where(swapped[:, None], other, plain), axis=0)
    return angles[:, np.argsort([i, j, k])]
