"""Sets to jump in, made of boxes, and measures of a jump."""

from dataclasses import replace

import numpy as np
from building import block
from making import performer, points
from stridepath.core.arrays import runs
from stridepath.core.path.ground import survey_ground
from stridepath.core.path.path import make_path
from stridepath.core.path.scenery import Scenery
from stridepath.core.request.shorthand import checked_cues
from stridepath.core.request.shot import Clock, Shot
from stridepath.core.take.clearing import keep_clear
from stridepath.core.take.solve import solve
from stridepath.core.work import run


def slab(first, last, top, bottom=-5):
    return (first, -3, bottom), (last, 3, top)


def barrier(height=0.55, width=0.2, at=7):
    return [slab(-2, 40, 0), slab(at - width / 2, at + width / 2, height, 0)]


def gap(width=1.4, at=7):
    return [slab(-2, at - width / 2, 0), slab(at + width / 2, 40, 0)]


def ledge(height=0.55, at=7):
    """It is a drop if its height is under zero."""
    return [slab(-2, at, 0), slab(at, 40, height)]


def ground_of(boxes, path, scale=1.0):
    low, high = np.array(boxes, float).swapaxes(0, 1)

    def probe(asked):
        is_over = ((asked[:, None, :2] >= low[:, :2]) & (asked[:, None, :2] <= high[:, :2])).all(axis=2)
        tops = np.where(is_over & (low[:, 2] < asked[:, 2:] + scale / 2), high[:, 2], -np.inf).max(axis=1)
        return np.where(np.isfinite(tops), tops, np.nan)

    scenery = Scenery.of({f"Box {n}": block(*corners) for n, corners in enumerate(boxes)})
    return replace(survey_ground(path, probe, scale), scenery=scenery)


def jump(library, boxes, cues, line=(0, 14), target=None, fps=30, engine="graph", **options):
    """The take along a line over these boxes."""
    jumper, path = performer(library, engine, target), make_path(points(line))
    shot = Shot(path, ground_of(boxes, path, jumper.size), Clock(1, fps), checked_cues(cues, path), **options)
    return run(solve(jumper, run(keep_clear(jumper.body, shot))[0]))


def longest_flight(result):
    return slice(*max(runs(~result.contacts.any(axis=1)), key=lambda rows: rows[1] - rows[0]))


def depth_in(boxes, body, result):
    """The metres by which any joint, heel or ball is inside a box."""
    inner = np.concatenate([result.motion.positions[:, body.landmarks], body.soles(result.motion).reshape(-1, 4, 3)], 1)
    return max(np.minimum(inner - low, high - inner).min(axis=-1).max() for low, high in np.array(boxes, float))
