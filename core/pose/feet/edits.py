"""The edits that planting makes to footsteps. Each is given the performance, its feet and the steps so far."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, runs, to_xy, to_xyz
from ...path.ground import SAMPLE
from ...path.stairs import find_risers
from ..performance import Performance
from .foot import FootTrack
from .footsteps import Footstep, find_placing_rows, insert_swing, put_on_ground, read_footstep

Edit = Callable[[Performance, Sequence[FootTrack], list[Footstep]], list[Footstep]]

# Metres, for a body of adult size.
STANDING = 0.05  # a second along the way
TREAD_SEARCH = 0.6  # before and behind the hips, within which a tread's two edges are looked for
HALF_WIDTH = 0.06  # of a foot
DRAGGED = 0.25  # in one plant, which is more than a foot lock can hide
DRAGGED_BETWEEN_POSES = 0.08  # likewise where both of its ends are fixed
LONGEST_ADDED_STEP = 0.6

SHORTEST_STAND = 0.3  # seconds
SHORTEST_PLANT = 0.06
SWING_SECONDS = (0.25, 0.35)  # the shortest and the longest
IN_THE_AIR = 0.4  # the share of a pair of steps' way in which each foot swings, at most


class Tread(NamedTuple):
    middle: complex
    way: complex  # the direction of travel across it
    depth: float


def find_footholds(performance: Performance, feet: Sequence[FootTrack], steps: list[Footstep]) -> list[Footstep]:
    """Puts each step on the ground, at the nearest place where its sole lies flat."""
    placed = []
    for step in steps:
        rows = find_placing_rows(performance, step.land, step.lift)
        on_floor = replace(step, place=np.r_[step.place[:2], feet[step.leg].floor[rows].mean()])
        placed.append(put_on_ground(performance, on_floor, may_move=bool(performance.freedom[rows].all())))
    return placed


def stand_on_one_tread(performance: Performance, _: Sequence[FootTrack], steps: list[Footstep]) -> list[Footstep]:
    """Moves the steps of a stand or a turn on a flight of stairs onto the tread that is under the hips."""
    body, steps = performance.body, list(steps)
    for stand, (middle, way, depth) in find_stands_on_treads(performance):
        for n, step in enumerate(steps):
            if step.lift >= stand.start and step.land <= stand.stop:
                leg = body.legs[step.leg]
                half_length, pointing = (leg.tip[0] - leg.heel[0]) / 2, np.cos(step.yaw - np.angle(way))
                off = ((to_xy(step.place) - middle) / way).real + (leg.heel[0] + half_length - leg.ball[0]) * pointing
                room = max(depth / 2 - np.hypot(half_length * pointing, HALF_WIDTH * body.scale), 0)
                steps[n] = replace(step, place=step.place + to_xyz((np.clip(off, -room, room) - off) * way))
    return steps


def find_stands_on_treads(performance: Performance) -> Iterator[tuple[slice, Tread]]:
    """The rows of each stand or turn that a body on two legs makes between two risers, and the tread there."""
    if performance.ground.probe is not None and not performance.body.legs[0].paw:
        for first, last in runs(np.diff(performance.distance) * performance.fps < STANDING * performance.body.scale):
            if last - first >= SHORTEST_STAND * performance.fps and (tread := _find_tread(performance, first)):
                yield slice(first, last), tread


def _find_tread(performance: Performance, row: int) -> Tread | None:
    """The tread under the hips on this row, if they are between two risers."""
    scale, distance = performance.body.scale, performance.distance
    hips = to_xy(performance.hips)
    behind, ahead = np.searchsorted(distance, distance[row] + np.array([-TREAD_SEARCH, TREAD_SEARCH]) * scale)
    way = complex(np.exp(1j * np.angle(hips[min(ahead, len(hips) - 1)] - hips[behind])))
    run = np.arange(-TREAD_SEARCH, TREAD_SEARCH, SAMPLE / 4) * scale
    floor = performance.ground.heights(to_xyz(hips[row] + way * run, performance.floor[row]))
    risers, _ = find_risers(run, floor, scale)
    if not (risers < 0).any() or not (risers > 0).any():
        return None
    near, far = risers[risers < 0][-1], risers[risers > 0][0]
    return Tread(hips[row] + way * (near + far) / 2, way, far - near)


def step_where_dragged(performance: Performance, feet: Sequence[FootTrack], steps: list[Footstep]) -> list[Footstep]:
    """Splits each plant in which the body carries the foot off. The foot that is ahead goes first, and they take turns.

    Generated motion has such plants where its poses ask for a move that no clip has shown.
    """
    body, edited = performance.body, steps
    hips = to_xy(performance.hips[[0, -1]])
    is_left_ahead = (to_xy(feet[0].balls[0] - feet[1].balls[0]) * np.conj(hips[1] - hips[0])).real > 0
    for step in steps:
        way = to_xy(feet[step.leg].balls[step.rows] - feet[step.leg].balls[step.land])
        if abs(way[-1]) > (DRAGGED_BETWEEN_POSES if len(way) == len(performance.motion) else DRAGGED) * body.scale:
            leads = (step.leg + step.leg // 2) % 2 != is_left_ahead  # diagonal pairs, on four legs
            for lift, land in _time_swings(way, leads, body.scale, performance.fps):
                edited = insert_swing(edited, step.leg, step.land + lift, step.land + land)
    return [
        read_footstep(performance, feet[step.leg], step.leg, step.land, step.lift)
        for step in edited
        if step in steps or not _is_stub(performance, step)
    ]


def _is_stub(performance: Performance, step: Footstep) -> bool:
    """Whether what is left of a split plant is too brief to stop the foot for, and holds no end of the motion."""
    is_inside = step.land > 0 and step.lift < len(performance.motion) - 1
    return is_inside and step.lift - step.land < SHORTEST_PLANT * performance.fps


def _time_swings(way: Array, leads: bool, scale: float, fps: float) -> list[tuple[int, int]]:
    """The last frame down and the next, of each step along a foot's complex way from zero."""
    steps = int(np.ceil(abs(way[-1]) / (LONGEST_ADDED_STEP * scale)))
    progress = steps * np.maximum.accumulate((way / way[-1]).real)
    swings = []
    for middle in np.arange(steps) + (0.25 if leads else 0.75):
        lift, top, land = np.searchsorted(progress, middle + IN_THE_AIR * np.array([-0.5, 0, 0.5])).tolist()
        least, most = (round(seconds * fps / 2) for seconds in SWING_SECONDS)
        before, after = np.clip([top - lift + 1, land - top], least, most).tolist()
        swings.append((max(top - before, 0), min(top + after, len(way) - 1)))
    return swings
