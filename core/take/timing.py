"""Keeps a body to a route's times at a natural tempo: which moves it makes, and when each of their frames plays."""

from dataclasses import replace

import numpy as np

from ..arrays import TINY, Array, runs, smooth
from ..clips.frames import RATE
from ..clips.labels import IDLE
from ..engines.goals import Goal, IntoGait, Stop, Travel
from ..engines.segment import History, Segment
from ..errors import StridepathError
from ..path.guide import Guide
from ..request.schedule import Schedule
from ..timeline.supply import Supplied
from ..timeline.timeline import Timeline
from ..work import Work
from .performer import Performer

# Lengths are for a body of adult size.
ARRIVED = 0.02  # metres from a stand, within which a stop has only to settle
QUICKEST_WAIT = 0.5  # the share of its time in which a wait may be played
WARPED = 1.35  # times quicker or slower than their own tempo, beyond which the clips' moves do not suit a route
BETTER = 0.9  # the share of their warp that made moves must be under, to take their place
WARP_SMOOTHING = 0.2  # seconds
TIME_SMOOTHING = 0.1


class Punctual(Supplied):
    """Asks the engine for the route's speed, and makes the moves that its clips would take too long over.

    A captured start may sway for seconds before its first step, and the only captured way from a walk to a run may be
    through a halt. A route waits for neither.
    """

    def __init__(self, performer: Performer, schedule: Schedule) -> None:
        super().__init__(performer.library, performer.model)
        self.schedule = schedule

    def generate(self, history: History | None, goal: Goal) -> Work[Segment]:
        if not isinstance(goal, Travel) or self.model.makes_own_moves:
            return (yield from super().generate(history, goal))
        goal = replace(goal, speed=self._speed(goal), timed=True)
        captured = yield from super().generate(history, goal)
        warp = self._warp(history, goal, captured)
        if warp < WARPED or not self._has_clips_for(history, goal):
            return captured
        try:
            made = yield from self._made(history, goal, tries_clips=False)
        except StridepathError:
            return captured
        return made if made and self._warp(history, goal, made) < BETTER * warp else captured

    def _speed(self, goal: Travel) -> float:
        """The route's usual one along the guide, as nearly as the gait has it."""
        guide, gait = goal.guide, self.widened(self.library.gaits[goal.gait])
        along = np.arange(goal.start, goal.end, guide.spacing)
        reached = guide.sample(guide.distance, along)
        seconds = np.diff(self.schedule.due(reached))[self.schedule.is_under_way(reached)[1:]]
        if not len(seconds):
            return goal.speed
        return float(np.clip(guide.spacing / max(np.median(seconds), TINY), gait.slow, gait.fast))

    def _warp(self, history: History | None, goal: Travel, segment: Segment) -> float:
        """The most times quicker or slower than its own tempo that any part of it would have to play."""
        schedule, guide = self.schedule, goal.guide
        along = segment.along
        if isinstance(goal.ending, IntoGait):  # a change that comes early leaves the rest of the way to the next gait
            step = self.library.gaits[goal.ending.gait].speed / RATE
            along = np.r_[along, np.arange(along[-1] + step, goal.end, step)]
        reached = guide.sample(guide.distance, along)
        frames = np.flatnonzero(schedule.is_under_way(reached))
        if len(frames) < 2:
            return 1.0
        due = schedule.due(reached[frames])
        seconds = smooth(np.diff(due), WARP_SMOOTHING * RATE) * RATE
        warps = [seconds.max(), 1 / max(seconds.min(), TINY)]
        if history and history.standing:
            warps.append(frames[0] / RATE / max(due[0] - schedule.rest_at(guide.metres(goal.start)), TINY))
        if isinstance(goal.ending, Stop):
            stopping = _arrival(reached, schedule.size) - frames[-1]
            warps.append(stopping / RATE / max(schedule.rest_at(guide.metres(goal.end)) - due[-1], TINY))
        return float(max(warps))


def playing_times(timeline: Timeline, guide: Guide, schedule: Schedule) -> Array:
    """When each frame of the timeline plays: when the route gets that far, except in and beside stands.

    The last may be after the route's end: a stop or a turn that there is no time to finish is cut short, not rushed.
    """
    reached = guide.sample(guide.distance, timeline.played.along)
    trusted = (timeline.frames.label != IDLE) & (np.diff(reached, prepend=-1) > 0) & schedule.is_under_way(reached)
    for first, last in runs(schedule.shuffles):
        trusted[np.searchsorted(reached[:-1], schedule.distance[(first + last) // 2])] = True
    wanted = schedule.due(reached)
    trusted[[0, -1]] = True
    wanted[[0, -1]] = 0, schedule.times[-1]
    wanted[trusted] = np.maximum.accumulate(wanted[trusted])
    natural = np.cumsum(_with_waits_fitted(timeline, trusted, wanted))
    if schedule.stands[-1]:
        braking = np.flatnonzero(trusted)[-2]
        arrival = max(_arrival(reached, schedule.size), braking)
        trusted[arrival] = True
        wanted[arrival] = min(wanted[braking] + natural[arrival] - natural[braking], wanted[-1])
        wanted[-1] = max(wanted[arrival] + natural[-1] - natural[arrival], wanted[-1])
    delay = np.interp(natural, natural[trusted], wanted[trusted]) - natural
    return np.maximum.accumulate(natural + smooth(delay, TIME_SMOOTHING * RATE, keep_slope=True))


def _arrival(reached: Array, size: float) -> int:
    """The first frame that is as far as any."""
    return int(np.argmax(reached > reached[-1] - ARRIVED * size))


def _with_waits_fitted(timeline: Timeline, trusted: Array, wanted: Array) -> Array:
    """The seconds of each frame. Waits take up what they can, so that stops, turns and starts keep their own tempo."""
    seconds = timeline.seconds.copy()
    for first, last in runs(~trusted):
        own, waits = seconds[first : last + 1], timeline.rigid[first : last + 1]
        if waits.any():
            spare = wanted[last] - wanted[first - 1] - own.sum()
            own[waits] *= max(1 + spare / own[waits].sum(), QUICKEST_WAIT)
    return seconds
