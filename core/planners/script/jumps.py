"""Stages a jump: over a thing that is thin, across one that is flat, onto one that is deep, and off one underfoot."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...arrays import Array, to_xy, to_xyz
from ...clips.labels import RUN
from ...errors import StridepathError
from ...path.jump_sites import WIDEST_BARRIER
from ...request.jumps import Jump
from ...work import Work
from .actor import Actor
from .floor import Floor
from .production import BeatSlot, Production
from .setting import Landmark
from .travel import find_origin, travel
from .ways import THERE, WayEnd, WaySection, choose_manner

# Metres, for a body of adult size.
RUN_UP = np.linspace(0.6, 4.5, 27)  # before the edge, as far as there is room
RUN_OUT = np.linspace(0.6, 2.5, 14)
FROM_END = 0.5  # of a fence, at least
ON_TOP = 0.15  # within which the feet are level with a thing's top
FAR_SIDE = 10.0  # of walking, that it is as bad to come from beyond a thing

STRAIGHT = 2 / 3  # the share of the run-up that is square to the edge. The rest lines it up
DEPTH_COST = 2.0  # metres of walking that are as bad as a metre more to clear


class _Crossing(NamedTuple):
    cost: float
    edge: complex  # where the jump is met
    way: complex  # its direction
    depth: float  # that is cleared
    floors: tuple[float, float]  # the heights before it and after


def jump(production: Production, slot: BeatSlot, actor: Actor) -> Work[int]:
    """With no gait given, it runs if a walk would not clear the thing."""
    section = yield from _line_up(production, slot, actor, production.setting.locate(slot.beat.target))
    under_way, library, arrival = production.under_way, actor.performer.library, WayEnd(due=slot.find_due())
    try:
        yield from travel(production, slot, actor, section, arrival)
    except StridepathError as refusal:
        if slot.beat.gait or RUN not in library.gaits:
            raise
        production.under_way, running = under_way, choose_manner(actor, slot.beat)._replace(label=library.labels[RUN])
        try:
            yield from travel(production, slot, actor, section._replace(manner=running), arrival)
        except StridepathError:
            raise refusal from None
    return actor.free


def _line_up(production: Production, slot: BeatSlot, actor: Actor, landmark: Landmark) -> Work[WaySection]:
    """The section that goes square over an edge of a thing, with as long a run up and out as there is room for."""
    if slot.beat.curve:
        path = production.setting.read_curve(slot.beat.curve)
        return WaySection(slot, path.points[-1], drawn=path.points, cues=[Jump(path.nearest(landmark.middle))])
    here, floor, size = find_origin(production, actor), production.floor_of(actor), actor.size
    for _, edge, way, depth, floors in sorted(_list_crossings(landmark, here, size), key=lambda each: each.cost):
        back = RUN_UP * size
        back = back[back <= max(((edge - to_xy(here)) / way).real, 2 * back[0])]
        before = yield from _trace_clear_floor(floor, to_xyz(edge - way * back, floors[0]))
        after = yield from _trace_clear_floor(floor, to_xyz(edge + way * (depth + RUN_OUT * size), floors[1]))
        if len(before) and len(after):
            start = before[int(len(before) * STRAIGHT)]
            over = to_xyz(edge + way * np.array([0, max(depth, THERE * size)]), [before[0, 2], after[0, 2]])
            cue = Jump(float(abs(edge - to_xy(start)) + depth / 2))
            return WaySection(slot, after[-1], [before[-1]], np.array([start, *over, after[-1]]), [cue])
    raise StridepathError(
        f"{landmark.name!r} has no clear floor on both sides for {actor.name} to jump from and land on"
    )


def _trace_clear_floor(floor: Floor, line: Array) -> Work[Array]:
    """The points of a line on the floor, as far as the body fits."""
    line = yield from floor.set_down(line)
    line = line[np.logical_and.accumulate(np.isfinite(line[:, 2]))]
    return line[np.logical_and.accumulate((yield from floor.measure_room(line)) >= 0)] if len(line) else line


def _list_crossings(landmark: Landmark, here: Array, size: float) -> Iterator[_Crossing]:
    """Each way of taking a thing, square to a side of the least box round it. A mark is taken on the way to it."""
    if not len(landmark.faces):
        way, depth = complex(np.exp(1j * np.angle(to_xy(landmark.origin - here)))), 2 * WIDEST_BARRIER * size
        yield _Crossing(0.0, complex(to_xy(landmark.origin)) - way * depth / 2, way, depth, (here[2], here[2]))
        return
    points = np.unique(landmark.faces.reshape(-1, 3), axis=0)
    bottom, top, corners = points[:, 2].min(), points[:, 2].max(), to_xy(points)
    axes = np.exp(1j * np.radians(np.arange(90)))
    turned = corners[:, None] / axes
    axis = complex(axes[(np.ptp(turned.real, axis=0) * np.ptp(turned.imag, axis=0)).argmin()])
    for way in (axis, 1j * axis, -axis, -1j * axis):
        local, own = corners / way, complex(to_xy(here)) / way
        near, far, margin = local.real.min(), local.real.max(), min(FROM_END * size, np.ptp(local.imag) / 2)
        across = 1j * np.clip(own.imag, local.imag.min() + margin, local.imag.max() - margin)
        cost = abs(near + across - own) + FAR_SIDE * size * (own.real > near)
        is_level = abs(here[2] - top) < ON_TOP * size
        if is_level and near <= own.real <= far and abs(own.imag - across.imag) <= margin:
            yield _Crossing(far - own.real - FAR_SIDE * size, way * (far + across), way, 0.0, (top, bottom))
        elif top < here[2] + ON_TOP * size or far - near <= WIDEST_BARRIER * size:
            floor = max(bottom, here[2]) if top < here[2] + ON_TOP * size else bottom
            yield _Crossing(cost + DEPTH_COST * (far - near), way * (near + across), way, far - near, (floor, floor))
        elif np.ptp(local.imag) > WIDEST_BARRIER * size:
            yield _Crossing(cost, way * (near + across), way, 0.0, (bottom, top))
