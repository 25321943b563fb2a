"""A Bezier curve with few control points that keeps close to a line."""

from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, dot, interpolate, norm, smooth, to_xy, unit

SHARES = np.linspace(0, 1, 25)  # along a segment, at which it is compared
WEIGHTS = np.array([(1 - SHARES) ** 3, 3 * (1 - SHARES) ** 2 * SHARES, 3 * (1 - SHARES) * SHARES**2, SHARES**3])
SPANS = np.geomspace(3, 130, 26).round().astype(np.int64)  # samples that a segment may cover
HEIGHT_WEIGHT = 0.3  # of an error in height, since the feet find the floor for themselves
STAIR_SMOOTHING = 1.5  # samples
CORNER = 0.0  # the cosine of a turn from one sample to the next, below which the line has a corner
HANDLES = (0.1, 0.7)  # their least and greatest length, as shares of their segment's chord
REFITS = 2


class BezierKnots(NamedTuple):
    """A curve's control points and handles, each (n, 3), and which of the points are corners."""

    points: Array
    lefts: Array  # the handles' places
    rights: Array
    is_corner: Array


def fit_bezier(line: Array, tolerance: float) -> BezierKnots:
    """A curve within `tolerance` of evenly spaced (n, 3) points. Each segment is made as long as it can be."""
    steps = np.diff(to_xy(line))
    corners = 1 + np.flatnonzero((steps[1:] * steps[:-1].conj()).real < CORNER)
    segments, is_corner = [], [False]
    for first, last in zip(np.r_[0, corners], np.r_[corners, len(line) - 1], strict=True):
        part = line[first : last + 1].copy()
        part[:, 2] = smooth(part[:, 2], STAIR_SMOOTHING, keep_slope=True)
        own = _fit_segments(part, tolerance)
        segments += own
        is_corner += [False] * (len(own) - 1) + [last < len(line) - 1]
    starts, leaving, arriving, ends = np.array(segments).swapaxes(0, 1)
    lefts = np.r_[2 * starts[:1] - leaving[:1], arriving]
    rights = np.r_[leaving, 2 * ends[-1:] - arriving[-1:]]
    return BezierKnots(np.r_[starts, ends[-1:]], lefts, rights, np.array(is_corner))


def _fit_segments(line: Array, tolerance: float) -> list[Array]:
    """The four control points of each segment of a line that has no corners."""
    tangents = unit(np.gradient(line, axis=0))
    segments, first = [], 0
    while first < len(line) - 1:
        lasts = np.unique(np.minimum(first + SPANS, len(line) - 1))
        controls, errors = _fit_candidates(line, tangents, first, lasts)
        longest = np.flatnonzero(errors <= tolerance).max(initial=0)
        segments.append(controls[longest])
        first = lasts[longest]
    return segments


def _fit_candidates(line: Array, tangents: Array, first: int, lasts: Array) -> tuple[Array, Array]:
    """The segment to each of `lasts`, with its handles' lengths by least squares, and how far it strays."""
    start, ends, leaves, arrives = line[first], line[lasts], tangents[first], tangents[lasts]
    chords, spans = norm(ends - start), (lasts - first)[:, None]
    plain = start + (ends - start)[:, None] * (WEIGHTS[2] + WEIGHTS[3])[:, None]
    ahead, back = WEIGHTS[1, :, None] * leaves, -WEIGHTS[2, :, None] * arrives[:, None]
    own, shared = WEIGHTS[1] @ WEIGHTS[1], -(WEIGHTS[1] @ WEIGHTS[2]) * dot(arrives, leaves)
    at = first + spans * SHARES
    for _ in range(REFITS):
        wanted = interpolate(line, at) - plain
        one, other = dot(wanted, ahead).sum(axis=1), dot(wanted, back).sum(axis=1)
        handles = np.array([own * one - shared * other, own * other - shared * one]) / (own**2 - shared**2)
        out, into = np.clip(handles, HANDLES[0] * chords, HANDLES[1] * chords)[..., None]
        curves = plain + out[:, None] * ahead + into[:, None] * back
        covered = np.cumsum(norm(np.diff(curves, axis=1, prepend=curves[:, :1])), axis=1)
        at = first + spans * covered / np.maximum(covered[:, -1:], TINY)
    # A curve is compared with the line as far along, and only across the way.
    errors, onward = curves - interpolate(line, at), interpolate(tangents, at)
    errors -= onward * dot(errors, onward)[..., None]
    controls = np.stack(np.broadcast_arrays(start, start + out * leaves, ends - into * arrives, ends), axis=1)
    return controls, norm(errors * [1, 1, HEIGHT_WEIGHT]).max(axis=1)
