"""Keeps a timeline to a Schedule: the speed to ask for, how well a move suits it, and when each frame plays."""

import numpy as np

from ..arrays import TINY, Array, runs, smooth
from ..clips.frames import RATE
from ..clips.labels import IDLE
from ..engines.goals import IntoGait, Stop, Travel
from ..engines.segment import History, Segment
from ..library.library import MotionLibrary
from ..path.guide import Guide
from ..request.schedule import Schedule
from .timeline import Timeline

# Lengths are for a body of adult size.
ARRIVED = 0.02  # metres from a stand, within which a stop has only to settle
QUICKEST_WAIT = 0.5  # the share of its time in which a wait may be played
WARP_SMOOTHING = 0.2  # seconds
TIME_SMOOTHING = 0.1


def measure_scheduled_speed(schedule: Schedule, goal: Travel) -> float | None:
    """The median speed along the goal's guide that the schedule asks for. None if it is never under way there."""
    guide = goal.guide
    reached = guide.sample(guide.distance, np.arange(goal.start, goal.end, guide.spacing))
    seconds = np.diff(schedule.due(reached))[schedule.is_under_way(reached)[1:]]
    return guide.spacing / max(float(np.median(seconds)), TINY) if len(seconds) else None


def measure_time_warp(
    library: MotionLibrary, schedule: Schedule, history: History | None, goal: Travel, segment: Segment
) -> float:
    """The most times quicker or slower than its own tempo that any part of a segment would have to play.

    A captured start may sway for seconds before its first step, and the only captured way from a walk to a run may be
    through a halt. A schedule waits for neither.
    """
    guide, along = goal.guide, segment.along
    if isinstance(goal.ending, IntoGait):  # a change that comes early leaves the rest of the way to the next gait
        step = library.gaits[goal.ending.gait].speed / RATE
        along = np.r_[along, np.arange(along[-1] + step, goal.end, step)]
    reached = guide.sample(guide.distance, along)
    frames = np.flatnonzero(schedule.is_under_way(reached) & (reached < schedule.distance[-1]))
    if len(frames) < 2:
        return 1.0
    due = schedule.due(reached[frames])
    seconds = smooth(np.diff(due), WARP_SMOOTHING * RATE) * RATE
    warps = [seconds.max(), 1 / max(seconds.min(), TINY)]
    if history and history.standing:
        warps.append(frames[0] / RATE / max(due[0] - schedule.rest_at(guide.metres(goal.start)), TINY))
    if isinstance(goal.ending, Stop):
        stopping = _find_arrival(reached, schedule.size) - frames[-1]
        warps.append(stopping / RATE / max(schedule.rest_at(guide.metres(goal.end)) - due[-1], TINY))
    return float(max(warps))


def playing_times(timeline: Timeline, guide: Guide, schedule: Schedule) -> Array:
    """When each frame of the timeline plays: when the route gets that far, except in and beside stands.

    The last may be after the route's end: a stop or a turn that there is no time to finish is cut short, not rushed.
    """
    reached = guide.sample(guide.distance, timeline.played.along)
    trusted = (timeline.frames.label != IDLE) & (np.diff(reached, prepend=-1) > 0) & schedule.is_under_way(reached)
    for first, last in [*runs(schedule.shuffles), *_find_untimed_steps(schedule, reached[trusted])]:
        trusted[np.searchsorted(reached[:-1], schedule.distance[(first + last) // 2])] = True
    wanted = schedule.due(reached)
    trusted[[0, -1]] = True
    wanted[[0, -1]] = 0, schedule.times[-1]
    wanted[trusted] = np.maximum.accumulate(wanted[trusted])
    natural = np.cumsum(_fit_waits(timeline, trusted, wanted))
    if schedule.stands[-1]:
        braking = np.flatnonzero(trusted)[-2]
        arrival = max(_find_arrival(reached, schedule.size), braking)
        trusted[arrival] = True
        wanted[arrival] = min(wanted[braking] + natural[arrival] - natural[braking], wanted[-1])
        wanted[-1] = max(wanted[arrival] + natural[-1] - natural[arrival], wanted[-1])
    delay = np.interp(natural, natural[trusted], wanted[trusted]) - natural
    return np.maximum.accumulate(natural + smooth(delay, TIME_SMOOTHING * RATE, keep_slope=True))


def _find_untimed_steps(schedule: Schedule, timed: Array) -> list[tuple[int, int]]:
    """The rows of each way between two stands that is all start and stop, and so has none of the `timed` distances."""
    return [
        (first, last)
        for first, last in runs(~schedule.stands)
        if first > 0 and last < len(schedule.stands) and not (schedule.shuffles | schedule.excused)[first:last].any()
        if not ((timed >= schedule.distance[first]) & (timed <= schedule.distance[last])).any()
    ]


def _find_arrival(reached: Array, size: float) -> int:
    """The first frame that is as far as any."""
    return int(np.argmax(reached > reached[-1] - ARRIVED * size))


def _fit_waits(timeline: Timeline, trusted: Array, wanted: Array) -> Array:
    """The seconds of each frame. Waits take up what they can, so that stops, turns and starts keep their own tempo."""
    seconds = timeline.seconds.copy()
    for first, last in runs(~trusted):
        own, waits = seconds[first : last + 1], timeline.rigid[first : last + 1]
        if waits.any():
            spare = wanted[last] - wanted[first - 1] - own.sum()
            own[waits] *= max(1 + spare / own[waits].sum(), QUICKEST_WAIT)
    return seconds
