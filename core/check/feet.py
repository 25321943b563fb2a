"""Measures each plant of each foot against the floor. What is down is judged from heights, and not from contacts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array, runs, to_xy
from ..body.body import Body, Leg
from ..clips.labels import IDLE, WALK
from ..motion.skeleton import Motion
from ..path.ground import Ground
from .evidence import Evidence, Fault, name_limb

# Metres, for a body of adult size. Of a pair, the first is a blemish and the second is gross.
DOWN = 0.002  # above its usual lowest, within which a point of a foot is on the floor
BEARING = 0.02  # above the lowest point of a paw, within which its others may bear it too
SETTLED = 0.03  # a second, up or down: a point that is quicker is still landing, or is being lifted
SKID = (0.05, 0.5)  # in one plant
SUNK = (0.04, 0.25)
HOVERING = 0.05
EDGE = 0.02  # by which a sole may overlap a riser

CREEP = 0.1  # m/s of slide, which shows however short the plants are
USUALLY_DOWN = 15  # the percentile of a foot's heights that is its usual lowest
BRUSH_SECONDS = 0.045  # a foot that is down for no longer only brushes the floor as it swings
FLIGHT_SECONDS = 1.0  # a walk or a stand with no foot down for longer is floating
SLIDE_SECONDS = 3.0  # the stretch over which slide is judged, so that a long good take cannot hide a bad part


class Plant(NamedTuple):
    leg: int
    first: int  # row
    moves: Array  # complex metres over the floor, from each of its frames to the next

    @property
    def skid(self) -> float:
        """The furthest that the foot gets from where it came down."""
        return float(np.abs(np.cumsum(self.moves)).max())


class Slide(NamedTuple):
    speed: float  # m/s
    leg: int
    first: int  # row


class SolePoints(NamedTuple):
    """The points of each foot that can bear weight. Arrays are (frames, legs, points)."""

    points: Array  # and 3
    heights: Array  # above the ground
    moves: Array  # complex metres over the floor, to the next frame; so it has a row less


def read_soles(body: Body, motion: Motion, ground: Ground, floor: Array | None = None) -> SolePoints:
    """The heel and the ball of each foot. A paw or a hoof is down while its pad is, and moves as its lowest part does.

    `floor` is the height that is walked at on each frame, which counts where the ground has ended.
    """
    points = body.soles(motion)
    moves = np.diff(to_xy(points), axis=0)
    if body.legs[0].paw:
        moves[:] = np.stack([_track_lowest_point(body, leg, motion) for leg in body.legs], axis=1)[..., None]
    under = points.copy()
    under[..., 2] = points[..., 2].min(axis=2, keepdims=True)
    heights = ground.heights(under)
    if ground.probe is not None and floor is not None:
        is_off = heights == under[..., 2]  # as it is wherever nothing was found
        is_off[is_off] = np.isnan(ground.probe(under[is_off]))
        heights = np.where(is_off, floor[:, None, None], heights)
    return SolePoints(points, points[..., 2] - heights, moves)


def _track_lowest_point(body: Body, leg: Leg, motion: Motion) -> Array:
    """A paw's complex move from each frame to the next: the least among its points that are about lowest."""
    assert leg.underside
    points = leg.underside.deform(motion)
    over = points[..., 2] - points[..., 2].min(axis=1, keepdims=True)
    moves = np.diff(to_xy(points), axis=0)
    bearing = np.minimum(over[1:], over[:-1]) < BEARING * body.scale
    return moves[np.arange(len(moves)), np.where(bearing, np.abs(moves), np.inf).argmin(axis=1)]


def find_plants(soles: SolePoints, scale: float, fps: float, is_new: Array) -> list[Plant]:
    """Each foot's plants. A foot may roll or pivot, so it moves as far as the stillest of its points that are down."""
    usual = np.percentile(soles.heights.min(axis=2), USUALLY_DOWN, axis=0)
    is_low = soles.heights - np.maximum(usual, 0)[:, None] < DOWN * scale
    is_settled = np.abs(np.diff(soles.heights, axis=0)) * fps < SETTLED * scale
    is_down = is_low[1:] & is_low[:-1] & is_settled & (is_new[1:] | is_new[:-1])[:, None, None]
    stillest = np.where(is_low[1:] & is_low[:-1], np.abs(soles.moves), np.inf).argmin(axis=2)
    moves = np.take_along_axis(soles.moves, stillest[..., None], axis=2)[..., 0]
    return [
        Plant(leg, first, moves[first:last, leg])
        for leg, planted in enumerate(is_down.any(axis=2).T)
        for first, last in runs(planted)
        if last - first > BRUSH_SECONDS * fps
    ]


def measure_slide(plants: list[Plant], fps: float) -> Slide:
    """The mean speed of a middling plant, for the worst foot in its worst few seconds of being down.

    Each plant's first and last move are left out, since the foot lands or lifts somewhere within those.
    """
    slides = [Slide(0.0, 0, 0)]
    plants = [
        plant._replace(first=plant.first + 1, moves=plant.moves[1:-1]) for plant in plants if len(plant.moves) > 2
    ]
    for leg in {plant.leg for plant in plants}:
        own = [plant for plant in plants if plant.leg == leg]
        pieces = [piece for plant in own for piece in _split(plant.moves, fps)]
        speeds = np.concatenate([np.full(len(piece), abs(piece.mean()) * fps) for piece in pieces])
        rows = np.concatenate([plant.first + np.arange(len(plant.moves)) for plant in own])
        for part in _split(np.arange(len(rows)), SLIDE_SECONDS * fps):
            slides.append(Slide(float(np.median(speeds[part])), leg, int(rows[part[0]])))
    return max(slides)


def _split(values: Array, least: float) -> list[Array]:
    """The values in even parts that have at least `least` samples, if there are that many."""
    return np.array_split(values, max(int(len(values) / max(least, 1)), 1))


def find_skids(take: Evidence, plants: list[Plant], slide: Slide) -> Iterator[Fault]:
    blemish, gross = np.array(SKID) * take.body.scale
    if slide.speed > CREEP and all(plant.skid <= blemish for plant in plants):
        cause = f"the {name_limb(take.body, slide.leg)} creeps at {100 * slide.speed:.0f} cm/s while it is down"
        yield take.fault(slide.first, "skid", cause)
    for plant in plants:
        if (skid := plant.skid) > blemish:
            cause = f"the {name_limb(take.body, plant.leg)} skids {100 * skid:.0f} cm while it is down"
            is_posed = take.is_posed[plant.first : plant.first + len(plant.moves)].any()
            yield take.fault(plant.first, "skid", cause, skid > gross and not is_posed)


def find_sinking(take: Evidence, soles: SolePoints) -> Iterator[Fault]:
    """Faults for feet under the floor. A point that is only just inside a riser is not under it."""
    blemish, gross = np.array(SUNK) * take.body.scale
    depths = -soles.heights
    deep = (depths > blemish) & take.is_new[:, None, None]
    if deep.any():
        around = soles.points[deep][:, None] + EDGE * take.body.scale * np.r_[np.eye(3)[:2], -np.eye(3)[:2]]
        depths[deep] = (take.ground.heights(around) - around[..., 2]).min(axis=1)
    for leg, depth in enumerate(depths.max(axis=2).T * take.is_new):
        for first, last in runs(depth > blemish):
            row = first + depth[first:last].argmax()
            cause = f"the {name_limb(take.body, leg)} is {100 * depth[row]:.0f} cm under the floor"
            yield take.fault(row, "sunk", cause, depth[row] > gross and not take.is_posed[row])


def find_floating(take: Evidence, soles: SolePoints) -> Iterator[Fault]:
    lowest = soles.heights.min(axis=(1, 2))
    on_foot = np.isin(take.label, (IDLE, WALK)) & ~(take.at_seat | take.is_posed)
    for span in take.lasting(on_foot & (lowest > HOVERING * take.body.scale), FLIGHT_SECONDS):
        cause = f"the character floats {100 * np.median(lowest[span]):.0f} cm above the floor"
        yield take.fault(span.start, "float", cause)
