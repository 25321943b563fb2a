"""Asks an engine for travel, and mends what clips do badly: loops that cannot turn, and long stands before a start."""

from dataclasses import replace

import numpy as np

from ..arrays import runs, wrap
from ..clips.frames import WINDOW, Frames
from ..clips.labels import IDLE
from ..engines.contract import Model
from ..engines.goals import PassThrough, Travel
from ..engines.segment import History, Segment
from ..library.library import MotionLibrary
from ..request.shot import Effort
from ..work import Work

SHORTEST_CUT = 5  # frames of standing that are worth cutting out


def generate_captured(library: MotionLibrary, model: Model, history: History | None, goal: Travel) -> Work[Segment]:
    """The engine's own travel. A gait with no turns goes straight on, and is bent along the guide, as games do."""
    if goal.pushes:  # which are timed by the frame, so that none can be cut
        return (yield from model.generate(history, goal))
    if model.widen_gait(library.gaits[goal.gait]).can_turn:
        return _cut_dawdle((yield from model.generate(history, goal)))
    guide, count = goal.guide, len(goal.guide.points)
    straight = replace(guide, points=np.arange(count) * guide.spacing + 0j, tangents=np.ones(count, complex))
    facing = None if goal.facing is None else float(wrap(goal.facing - guide.direction(goal.end)))
    goal = replace(goal, guide=straight, facing=facing)
    if isinstance(goal.ending, PassThrough) and not (history and history.standing):
        goal = replace(goal, effort=Effort.DRAFT)  # with nothing to choose among, a wide search finds no more
    segment = yield from model.generate(history and history.move_to_guide(guide, straight, history.along), goal)
    bend = np.diff(np.unwrap(guide.direction(np.r_[goal.start, segment.along])))
    return _cut_dawdle(replace(segment.move_to_guide(straight, guide), bend=segment.bend + bend))


def count_frames_before_start(segment: Segment) -> int:
    """The frames for which a segment stands before it travels."""
    return int(np.argmax(segment.frames.label != IDLE))


def _cut_dawdle(segment: Segment) -> Segment:
    """Cuts the middle out of a long stand before a start. A captured start may only be reached by way of one."""
    sets_off, frames = count_frames_before_start(segment), segment.frames
    first, last = max(runs(frames.contacts[:sets_off].all(axis=1)), key=lambda run: run[1] - run[0], default=(0, 0))
    first, last = first + WINDOW, last - WINDOW  # which leaves the blend into that clip, and the shift of weight
    if last - first < SHORTEST_CUT:
        return segment
    rest = frames[last:].inertialize_from(frames[first - 1 : first], frames[last - 1 : last], WINDOW)
    kept = np.r_[:first, last : len(segment)]
    bend = segment.bend[kept]
    bend[first : first + WINDOW] += (frames.turn + segment.bend)[first:last].sum() / WINDOW
    along, engine, readings = segment.along[kept], segment.engine[kept], segment.readings[kept]
    frames = Frames.concatenate([frames[:first], rest])
    return replace(segment, frames=frames, along=along, bend=bend, engine=engine, readings=readings)
