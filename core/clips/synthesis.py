"""Stands, starts, stops, turns on the spot and changes of gait, put together from whatever clips there are.

The search pays extra for these, so a captured move wins wherever one fits.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.body import Body
from ..work import Progress, Work
from .clip import Clip
from .cycles import Cycle, typical_cycle
from .frames import WINDOW, Frames
from .labels import BACKWARD, CROUCH, IDLE
from .manners import CROUCH_BACKWARD, FORWARD, Manner
from .ramps import Ramp, change, first_steps
from .stands import breathing, built_stand, captured_stand
from .stepping import stepping

HOLD = WINDOW + 14  # frames of plain standing at a made clip's end, for transitions to use
TURNS = (30, 60, 90, 135, 180)  # degrees
POSTURE_FRAMES = 100  # of each clip, from which a stand is built


def synthesized_clips(body: Body, clips: Sequence[Clip], manners: Sequence[Manner]) -> Work[list[Clip]]:
    """For the plain gaits. What a style needs is made when it is asked for."""
    present = np.unique(np.concatenate([clip.frames.label for clip in clips])).tolist()
    gaits = [label for label in present if manners[label].travels and not manners[label].style]
    stand = yield from _stand(body, clips, gaits)
    if stand is None:
        return []
    hold = stand[np.zeros(HOLD, np.int64)]
    made = [_clip("stand", breathing(body, stand, HOLD))]
    for angle in np.radians([sign * degrees for degrees in TURNS for sign in (1, -1)]):
        made.append(_clip("turn on the spot", Frames.joined([hold, stepping(body, stand, 0j, angle), hold])))
    cycles = {}
    for gait in gaits:
        if cycle := typical_cycle([clip.frames for clip in clips], gait):
            cycles[gait] = cycle
        yield Progress("Making starts and stops", gaits.index(gait) / len(gaits))
    for gait, cycle in cycles.items():
        walk = manners[gait]._replace(gait="walk")
        is_run = manners[gait].gait == "run" and walk in manners
        slow = first_steps(body, stand, cycle, cycles.get(manners.index(walk)) if is_run else None)
        made += _starts_and_stops(Ramp(body, stand, slow, cycle), manners[gait].name, gait, hold)
        yield Progress("Making starts and stops", 1)
    hub = min(cycles, default=IDLE)  # walking, if there is any. Through it, all can reach all
    for first, second in [pair for gait in cycles if gait != hub for pair in ((hub, gait), (gait, hub))]:
        name = f"change from {manners[first].name} to {manners[second].name}"
        made.append(_change(body, name, cycles[first], cycles[second]))
    if body.legs[0].paw:
        return made
    if cycles and manners[hub].direction == FORWARD and BACKWARD not in cycles:  # so that anything can be faced
        made.append(_played_backward(manners[hub].name, first_steps(body, stand, cycles[hub], None), BACKWARD))
    if CROUCH in cycles and CROUCH_BACKWARD in manners:
        made.append(_played_backward(manners[CROUCH].name, cycles[CROUCH], manners.index(CROUCH_BACKWARD)))
    return made


def _played_backward(name: str, cycle: Cycle, label: int) -> Clip:
    frames = cycle.reversed().played(0, 3 * cycle.period + WINDOW)
    return _clip(f"{name} played backward", replace(frames, label=np.full(len(frames), label, np.int64)))


def _stand(body: Body, clips: Sequence[Clip], gaits: Sequence[int]) -> Work[Frames | None]:
    stand = yield from captured_stand(body, clips)
    if stand is None:
        if not gaits:
            return None
        moving = [clip.frames[clip.frames.label == gaits[0]][:POSTURE_FRAMES] for clip in clips]
        stand = built_stand(body, Frames.joined(moving))
    return replace(stand.motionless(), contacts=np.ones_like(stand.contacts), label=np.full(1, IDLE, np.int64))


def _starts_and_stops(ramp: Ramp, name: str, gait: int, hold: Frames) -> list[Clip]:
    """On each leg. The moving end has a cycle to be joined by."""
    cycle, count, made = ramp.fast, ramp.fast.period + WINDOW, []
    for leg in (0, 1):
        start, phase = ramp.start(leg)
        made.append(_ramp_clip(f"{name} start", hold, _labelled(start, gait), cycle.played(phase, count)))
        stop, phase = ramp.stop(leg)
        before = cycle.played(phase - count / cycle.period, count)
        made.append(_ramp_clip(f"{name} stop", before, _labelled(stop, gait), hold))
    return made


def _change(body: Body, name: str, first: Cycle, second: Cycle) -> Clip:
    count = first.period + WINDOW
    frames, phase = change(body, first, second, 0.0)
    before, after = first.played(-count / first.period, count), second.played(phase, second.period + WINDOW)
    return _ramp_clip(name, before, frames, after)


def _labelled(ramp: Frames, gait: int) -> Frames:
    """Whatever it passes through, it belongs to the gait that it is for."""
    return replace(ramp, label=np.where(ramp.step == 0, IDLE, gait))


def _ramp_clip(name: str, before: Frames, ramp: Frames, after: Frames) -> Clip:
    clip = _clip(name, Frames.joined([before, ramp, after]))
    return replace(clip, ramp=(len(before), len(before) + len(ramp)))


def _clip(name: str, frames: Frames) -> Clip:
    return Clip(name, frames, np.arange(len(frames)), synthesized=True)
