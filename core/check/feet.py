"""Measures each plant of each foot against the floor. What is down is judged from heights, and not from contacts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array, runs, to_xy
from ..body.body import Body
from ..clips.labels import IDLE, WALK
from ..motion.skeleton import Motion
from ..path.ground import Ground
from .evidence import Evidence, Fault, limb_name

# Metres, for a body of adult size. Of a pair, the first is a blemish and the second is gross.
DOWN = 0.002  # above its usual lowest, within which a point of a foot is on the floor
SKID = (0.05, 0.5)  # in one plant. The feet of a careful capture move about as far as the first
SUNK = (0.04, 0.25)
HOVERING = 0.05
EDGE = 0.02  # by which a sole may overlap a riser

USUALLY_DOWN = 15  # the percentile of a foot's heights that is its usual lowest
FLIGHT_SECONDS = 1.0  # a walk or a stand with no foot down for longer is floating
SLIDE_SECONDS = 3.0  # the stretch over which slide is judged, so that a long good take cannot hide a bad part


class Plant(NamedTuple):
    leg: int
    first: int  # row
    frames: int
    skid: float  # metres


class Soles(NamedTuple):
    """The points of each foot that can bear weight. Arrays are (frames, legs, points)."""

    points: Array  # and 3
    heights: Array  # above the ground
    moves: Array  # complex metres over the floor, to the next frame; so it has a row less


def read_soles(body: Body, motion: Motion, ground: Ground) -> Soles:
    """The heel and the ball of a foot. A paw or a hoof has one point, which is whichever is lowest on that frame."""
    if body.legs[0].paw:
        points, moves = (np.stack(each, axis=1) for each in zip(*_lowest_points(body, motion), strict=True))
    else:
        points = body.soles(motion)
        moves = np.diff(to_xy(points), axis=0)
    under = points.copy()
    under[..., 2] = points[..., 2].min(axis=2, keepdims=True)
    return Soles(points, points[..., 2] - ground.heights(under), moves)


def _lowest_points(body: Body, motion: Motion) -> Iterator[tuple[Array, Array]]:
    """For each paw: its lowest point on each frame, and the least move of those that are about as low."""
    rows = np.arange(len(motion))
    for leg in body.legs:
        assert leg.underside
        points = leg.underside.posed(motion)
        over = points[..., 2] - points[..., 2].min(axis=1, keepdims=True)
        moves = np.diff(to_xy(points), axis=0)
        bearing = np.minimum(over[1:], over[:-1]) < DOWN * body.scale
        stillest = np.where(bearing, np.abs(moves), np.inf).argmin(axis=1)
        yield points[rows, over.argmin(axis=1), None], moves[rows[:-1], stillest, None]


def find_plants(soles: Soles, scale: float, is_new: Array) -> list[Plant]:
    """A foot may roll or pivot, so on each frame it goes as far as the stillest of its points that are down."""
    usual = np.percentile(soles.heights.min(axis=2), USUALLY_DOWN, axis=0)
    down = soles.heights - np.maximum(usual, 0)[:, None] < DOWN * scale
    is_judged = (is_new[1:] | is_new[:-1])[:, None, None]
    lengths = np.where(down[1:] & down[:-1] & is_judged, np.abs(soles.moves), np.inf)
    moves = np.take_along_axis(soles.moves, lengths.argmin(axis=2)[..., None], axis=2)[..., 0]
    return [
        Plant(leg, first, last - first, float(np.abs(np.cumsum(moves[first:last, leg])).max()))
        for leg, planted in enumerate(np.isfinite(lengths.min(axis=2)).T)
        for first, last in runs(planted)
    ]


def measure_slide(plants: list[Plant], fps: float) -> float:
    """In m/s: the speed of the middling plant, for the worst foot in its worst few seconds."""
    stretches: dict[tuple[int, int], list[Plant]] = {}
    for plant in plants:
        stretches.setdefault((plant.leg, int(plant.first / (SLIDE_SECONDS * fps))), []).append(plant)
    speeds = [
        np.median(np.repeat([plant.skid / plant.frames for plant in some], [plant.frames for plant in some]))
        for some in stretches.values()
    ]
    return float(max(speeds, default=0.0)) * fps


def skids(take: Evidence, plants: list[Plant]) -> Iterator[Fault]:
    blemish, gross = np.array(SKID) * take.body.scale
    for leg, first, frames, skid in plants:
        if skid > blemish:
            cause = f"the {limb_name(take.body, leg)} skids {100 * skid:.0f} cm while it is down"
            yield take.fault(first, "skid", cause, skid > gross and not take.is_posed[first : first + frames].any())


def sinks(take: Evidence, soles: Soles) -> Iterator[Fault]:
    """A point that is only just inside a riser is not under the floor."""
    blemish, gross = np.array(SUNK) * take.body.scale
    depths = -soles.heights
    deep = (depths > blemish) & take.is_new[:, None, None]
    if deep.any():
        around = soles.points[deep][:, None] + EDGE * take.body.scale * np.r_[np.eye(3)[:2], -np.eye(3)[:2]]
        depths[deep] = (take.ground.heights(around) - around[..., 2]).min(axis=1)
    for leg, depth in enumerate(depths.max(axis=2).T * take.is_new):
        for first, last in runs(depth > blemish):
            row = first + depth[first:last].argmax()
            cause = f"the {limb_name(take.body, leg)} is {100 * depth[row]:.0f} cm under the floor"
            yield take.fault(row, "sunk", cause, depth[row] > gross and not take.is_posed[row])


def floats(take: Evidence, soles: Soles) -> Iterator[Fault]:
    lowest = soles.heights.min(axis=(1, 2))
    on_foot = np.isin(take.label, (IDLE, WALK)) & ~(take.at_seat | take.is_posed)
    for span in take.lasting(on_foot & (lowest > HOVERING * take.body.scale), FLIGHT_SECONDS):
        cause = f"the character floats {100 * np.median(lowest[span]):.0f} cm above the floor"
        yield take.fault(span.start, "float", cause)
