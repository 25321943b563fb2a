"""Measures of what an engine makes itself, before any planting. They need numpy and pytest, and no Blender."""

import sys
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

import conftest  # noqa: F401  (makes the source tree importable)
from making import points
from stridepath.core.arrays import to_xy
from stridepath.core.clips.corpus import find_landmark_points
from stridepath.core.clips.frames import RATE, WINDOW
from stridepath.core.engines.goals import Travel
from stridepath.core.path.guide import make_guide
from stridepath.core.path.path import make_path
from stridepath.core.work import run

DOWN = 0.02  # metres above its usual lowest, within which a foot's joint is on the floor
SAME = 0.005  # metres RMS, within which two moments are the same


def travel(library, model, line, gait):
    """The model's own frames along a line."""
    guide = make_guide(make_path(points(line)), library.body.scale)
    return run(model.generate(None, Travel(0, 0.0, guide.length, guide, gait, library.gaits[gait].speed))).frames


def measure_slides(body, frames):
    """In cm/s: the speed of the stillest foot joint on the floor, on each frame with one. It trusts no contacts."""
    positions = body.pose(*frames.to_world(*frames.track())).positions
    feet = positions[:, [joint for leg in body.legs for joint in (leg.ankle, leg.toe or leg.ankle)]]
    down = feet[..., 2] - np.percentile(feet[..., 2], 10, axis=0) < DOWN
    stillest = np.where(down[1:] & down[:-1], np.abs(np.diff(to_xy(feet), axis=0)), np.inf).min(axis=1)
    return 100 * RATE * stillest[np.isfinite(stillest)]


def measure_distance(library, frames):
    """In cm: the mean RMS distance of the joints from the nearest captured third of a second."""
    captured = _cut_moments(library.points[~library.synthesized])
    return (
        100 * _measure_apart(_cut_moments(find_landmark_points(library.body, frames))[::3], captured).min(axis=1).mean()
    )


def measure_repeats(body, frames):
    """The share of moments that come again, at least half a second away."""
    moments = _cut_moments(find_landmark_points(body, frames))
    rows = np.arange(len(moments))
    return ((_measure_apart(moments, moments) < SAME) & (np.abs(rows[:, None] - rows) >= RATE // 2)).any(axis=1).mean()


def _cut_moments(places):
    return sliding_window_view(places.astype(float), WINDOW, axis=0).reshape(len(places) - WINDOW + 1, -1)


def _measure_apart(some, others):
    squares = (some**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * some @ others.T
    return np.sqrt(np.maximum(squares, 0) * 3 / some.shape[1])


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(*titles):
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")
