"""Stands, starts, stops, turns on the spot and changes of gait, put together from whatever clips there are.

The search pays extra for these, so a captured move wins wherever one fits.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.body import Body
from ..work import Progress, Work
from .clip import Clip
from .cycles import GaitCycle, find_typical_cycle
from .frames import WINDOW, Frames
from .labels import BACKWARD, CROUCH, IDLE
from .motion_classes import CROUCH_BACKWARD, FORWARD, MotionClass
from .ramps import Ramp, change_gait, choose_starting_cycle
from .spot_steps import step_on_the_spot
from .stands import add_breathing, build_stand, find_captured_stand

HOLD = WINDOW + 14  # frames of plain standing at a made clip's end, for transitions to use
TURNS = (30, 60, 90, 135, 180)  # degrees
POSTURE_FRAMES = 100  # of each clip, from which a stand is built


def synthesize_clips(body: Body, clips: Sequence[Clip], classes: Sequence[MotionClass]) -> Work[list[Clip]]:
    """The clips for the plain gaits. What a style needs is made when it is asked for."""
    present = np.unique(np.concatenate([clip.frames.label for clip in clips])).tolist()
    gaits = [label for label in present if classes[label].is_plain_gait]
    stand = yield from _choose_stand(body, clips, gaits)
    if stand is None:
        return []
    hold = stand.hold(HOLD)
    made = [_make_clip("stand", add_breathing(body, stand, HOLD))]
    for angle in np.radians([sign * degrees for degrees in TURNS for sign in (1, -1)]):
        made.append(_make_clip("turn on the spot", hold, step_on_the_spot(body, stand, 0j, angle), hold))
    cycles = {}
    for gait in gaits:
        if cycle := find_typical_cycle([clip.frames for clip in clips], gait):
            cycles[gait] = cycle
        yield Progress("Making starts and stops", gaits.index(gait) / len(gaits))
    for gait, cycle in cycles.items():
        walk = classes[gait]._replace(gait="walk")
        is_run = classes[gait].gait == "run" and walk in classes
        slow = choose_starting_cycle(body, stand, cycle, cycles.get(classes.index(walk)) if is_run else None)
        made += _make_starts_and_stops(Ramp(body, stand, slow, cycle), classes[gait].name, gait, hold)
        yield Progress("Making starts and stops", 1)
    hub = min(cycles, default=IDLE)  # walking, if there is any. Through it, all can reach all
    for first, second in [pair for gait in cycles if gait != hub for pair in ((hub, gait), (gait, hub))]:
        name = f"change from {classes[first].name} to {classes[second].name}"
        made.append(_make_gait_change(body, name, cycles[first], cycles[second]))
    if body.legs[0].paw:
        return made
    if cycles and classes[hub].direction == FORWARD and BACKWARD not in cycles:  # so that anything can be faced
        slow = choose_starting_cycle(body, stand, cycles[hub], None)
        made.append(_make_backward_clip(classes[hub].name, slow, BACKWARD))
    if CROUCH in cycles and CROUCH_BACKWARD in classes:
        made.append(_make_backward_clip(classes[CROUCH].name, cycles[CROUCH], classes.index(CROUCH_BACKWARD)))
    return made


def _make_backward_clip(name: str, cycle: GaitCycle, label: int) -> Clip:
    frames = cycle.reverse().play(0, 3 * cycle.period + WINDOW)
    return _make_clip(f"{name} played backward", replace(frames, label=np.full(len(frames), label, np.int64)))


def _choose_stand(body: Body, clips: Sequence[Clip], gaits: Sequence[int]) -> Work[Frames | None]:
    stand = yield from find_captured_stand(body, clips)
    if stand is None:
        if not gaits:
            return None
        moving = [clip.frames[clip.frames.label == gaits[0]][:POSTURE_FRAMES] for clip in clips]
        stand = build_stand(body, Frames.concatenate(moving))
    return replace(stand.remove_root_motion(), contacts=np.ones_like(stand.contacts), label=np.full(1, IDLE, np.int64))


def _make_starts_and_stops(ramp: Ramp, name: str, gait: int, hold: Frames) -> list[Clip]:
    """A start and a stop on each leg. The moving end of each has a cycle to be joined by."""
    cycle, count, made = ramp.fast, ramp.fast.period + WINDOW, []
    for leg in (0, 1):
        start, phase = ramp.start(leg)
        made.append(_make_ramp_clip(f"{name} start", hold, _label_ramp(start, gait), cycle.play(phase, count)))
        stop, phase = ramp.stop(leg)
        before = cycle.play(phase - count / cycle.period, count)
        made.append(_make_ramp_clip(f"{name} stop", before, _label_ramp(stop, gait), hold))
    return made


def _make_gait_change(body: Body, name: str, first: GaitCycle, second: GaitCycle) -> Clip:
    count = first.period + WINDOW
    frames, phase = change_gait(body, first, second, 0.0)
    before, after = first.play(-count / first.period, count), second.play(phase, second.period + WINDOW)
    return _make_ramp_clip(name, before, frames, after)


def _label_ramp(ramp: Frames, gait: int) -> Frames:
    """The ramp labelled as its gait wherever it moves, whichever gaits it passes through."""
    return replace(ramp, label=np.where(ramp.step == 0, IDLE, gait))


def _make_ramp_clip(name: str, before: Frames, ramp: Frames, after: Frames) -> Clip:
    return replace(_make_clip(name, before, ramp, after), ramp=(len(before), len(before) + len(ramp)))


def _make_clip(name: str, *parts: Frames) -> Clip:
    frames = Frames.concatenate(parts)
    return Clip(name, frames, np.arange(len(frames)), synthesized=True)
