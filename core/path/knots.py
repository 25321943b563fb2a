"""A Bezier curve with few control points that keeps close to a line."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, norm, smooth, to_xy, unit

SHARES = np.linspace(0, 1, 33)[:, None]  # along a segment, at which it is compared
HEIGHT_WEIGHT = 0.3  # of an error in height, since the feet find the floor for themselves
STAIR_SMOOTHING = 2  # samples
CORNER = 0.0  # the cosine of a turn from one sample to the next, below which the line has a corner
HANDLES = (0.1, 0.6)  # their least and greatest length, as shares of their segment's
REFITS = 3


class Knots(NamedTuple):
    """Each is (n, 3), but for which of them are corners."""

    points: Array
    lefts: Array  # the handles' places
    rights: Array
    is_corner: Array


def fitted(line: Array, tolerance: float) -> Knots:
    """To evenly spaced (n, 3) points. Each segment is made as long as it can be."""
    steps = np.diff(to_xy(line))
    corners = 1 + np.flatnonzero((steps[1:] * steps[:-1].conj()).real < CORNER)
    segments, is_corner = [], [False]
    for first, last in zip(np.r_[0, corners], np.r_[corners, len(line) - 1], strict=True):
        part = line[first : last + 1].copy()
        part[:, 2] = smooth(part[:, 2], STAIR_SMOOTHING, keep_slope=True)
        own = _segments(part, tolerance)
        segments += own
        is_corner += [False] * (len(own) - 1) + [last < len(line) - 1]
    starts, leaving, arriving, ends = np.array(segments).swapaxes(0, 1)
    lefts = np.r_[2 * starts[:1] - leaving[:1], arriving]
    rights = np.r_[leaving, 2 * ends[-1:] - arriving[-1:]]
    return Knots(np.r_[starts, ends[-1:]], lefts, rights, np.array(is_corner))


def _segments(line: Array, tolerance: float) -> list[Array]:
    tangents = unit(np.gradient(line, axis=0))
    segments, first = [], 0
    while first < len(line) - 1:
        fits, fails, last = first + 1, len(line), len(line) - 1
        best = _segment(line[first : fits + 1], tangents[first], tangents[fits])[0]
        while fails - fits > 1:
            controls, error = _segment(line[first : last + 1], tangents[first], tangents[last])
            if error <= tolerance:
                fits, best = last, controls
            else:
                fails = last
            last = (fits + fails) // 2
        segments.append(best)
        first = fits
    return segments


def _segment(line: Array, leaves: Array, arrives: Array) -> tuple[Array, float]:
    """Its four control points, with the handles' lengths by least squares, and how far it strays from the line."""
    covered = np.r_[0, np.cumsum(norm(np.diff(line, axis=0)))]
    start, end, length = line[0], line[-1], covered[-1]
    weights = np.c_[(1 - SHARES) ** 3, 3 * (1 - SHARES) ** 2 * SHARES, 3 * (1 - SHARES) * SHARES**2, SHARES**3]
    plain = (weights[:, :1] + weights[:, 1:2]) * start + (weights[:, 2:3] + weights[:, 3:]) * end
    terms = np.array([weights[:, 1:2] * leaves, -weights[:, 2:3] * arrives])
    normal = np.einsum("akc,bkc->ab", terms, terms)
    shares = SHARES[:, 0]
    for _ in range(REFITS):
        wanted = np.array([np.interp(shares * length, covered, values) for values in line.T]).T
        handles = np.linalg.solve(normal, np.einsum("akc,kc->a", terms, wanted - plain))
        handles = np.clip(handles, HANDLES[0] * length, HANDLES[1] * length)
        curve = plain + handles[0] * terms[0] + handles[1] * terms[1]
        along = np.r_[0, np.cumsum(norm(np.diff(curve, axis=0)))]
        shares = along / along[-1]
    # Each point of the line is compared with the curve as far along, and only across the way.
    errors = np.array([np.interp(covered / length, shares, values) for values in curve.T]).T - line
    ahead = unit(np.gradient(line, axis=0))
    errors -= ahead * (errors * ahead).sum(axis=1, keepdims=True)
    controls = np.array([start, start + handles[0] * leaves, end - handles[1] * arrives, end])
    return controls, float(norm(errors * [1, 1, HEIGHT_WEIGHT]).max())
