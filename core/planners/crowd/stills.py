"""A flip-book of a character: a few still poses, which stand in for every frame of many walkers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Array, X, Z, norm, to_xy, to_xyz
from ...body import stance
from ...body.body import Body
from ...learn.products import product
from ...motion import quat
from ...motion.skeleton import Motion
from ...work import Progress, Work

CANDIDATES = 12_000  # frames of all the walkers, among which the stills are chosen
FOOT_WEIGHT = 1.5  # what a foot's being out of place counts for, beside another joint's
NOSE = 0.25  # metres ahead of an adult's head, of a point that tells where it looks
ROUNDS = 4  # of k-means
KEPT_ERROR = 0.5  # the share of a frame's error that the next aims to keep, since a steady error does not show
ROWS_PER_SLICE = 1000


class Sketch(NamedTuple):
    """What is kept of a walker's motion."""

    centres: Array  # (frames, 3) of the trunk, which then moves smoothly whatever the limbs do
    headings: Array
    shapes: Array  # (frames, features) about those
    candidates: Motion  # some whole poses, likewise
    rows: Array  # their frames


class FlipBook(NamedTuple):
    stills: Motion  # each about the origin, facing X
    pages: list[Array]  # for each walker, the still that each frame shows
    error: float  # metres, the mean by which that leaves a joint out of place


def make_sketch(body: Body, motion: Motion, walkers: int, rng: np.random.Generator) -> Sketch:
    """Sketches the motion of one of this many walkers."""
    points, weights = _points(body, motion), _weights(body)
    centres = (body.hips(motion.positions) + motion.positions[:, body.head]) / 2
    headings = stance.measure_headings(motion.positions, body.roles)
    points = points - centres[:, None]
    shapes = to_xyz(to_xy(points) * np.exp(-1j * headings)[:, None], points[..., 2]) * weights[:, None]
    rows = rng.permutation(len(motion))[: 1 + CANDIDATES // walkers]
    back = quat.about(Z, -headings[rows])[:, None]
    candidates = Motion(
        quat.rotate(back, motion.positions[rows] - centres[rows, None]), quat.multiply(back, motion.rotations[rows])
    )
    return Sketch(centres, headings, shapes.reshape(len(motion), -1).astype(np.float32), candidates, rows)


def flip_book(body: Body, sketches: Sequence[Sketch], most: int, rng: np.random.Generator) -> Work[FlipBook]:
    shapes = np.concatenate([sketch.shapes[sketch.rows] for sketch in sketches])
    chosen = yield from _most_telling(shapes, most, rng)
    stills, weights = shapes[chosen], _weights(body)
    lengths = np.array([len(sketch.shapes) for sketch in sketches])
    pages = np.zeros((len(sketches), lengths.max()), np.int64)
    errors, total = np.zeros((len(sketches), shapes.shape[1]), np.float32), 0.0
    for frame in range(lengths.max()):
        on = np.flatnonzero(lengths > frame)
        true = np.array([sketches[n].shapes[frame] for n in on])
        pages[on, frame] = _nearest(true + KEPT_ERROR * errors[on], stills)
        errors[on] = stills[pages[on, frame]] - true
        total += float((norm(errors[on].reshape(len(on), -1, 3)) / weights).mean(axis=1).sum())
        yield Progress("Matching poses", frame / lengths.max())
    poses = Motion.concatenate([sketch.candidates for sketch in sketches])[chosen]
    return FlipBook(poses, [own[:length] for own, length in zip(pages, lengths, strict=True)], total / lengths.sum())


def _points(body: Body, motion: Motion) -> Array:
    nose = motion.positions[:, body.head] + quat.rotate(motion.rotations[:, body.head], NOSE * body.scale * X)
    soles = body.soles(motion).reshape(len(motion), -1, 3)
    return np.concatenate([motion.positions[:, body.landmarks], nose[:, None], soles], axis=1)


def _weights(body: Body) -> Array:
    return np.r_[np.ones(len(body.landmarks) + 1), np.full(2 * len(body.legs), FOOT_WEIGHT)]


def _most_telling(shapes: Array, most: int, rng: np.random.Generator) -> Work[Array]:
    """The rows nearest to the means of k-means, begun as in k-means++ so that rare poses get their share."""
    seeds, apart = [0], np.full(len(shapes), np.inf)
    while len(seeds) < most:
        offsets = shapes - shapes[seeds[-1]]
        apart = np.minimum(apart, np.einsum("ij,ij->i", offsets, offsets))
        if not apart.any():
            break
        seeds.append(int(rng.choice(len(shapes), p=apart / apart.sum())))
        yield Progress("Choosing poses", len(seeds) / most)
    means = shapes[seeds]
    for _ in range(ROUNDS):
        sums, counts = np.zeros_like(means), np.zeros(len(means))
        for some in np.array_split(shapes, 1 + len(shapes) // ROWS_PER_SLICE):
            nearest = _nearest(some, means)
            np.add.at(sums, nearest, some)
            np.add.at(counts, nearest, 1)
            yield Progress("Choosing poses", 1)
        means = (sums[counts > 0] / counts[counts > 0, None]).astype(np.float32)
    return np.unique(_nearest(means, shapes))


def _nearest(rows: Array, choices: Array) -> Array:
    return (np.square(choices).sum(axis=1) - 2 * product(rows, choices.T)).argmin(axis=1)
